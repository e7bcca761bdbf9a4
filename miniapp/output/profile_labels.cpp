#include "output/profile_labels.hpp"

#include <algorithm>

#include "machine/runtime.hpp"

namespace covey::app {

void label_profile(const Json& report) {
  for (const std::string path :
       {"/kind", "/build/version", "/build/revision", "/build/backend", "/build/device", "/build/simd_width",
        "/ranks", "/threads", "/deck/model/name", "/deck/solver/method", "/deck/solver/precision", "/samples",
        "/sample_steps", "/variant", "/policy", "/checksum", "/figure_of_merit", "/run_rules/conforms"}) {
    const Json value = report.value(Json::json_pointer(path), Json());
    if (value.is_null()) continue;
    std::string key = "covey" + path;
    std::ranges::replace(key, '/', '.');
    declare_metadata(key, value.is_string() ? value.get<std::string>() : value.dump());
  }
}

}  // namespace covey::app
