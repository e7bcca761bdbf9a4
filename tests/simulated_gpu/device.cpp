// covey/detail/base/device.hpp on the simulated GPU. For the tests of whole programs, COVEY_SIMULATED_MEMORY
// gives it so many bytes, and COVEY_SIMULATED_REFUSAL has it drop every launch of thread groups with that
// reason, which may be empty.

#include "simulated_gpu/device.hpp"

#include <cstdlib>
#include <utility>

#include "covey/detail/base/device.hpp"

namespace covey {
namespace {

std::string coming_failure;
std::string last_failure;
bool launch_has_failed = false;

}  // namespace

std::string take_launch_failure() { return std::exchange(last_failure, ""); }
int multiprocessors(const Space& /*space*/) { return 2; }
int resident_threads(const Space& space) { return 256 * multiprocessors(space); }

std::optional<DeviceMemory> device_memory() {
  const char* bytes = std::getenv("COVEY_SIMULATED_MEMORY");
  return bytes != nullptr ? std::optional(DeviceMemory{std::stod(bytes), std::stod(bytes)}) : std::nullopt;
}

namespace simulated {

void fail_next_launch(const std::string& reason) { coming_failure = reason; }

// Kokkos Tools do not see the nodes of a graph, so thread groups open the memory themselves.
bool begin_group(int thread_group) {
  if (thread_group == 0) {
    enter_device();
    static const char* const refusal = std::getenv("COVEY_SIMULATED_REFUSAL");
    if (refusal != nullptr) coming_failure = refusal;
    launch_has_failed = refusal != nullptr || !coming_failure.empty();
    if (launch_has_failed) last_failure = std::exchange(coming_failure, "");
  }
  return !launch_has_failed;
}

void end_group(int thread_group, int groups) {
  if (thread_group + 1 == groups) leave_device();
}

}  // namespace simulated
}  // namespace covey
