#pragma once

#include <optional>
#include <string>

namespace covey::app {

/// An NVIDIA GPU's clock and temperature, from nvidia-smi. Without either it knows nothing and never waits.
class GpuMonitor {
 public:
  /// Takes the present temperature as the idle one.
  explicit GpuMonitor(std::string bus_id);

  /// Waits, for 20 s at most, until the GPU is idle and within 3 degrees of its idle temperature.
  void cool_down() const;
  std::optional<double> clock_mhz() const;

 private:
  struct Reading {
    double clock_mhz = 0;
    double celsius = 0;
    double busy_percent = 0;
  };
  std::optional<Reading> read() const;

  std::string bus_id_;
  std::optional<Reading> idle_;
};

}  // namespace covey::app
