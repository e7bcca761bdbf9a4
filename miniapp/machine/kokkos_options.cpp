#include "machine/kokkos_options.hpp"

#include <algorithm>
#include <map>

#include "covey/detail/base/error.hpp"

namespace covey::app {
namespace {

bool is_count(const std::string& value) {
  return !value.empty() && value.size() <= 4 && value.find_first_not_of("0123456789") == std::string::npos;
}

struct Form {
  bool (*accepts)(const std::string& suffix);
  const char* description;
};

constexpr Form as_flag{[](const std::string& suffix) {
                         return contains({"", "=1", "=0", "=true", "=false", "=yes", "=no"},
                                         lower_case(suffix));
                       },
                       "no value, or =true or =false"};
constexpr Form as_any_text{[](const std::string& suffix) { return suffix.size() > 1; }, "=TEXT"};
constexpr Form as_index{
    [](const std::string& suffix) { return !suffix.empty() && is_count(suffix.substr(1)); },
    "=N, from 0 to 9999"};
constexpr Form as_count{
    [](const std::string& suffix) { return as_index.accepts(suffix) && std::stoi(suffix.substr(1)) > 0; },
    "=N, from 1 to 9999"};
constexpr Form as_mapping{
    [](const std::string& suffix) { return suffix == "=mpi_rank" || suffix == "=random"; },
    "=mpi_rank or =random"};

}  // namespace

void check_kokkos_options(const Names& options) {
  const std::map<std::string, Form> forms{
      {"--kokkos-device-id", as_index},     {"--kokkos-disable-warnings", as_flag},
      {"--kokkos-help", as_flag},           {"--kokkos-map-device-id-by", as_mapping},
      {"--kokkos-num-threads", as_count},   {"--kokkos-print-configuration", as_flag},
      {"--kokkos-tools-args", as_any_text}, {"--kokkos-tools-help", as_flag},
      {"--kokkos-tools-libs", as_any_text}, {"--kokkos-tune-internals", as_flag}};
  for (const std::string& option : options) {
    const std::string name = option.substr(0, option.find('='));
    const auto form = forms.find(name);
    if (form == forms.end()) {
      Names known;
      for (const auto& entry : forms) known.push_back(entry.first);
      throw InputError(unknown_name("option", name, known));
    }
    if (!form->second.accepts(option.substr(name.size()))) {
      throw InputError(in_quotes(option) + ": " + name + " takes " + form->second.description);
    }
  }
}

}  // namespace covey::app
