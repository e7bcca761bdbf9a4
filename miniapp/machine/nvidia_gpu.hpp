#pragma once

#include <optional>
#include <string>

namespace covey::app {

/// An NVIDIA GPU's sensors, through the driver's library NVML. Without that library, or with an empty bus id,
/// every reading is empty.
class NvidiaGpu {
 public:
  explicit NvidiaGpu(const std::string& bus_id);

  std::optional<double> clock_mhz() const;
  std::optional<double> celsius() const;
  std::optional<double> busy_percent() const;
  /// The energy that it has used since the driver was loaded.
  std::optional<double> joules() const;

  /// Waits, for 20 s at most, until the GPU is idle and within 3 degrees of its temperature at construction.
  void cool_down() const;

 private:
  void* device_ = nullptr;
  std::optional<double> idle_celsius_;
};

}  // namespace covey::app
