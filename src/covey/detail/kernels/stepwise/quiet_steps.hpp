#pragma once

#include "covey/detail/kernels/stepwise/increments.hpp"
#include "covey/detail/methods/quiet_step.hpp"
#include "covey/detail/methods/timeline.hpp"

namespace covey::stepwise {

/// Has the lanes take quiet steps in bursts. Which of a sample's steps are quiet depends on that sample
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

  KOKKOS_FUNCTION QuietSteps(const System& system, Lanes<System>& lanes, Increments<System>& increments,
                             Arena<T>& arena)
      : system_(system),
        lanes_(lanes),
        increments_(increments),
        clock_(arena, quiet::clock_rows),
        before_(arena, system.states()),
        ahead_(arena, system.states()),
        normals_(arena, system.shape().has_quiet_steps
                            ? system.features().normals() * system.features().rows_of_normal()
                            : 0) {}

  KOKKOS_FUNCTION Burst take(const Mask& is_barred) {
    const T limit =
        covey::select(is_barred || lanes_.part != T(0) || is_in_pieces(), T(0), first_loud_step());
    // In this order a lane that has had no sample, and whose limit is NaN, gets 0.
    const T most_steps = covey::max(T(0), covey::min(limit - lanes_.offset, lanes_.allowed_steps));
    // The generator gives the noise of four steps at once.
    const int planned = burst_;
    const int usual = increments_.has_noise() && burst_ > 4 ? burst_ / 4 * 4 : burst_;
    const int length = covey::any_of(most_steps >= T(usual)) ? usual : greatest_of(most_steps);
    if (length == 0) return {0, nowhere<T>(), lanes_.allowed_steps > T(0)};
    T moved = run(length, most_steps);
    Mask is_held = moved < T(length) || lanes_.offset + moved >= limit;
    const Mask has_failed = !all_finite<T>(lanes_.y, system_.own_states());
    if (covey::any_of(has_failed)) {
      // Ever shorter bursts find the step that fails.
      for (int k = 0; k < system_.states(); ++k) set_where(has_failed, lanes_.y[k], before_[k]);
      is_held = (is_held && !has_failed) || (has_failed && moved <= T(1));
      if (covey::any_of(has_failed && moved > T(1))) burst_ = length / 2;
      set_where(has_failed, moved, T(0));
    }
    lanes_.offset = lanes_.offset + moved;
    lanes_.accepted = lanes_.accepted + moved;
    lanes_.allowed_steps = lanes_.allowed_steps - moved;
    set_where(moved > T(0), lanes_.elapsed, lanes_.offset * lanes_.size);
    if (length == usual && burst_ == planned)
      adapt(covey::select(most_steps > T(0), T(length) - moved, T(0)));
    return {length, moved > T(0), lanes_.allowed_steps > T(0) && is_held};
  }

 private:
  static constexpr Real epsilon = std::numeric_limits<Real>::epsilon();

  KOKKOS_FORCEINLINE_FUNCTION Mask is_in_pieces() const {
    return increments_.has_noise() ? lanes_.pieces > T(0) || lanes_.longest_piece < T(1) : nowhere<T>();
  }

  /// The first that may hold a saved time or a scheduled instant.
  KOKKOS_FORCEINLINE_FUNCTION T first_loud_step() const {
    const T nearest = covey::min(lanes_.next_instant, lanes_.direction * lanes_.next_save);
    return covey::floor(T(1 - 8 * epsilon) * lanes_.or_just_short_of(nearest) / covey::abs(lanes_.size));
  }

  KOKKOS_FORCEINLINE_FUNCTION static int greatest_of(const T& counts) {
    int greatest = 0;
    for (int lane = 0; lane < System::lanes; ++lane)
      greatest = Kokkos::max(greatest, static_cast<int>(lane_of(counts, lane)));
    return greatest;
  }

  /// Returns the steps that each lane has taken.
  KOKKOS_FUNCTION T run(int length, const T& most_steps) {
    clock_[quiet::origin_row] = lanes_.origin;
    clock_[quiet::offset_row] = lanes_.offset;
    clock_[quiet::limit_row] = covey::min(most_steps, T(length));
    clock_[quiet::size_row] = lanes_.size;
    clock_[quiet::half_row] = lanes_.size * T(0.5);
    clock_[quiet::sixth_row] = lanes_.size * T(1.0 / 6);
    for (int k = 0; k < system_.states(); ++k) before_[k] = ahead_[k] = lanes_.y[k];
    if (increments_.exist()) increments_.set_length(lanes_.size);
    const int window = increments_.has_noise() ? system_.features().noise_window() : length;
    for (int from = 0; from < length; from += window) {
      const int to = Kokkos::min(from + window, length);
      if (increments_.has_noise()) increments_.wiener.draw_window(from, to - from, normals_);
      system_.template call<Function::quiet_step>({clock_, lanes_.constants, ahead_, lanes_.y, normals_},
                                                  {from, to}, -1);
    }
    increments_.clear();
    return clock_[quiet::limit_row];
  }

  /// A pause between bursts costs about as much as some steps of the whole bank, and so may their waiting.
  KOKKOS_FORCEINLINE_FUNCTION void adapt(const T& waited) {
    constexpr int steps_of_a_pause = 8;
    constexpr int longest = System::lanes > 1 ? Timeline::block : 64;
    const bool is_wasteful = total_of(waited) > steps_of_a_pause * System::lanes;
    burst_ = is_wasteful ? burst_ - burst_ / 4 : Kokkos::min(burst_ + burst_ / 8 + 1, int{longest});
  }

  const System& system_;
  Lanes<System>& lanes_;
  Increments<System>& increments_;
  Rows<T, System::if_known(quiet::clock_rows)> clock_;
  Rows<T, System::if_known(System::known.has_quiet_steps ? System::known_states : 0)> before_, ahead_;
  Rows<T, (System::known_states < 0 ? -1 : 0)> normals_;  ///< a GPU takes no quiet steps with noise
  int burst_ = 32;
};

}  // namespace covey::stepwise
