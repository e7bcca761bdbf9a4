#include "machine/contention.hpp"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <filesystem>
#include <fstream>
#include <sstream>

#include "cluster/job.hpp"
#include "machine/affinity.hpp"

namespace covey::app {
namespace {

/// The time that a hypervisor has taken from the cores which this process may use.
double stolen_seconds() {
  const Cores cores = startup_cores();
  std::ifstream statistics("/proc/stat");
  double ticks = 0;
  for (std::string line; std::getline(statistics, line);) {
    std::istringstream fields(line);
    std::string name;
    std::array<double, 8> times{};  // The eighth is the stolen time.
    fields >> name;
    for (double& time : times) fields >> time;
    if (std::ranges::any_of(cores, [&](int core) { return name == "cpu" + std::to_string(core); }))
      ticks += times.back();
  }
  return ticks / static_cast<double>(::sysconf(_SC_CLK_TCK));
}

}  // namespace

Contention Contention::so_far() {
  Contention total{.waiting = stolen_seconds()};
  std::error_code absent;
  for (const auto& thread : std::filesystem::directory_iterator("/proc/self/task", absent)) {
    double running_nanoseconds = 0;
    double waiting_nanoseconds = 0;
    std::ifstream(thread.path() / "schedstat") >> running_nanoseconds >> waiting_nanoseconds;
    total.running += 1e-9 * running_nanoseconds;
    total.waiting += 1e-9 * waiting_nanoseconds;
  }
  return total;
}

void Contention::add_since(const Contention& earlier) {
  const Contention now = so_far();
  // A thread that has ended takes its times with it.
  running += std::max(now.running - earlier.running, 0.0);
  waiting += std::max(now.waiting - earlier.waiting, 0.0);
}

double waiting_share_since(const Contention& earlier) {
  Contention contention;
  contention.add_since(earlier);
  return world().max(contention.waiting_share());
}

}  // namespace covey::app
