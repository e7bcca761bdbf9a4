#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <thread>
#include <vector>

#include "covey/detail/base/stopwatch.hpp"
#include "machine/runtime.hpp"

namespace covey::app {

/// A count of joules that only rises, until it starts again from zero.
struct EnergyCounter {
  std::function<std::optional<double>()> read;
  double wraps_at = 0;
};

/// The counters of each CPU package and of its memory. It is empty unless all of them can be read, which most
/// systems allow to root alone.
std::vector<EnergyCounter> rapl_counters(const std::filesystem::path& powercap = "/sys/class/powercap");

/// Measures the mean power between `start` and `stop`, over any number of such spans.
class PowerMeter {
 public:
  /// NVML's counter moves about ten times a second, so shorter spans are left out.
  static constexpr double shortest_span = 0.5;

  /// `sharers` is the number of ranks that read these same counters.
  PowerMeter(std::vector<EnergyCounter> counters, int sharers, double shortest = shortest_span);
  /// Reads the device that integrates: the node's CPUs, or this rank's GPU.
  explicit PowerMeter(const Machine& machine);

  bool can_read() const { return !counters_.empty(); }
  void start();
  void stop();
  /// The length of the spans that count.
  double seconds() const { return seconds_; }
  /// This rank's share. It is empty if no span was long enough, or a counter failed.
  std::optional<double> watts() const;

 private:
  void read_counters();

  std::vector<EnergyCounter> counters_;
  int sharers_;
  double shortest_;
  std::vector<double> last_readings_;
  double span_joules_ = 0;
  double joules_ = 0;
  double seconds_ = 0;
  bool has_failed_ = false;
  Stopwatch span_;
  std::jthread reader_;  ///< RAPL's counters can wrap within minutes, so this reads them during a long span.
};

}  // namespace covey::app
