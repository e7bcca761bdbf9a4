#include "card/gpu_monitor.hpp"

#include <sstream>
#include <thread>

#include "card/worker.hpp"
#include "covey/detail/base/stopwatch.hpp"

namespace covey::app {

GpuMonitor::GpuMonitor(std::string bus_id) : bus_id_(std::move(bus_id)), idle_(read()) {}

void GpuMonitor::cool_down() const {
  for (const Stopwatch waiting; idle_ && waiting.seconds() < 20;) {
    const std::optional<Reading> now = read();
    if (!now || (now->busy_percent == 0 && now->celsius <= idle_->celsius + 3)) return;
    std::this_thread::sleep_for(std::chrono::milliseconds(250));
  }
}

std::optional<double> GpuMonitor::clock_mhz() const {
  const std::optional<Reading> now = read();
  return now ? std::optional(now->clock_mhz) : std::nullopt;
}

std::optional<GpuMonitor::Reading> GpuMonitor::read() const try {
  if (bus_id_.empty()) return std::nullopt;
  Worker query({"nvidia-smi", "--id=" + bus_id_, "--query-gpu=clocks.sm,temperature.gpu,utilization.gpu",
                "--format=csv,noheader,nounits"});
  std::istringstream line(query.read_line().value_or(""));
  Reading reading;
  char comma = 0;
  line >> reading.clock_mhz >> comma >> reading.celsius >> comma >> reading.busy_percent;
  return line ? std::optional(reading) : std::nullopt;
} catch (const std::runtime_error&) {
  return std::nullopt;  // nvidia-smi is not installed
}

}  // namespace covey::app
