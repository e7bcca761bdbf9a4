#include "machine/power_meter.hpp"

#include <condition_variable>
#include <fstream>
#include <mutex>

#include "machine/nvidia_gpu.hpp"

namespace covey::app {
namespace {

std::optional<double> joules_in(const std::filesystem::path& file) {
  double microjoules = 0;
  std::ifstream stream(file);
  return stream >> microjoules ? std::optional(1e-6 * microjoules) : std::nullopt;
}

std::vector<EnergyCounter> counters_of(const Machine& machine) {
  if (this_build().on_cpu) return rapl_counters();
  const NvidiaGpu gpu(machine.nvidia_bus_id);
  if (!gpu.joules()) return {};
  return {{[gpu] { return gpu.joules(); }}};
}

}  // namespace

std::vector<EnergyCounter> rapl_counters(const std::filesystem::path& powercap) {
  std::vector<EnergyCounter> counters;
  std::error_code absent;
  for (const auto& entry : std::filesystem::directory_iterator(powercap, absent)) {
    const std::filesystem::path& zone = entry.path();
    std::string name;
    std::ifstream(zone / "name") >> name;
    // AMD's zones have Intel's prefix too. The other zones are parts of a package, or contain it.
    if (!zone.filename().string().starts_with("intel-rapl:") ||
        !(name.starts_with("package") || name == "dram"))
      continue;
    const std::optional<double> range = joules_in(zone / "max_energy_range_uj");
    if (!range || !joules_in(zone / "energy_uj")) return {};
    counters.push_back({[file = zone / "energy_uj"] { return joules_in(file); }, *range});
  }
  return counters;
}

PowerMeter::PowerMeter(std::vector<EnergyCounter> counters, int sharers, double shortest)
    : counters_(std::move(counters)),
      sharers_(sharers),
      shortest_(shortest),
      last_readings_(counters_.size()) {}

PowerMeter::PowerMeter(const Machine& machine)
    : PowerMeter(counters_of(machine), this_build().on_cpu ? machine.ranks_on_host : machine.ranks_on_gpu) {}

void PowerMeter::read_counters() {
  for (std::size_t k = 0; k < counters_.size(); ++k) {
    const std::optional<double> reading = counters_[k].read();
    has_failed_ = has_failed_ || !reading;
    const double rise = reading.value_or(0) - last_readings_[k];
    span_joules_ += rise < 0 ? rise + counters_[k].wraps_at : rise;
    last_readings_[k] = reading.value_or(0);
  }
}

void PowerMeter::start() {
  if (!can_read()) return;
  read_counters();
  span_joules_ = 0;
  span_ = Stopwatch();
  reader_ = std::jthread([this](const std::stop_token& stop) {
    std::mutex mutex;
    std::unique_lock lock(mutex);
    std::condition_variable_any alarm;
    while (!alarm.wait_for(lock, stop, std::chrono::seconds(10), [&] { return stop.stop_requested(); }))
      read_counters();
  });
}

void PowerMeter::stop() {
  if (!can_read()) return;
  reader_ = {};
  read_counters();
  if (span_.seconds() < shortest_) return;
  joules_ += span_joules_;
  seconds_ += span_.seconds();
}

std::optional<double> PowerMeter::watts() const {
  // A virtual machine can have counters that never move.
  if (has_failed_ || !(joules_ > 0)) return std::nullopt;
  return joules_ / seconds_ / sharers_;
}

}  // namespace covey::app
