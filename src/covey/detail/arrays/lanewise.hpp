#pragma once

// One body over the entries of an array: in packs on a CPU, and one entry a thread on a GPU.

#include <cstdint>
#include <string>

#include "covey/detail/base/device.hpp"
#include "covey/detail/simd/math.hpp"

namespace covey::arrays {

enum class Threads : std::uint8_t { automatic, one };

/// `T` is a Pack or a lone number.
template <class T, class Real>
KOKKOS_FORCEINLINE_FUNCTION T load(const Real* from) {
  if constexpr (std::is_same_v<T, Real>) {
    return *from;
  } else {
    return T::load(from);
  }
}

template <class T, class Real>
KOKKOS_FORCEINLINE_FUNCTION void store(const T& value, Real* to) {
  if constexpr (std::is_same_v<T, Real>) {
    *to = value;
  } else {
    value.store(to);
  }
}

/// Calls `body.at<T>(i)` for the entries from i that fill a T. A lone number has the bits of a pack's lane,
/// so results do not depend on the length, the alignment or the threads. Subnormals are not flushed.
template <class Real, class Body>
class Lanewise {
 public:
  /// Packs start where `written` meets a cache line. `cost` is an entry's rough time, in multiplies.
  Lanewise(const Space& space, const Body& body, std::int64_t length, const Real* written, int cost,
           Threads threads = Threads::automatic)
      : body_(body), length_(length), parts_(length) {
    if constexpr (on_cpu) {
      constexpr std::int64_t work_of_a_thread = std::int64_t{1} << 16;  // a few times the cost of waking it
      const std::int64_t worthwhile = threads == Threads::one ? 1 : length * cost / work_of_a_thread;
      parts_ = worthwhile > 1 ? Kokkos::min<std::int64_t>(worthwhile, space.concurrency()) : 1;
      head_ = -reinterpret_cast<std::uintptr_t>(written) % line_bytes / sizeof(Real);
    }
  }

  Kokkos::RangePolicy<Space, Kokkos::IndexType<std::int64_t>> policy(const Space& space) const {
    return {space, 0, parts_};
  }

  void launch(const Space& space, const std::string& label) const {
#ifdef COVEY_ON_CPU
    if (parts_ == 1 && can_run_on_caller(space, label)) return (*this)(0);
#endif
    Kokkos::parallel_for(label, policy(space), *this);
    check_launches(label);
  }

  KOKKOS_FUNCTION void operator()(std::int64_t part) const {
#ifdef COVEY_ON_CPU
    const Body body = body_;  // a copy cannot alias the stores
    constexpr int lanes = Pack<Real>::lanes;
    const std::int64_t end = part + 1 == parts_ ? length_ : start_of(part + 1);
    std::int64_t i = part == 0 ? 0 : start_of(part);
    for (; i < Kokkos::min(head_, end); ++i) body.template at<Real>(i);
    for (; i + lanes <= end; i += lanes) body.template at<Pack<Real>>(i);
    for (; i < end; ++i) body.template at<Real>(i);
#else
    body_.template at<Real>(part);
#endif
  }

 private:
  static constexpr std::uintptr_t line_bytes = 64;

  std::int64_t start_of(std::int64_t part) const {
    constexpr std::int64_t grain = 64;
    return head_ + (length_ - head_) / grain * part / parts_ * grain;
  }

  Body body_;
  std::int64_t length_;
  std::int64_t parts_;
  std::int64_t head_ = 0;
};

}  // namespace covey::arrays
