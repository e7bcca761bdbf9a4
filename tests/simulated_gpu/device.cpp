// covey/base/device.hpp on the simulated GPU.

#include "simulated_gpu/device.hpp"

#include <utility>

#include "covey/base/device.hpp"

namespace covey {
namespace {

std::string coming_failure;
std::string last_failure;
bool launch_has_failed = false;

}  // namespace

std::string take_launch_failure() { return std::exchange(last_failure, ""); }
int multiprocessors(const Space& /*space*/) { return 2; }
int resident_threads(const Space& space) { return 256 * multiprocessors(space); }
std::optional<double> free_device_bytes() { return std::nullopt; }

namespace simulated {

void fail_next_launch(const std::string& reason) { coming_failure = reason; }

// Kokkos Tools do not see the nodes of a graph, so thread groups open the memory themselves.
bool begin_group(int thread_group) {
  if (thread_group == 0) {
    enter_device();
    launch_has_failed = !coming_failure.empty();
    if (launch_has_failed) last_failure = std::exchange(coming_failure, "");
  }
  return !launch_has_failed;
}

void end_group(int thread_group, int groups) {
  if (thread_group + 1 == groups) leave_device();
}

}  // namespace simulated
}  // namespace covey
