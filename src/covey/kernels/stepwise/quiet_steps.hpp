#pragma once

#include "covey/kernels/stepwise/lanes.hpp"
#include "covey/steppers/quiet_step.hpp"
#include "covey/steppers/timeline.hpp"

namespace covey::stepwise {

/// Has the lanes take rk4's quiet steps in bursts. Which of a sample's steps are quiet depends on that sample
/// alone, and the length of a burst changes only how long lanes wait for each other.
template <class System>
class QuietSteps {
 public:
  using Real = typename System::Real;
  using T = typename System::T;
  using Mask = MaskOf<T>;

  struct Burst {
    int length;
    Mask moved;
    Mask is_held;  ///< its next step is not quiet
  };

  KOKKOS_FUNCTION QuietSteps(const System& system, Lanes<System>& lanes, Arena<T>& arena)
      : system_(system), lanes_(lanes), clock_(arena, quiet::clock_rows) {}

  KOKKOS_FUNCTION Burst take(const Mask& is_barred) {
    const T limit = covey::select(is_barred || lanes_.part != T(0), T(0), first_loud_step());
    const T room = covey::max(covey::min(limit - lanes_.offset, lanes_.allowed_steps), T(0));
    const int length = Kokkos::min(greatest_of(room), burst_);
    T moved(0);
    if (length > 0) moved = run(length, room);
    const Mask was_refused = moved < T(length) || lanes_.offset >= limit;
    return {length, moved > T(0), lanes_.allowed_steps > T(0) && was_refused};
  }

 private:
  static constexpr Real epsilon = std::numeric_limits<Real>::epsilon();

  /// The first that may hold a saved time or a scheduled instant.
  KOKKOS_FORCEINLINE_FUNCTION T first_loud_step() const {
    const T nearest = covey::min(lanes_.next_instant, lanes_.direction * lanes_.next_save);
    return covey::floor(T(1 - 8 * epsilon) * lanes_.or_just_short_of(nearest) / covey::abs(lanes_.size));
  }

  KOKKOS_FORCEINLINE_FUNCTION static int greatest_of(const T& counts) {
    Real greatest = 0;
    for (int lane = 0; lane < System::lanes; ++lane) greatest = covey::max(greatest, lane_of(counts, lane));
    return static_cast<int>(greatest);
  }

  /// Returns the steps that each lane has taken.
  KOKKOS_FUNCTION T run(int length, const T& room) {
    using namespace quiet;
    clock_[origin_row] = lanes_.origin;
    clock_[offset_row] = lanes_.offset;
    clock_[limit_row] = lanes_.offset + room;
    clock_[size_row] = lanes_.size;
    clock_[half_row] = lanes_.size * T(0.5);
    clock_[sixth_row] = lanes_.size * T(1.0 / 6);
    system_.code().quiet_steps(length, clock_, lanes_.constants, lanes_.y);
    const T moved = clock_[offset_row] - lanes_.offset;
    lanes_.offset = clock_[offset_row];
    lanes_.accepted = lanes_.accepted + moved;
    lanes_.allowed_steps = lanes_.allowed_steps - moved;
    set_where(moved > T(0), lanes_.elapsed, lanes_.offset * lanes_.size);
    if (length == burst_) adapt(covey::select(room > T(0), T(length) - moved, T(0)));
    return moved;
  }

  /// A pause between bursts costs about as much as some steps of the whole bank, and so may their waiting.
  KOKKOS_FORCEINLINE_FUNCTION void adapt(const T& waited) {
    constexpr int steps_of_a_pause = 8;
    constexpr int longest = System::lanes > 1 ? Timeline::block : 64;
    Real total = 0;
    for (int lane = 0; lane < System::lanes; ++lane) total += lane_of(waited, lane);
    const bool is_wasteful = total > Real(steps_of_a_pause * System::lanes);
    burst_ = is_wasteful ? burst_ / 2 : Kokkos::min(burst_ + burst_ / 4 + 1, int{longest});
  }

  const System& system_;
  Lanes<System>& lanes_;
  Rows<T, System::known_clock> clock_;
  int burst_ = 32;
};

}  // namespace covey::stepwise
