#pragma once

#include <cstdint>

#if defined(__x86_64__)
#include <xmmintrin.h>
#endif

namespace covey {

/// Puts the calling CPU thread in the kernels' floating-point mode, and restores the caller's after.
///
/// Subnormals are flushed, because a decayed state would otherwise slow its whole pack many times over.
/// Rounding is to nearest and traps are off, because the caller's thread must give the same bits as the rest.
class KernelFloatMode {
 public:
  KernelFloatMode() : saved_(read()) { write(kernel_mode); }
  ~KernelFloatMode() { write(saved_); }
  KernelFloatMode(const KernelFloatMode&) = delete;
  KernelFloatMode& operator=(const KernelFloatMode&) = delete;

 private:
#if defined(__x86_64__)
  static constexpr std::uint64_t kernel_mode = _MM_MASK_MASK | _MM_FLUSH_ZERO_ON | 0x40U;  // 0x40: DAZ
  static std::uint64_t read() { return _mm_getcsr(); }
  static void write(std::uint64_t mode) {
    const auto word = static_cast<std::uint32_t>(mode);
    asm volatile("ldmxcsr %0" : : "m"(word) : "memory");
  }
#elif defined(__aarch64__)
  static constexpr std::uint64_t kernel_mode = std::uint64_t{1} << 24U;  // FPCR.FZ
  static std::uint64_t read() {
    std::uint64_t mode = 0;
    asm volatile("mrs %0, fpcr" : "=r"(mode));
    return mode;
  }
  static void write(std::uint64_t mode) { asm volatile("msr fpcr, %0" : : "r"(mode) : "memory"); }
#else
  static constexpr std::uint64_t kernel_mode = 0;
  static std::uint64_t read() { return 0; }
  static void write(std::uint64_t /*mode*/) {}
#endif

  std::uint64_t saved_;
};

}  // namespace covey
