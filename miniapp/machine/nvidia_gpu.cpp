#include "machine/nvidia_gpu.hpp"

#include <dlfcn.h>

#include <array>
#include <cstdint>
#include <thread>

#include "covey/detail/base/stopwatch.hpp"

namespace covey::app {
namespace {

/// Returns whether the function exists and succeeded. The library comes with the driver, so covey cannot link
/// it.
template <class... Arguments>
bool call_nvml(const char* name, Arguments... arguments) {
  static void* const library = ::dlopen("libnvidia-ml.so.1", RTLD_NOW | RTLD_LOCAL);
  void* const function = library != nullptr ? ::dlsym(library, name) : nullptr;
  return function != nullptr && reinterpret_cast<int (*)(Arguments...)>(function)(arguments...) == 0;
}

}  // namespace

NvidiaGpu::NvidiaGpu(const std::string& bus_id) {
  if (bus_id.empty() || !call_nvml("nvmlInit_v2")) return;
  if (!call_nvml("nvmlDeviceGetHandleByPciBusId_v2", bus_id.c_str(), &device_)) device_ = nullptr;
  idle_celsius_ = celsius();
}

std::optional<double> NvidiaGpu::clock_mhz() const {
  constexpr int multiprocessor_clock = 1;  // NVML_CLOCK_SM
  unsigned mhz = 0;
  if (device_ == nullptr || !call_nvml("nvmlDeviceGetClockInfo", device_, multiprocessor_clock, &mhz))
    return std::nullopt;
  return mhz;
}

std::optional<double> NvidiaGpu::celsius() const {
  constexpr int die_sensor = 0;  // NVML_TEMPERATURE_GPU
  unsigned degrees = 0;
  if (device_ == nullptr || !call_nvml("nvmlDeviceGetTemperature", device_, die_sensor, &degrees))
    return std::nullopt;
  return degrees;
}

std::optional<double> NvidiaGpu::busy_percent() const {
  std::array<unsigned, 2> kernels_and_memory{};  // nvmlUtilization_t
  if (device_ == nullptr || !call_nvml("nvmlDeviceGetUtilizationRates", device_, kernels_and_memory.data()))
    return std::nullopt;
  return kernels_and_memory[0];
}

std::optional<double> NvidiaGpu::joules() const {
  std::uint64_t millijoules = 0;
  if (device_ == nullptr || !call_nvml("nvmlDeviceGetTotalEnergyConsumption", device_, &millijoules))
    return std::nullopt;
  return 1e-3 * static_cast<double>(millijoules);
}

void NvidiaGpu::cool_down() const {
  for (const Stopwatch waiting; idle_celsius_ && waiting.seconds() < 20;) {
    if (busy_percent().value_or(0) == 0 && celsius().value_or(0) <= *idle_celsius_ + 3) return;
    std::this_thread::sleep_for(std::chrono::milliseconds(250));
  }
}

}  // namespace covey::app
