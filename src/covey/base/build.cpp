#include "covey/base/build.hpp"

#include "covey/base/device.hpp"
#include "library_facts.hpp"

namespace covey {

bool is_built_for_cpu() { return on_cpu; }

std::string build_text() {
  return std::string("covey " COVEY_VERSION_TEXT " (") + Space::name() + ", " COVEY_COMPILER_TEXT ")";
}

std::optional<double> free_gpu_bytes() { return free_device_bytes(); }

}  // namespace covey
