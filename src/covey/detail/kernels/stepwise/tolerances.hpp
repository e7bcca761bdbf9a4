#pragma once

#include "covey/detail/kernels/stepwise/kept_rows.hpp"
#include "covey/detail/kernels/stepwise/scales.hpp"
#include "covey/detail/methods/step_control.hpp"
#include "covey/detail/methods/system.hpp"

namespace covey::stepwise {

/// The error that each lane's states may have, and the peaks that it follows.
///
/// Unless a run has a fixed atol, a state's is its *share* of its peak so far. While the peak is small, a
/// *floor* serves; a negative one is a share of the largest peak among the states.
///
/// A solution that *follows traces* has far smaller shares, with the sign of their states. That ends once a
/// state reaches 0, since it may then be mere rounding. It also holds each error to a share of the state's
/// move in that step. Otherwise a long implicit step would damp a small distance from an unstable rest.
template <class System>
class Tolerances {
 public:
  using Real = typename System::Real;
  using T = typename System::T;

  KOKKOS_FUNCTION Tolerances(const System& system, const StepControl<Real>& control,
                             const Scales<Real>& scales, Lanes<System>& lanes, Arena<T>& arena)
      : system_(system),
        control_(control),
        scales_(scales),
        lanes_(lanes),
        atols_(arena, system.own_states()),
        caps_(arena, scales.exist() ? system.own_states() : 0),
        shares_(arena, scales.shares, scales.exist() ? system.own_states() : 0),
        floors_(arena, scales.floors, scales.exist() ? system.own_states() : 0),
        peaks_(arena, scales.peaks, scales.peak_count) {}

  /// The error that a state of this size may have.
  KOKKOS_FORCEINLINE_FUNCTION T unit(const T& magnitude, int state) {
    return covey::fma(rtol_, magnitude, atols_[state]);
  }
  /// The same for the error of the step that was last followed.
  KOKKOS_FORCEINLINE_FUNCTION T unit_of_step(const T& magnitude, int state) {
    return scales_.exist() ? covey::min(unit(magnitude, state), caps_[state]) : unit(magnitude, state);
  }
  /// The same for a helper.
  KOKKOS_FORCEINLINE_FUNCTION T unit(const T& magnitude) const {
    return covey::fma(rtol_, magnitude, of_helpers_);
  }
  /// The same for a state before the first step, whose size should not hang on a floor.
  KOKKOS_FUNCTION T first_unit(int state) {
    const T usual = unit(covey::abs(lanes_.y[state]), state);
    if (!scales_.exist()) return usual;
    return covey::select(lanes_.y[state] == T(0), rtol_ * covey::select(largest_ > T(0), largest_, T(1e-3)),
                         usual);
  }
  KOKKOS_FORCEINLINE_FUNCTION MaskOf<T> follows_traces() const { return per_move_ > T(0); }
  KOKKOS_FORCEINLINE_FUNCTION const T& rtol() const { return rtol_; }
  KOKKOS_FORCEINLINE_FUNCTION const T* atols() { return atols_; }

  /// The size that a step may have in a sample of this span.
  KOKKOS_FORCEINLINE_FUNCTION T capped(const T& size, const T& span) const {
    if (!scales_.exist()) return size;
    return covey::min(
        covey::select(size * fewest_steps_ > covey::abs(span), covey::abs(span) / fewest_steps_, size),
        max_dt_);
  }

  KOKKOS_FUNCTION void load(int i, int pass, bool follows_traces, int lane) {
    peaks_.load(i, lane);
    if (!scales_.exist()) return;
    set_lane(rtol_, lane, scales_.passes[pass].rtol);
    set_lane(fewest_steps_, lane, scales_.passes[pass].fewest_steps);
    set_lane(max_dt_, lane, scales_.passes[pass].max_dt);
    set_lane(per_move_, lane, follows_traces ? scales_.passes[pass].per_move : 0);
    set_lane(usual_share_, lane, scales_.passes[pass].share);
    shares_.load(i, lane);
    floors_.load(i, lane);
  }

  /// A rehearsal may repeat its span thousands of times, so each need not take a pass's fewest steps.
  KOKKOS_FUNCTION void allow_few_steps(int lane) { set_lane(fewest_steps_, lane, 0); }

  KOKKOS_FUNCTION void store(int i, int lane) {
    peaks_.store(i, lane);
    shares_.store(i, lane);
  }

  /// Sets them for the states that the lanes have.
  KOKKOS_FUNCTION void prime() {
    if (scales_.exist()) return follow(lanes_.y, lanes_.y, T(0), T(0), T(1));
    rtol_ = T(control_.rtol);
    of_helpers_ = T(control_.atol);
    for (int k = 0; k < system_.own_states(); ++k) atols_[k] = T(control_.atol_of(k));
  }

  /// Sets them for a step of length `h` from the time `now`, which starts with this derivative and ends in
  /// these states.
  KOKKOS_FORCEINLINE_FUNCTION void follow(const T* derivative, const T* end, const T& now, const T& span,
                                          const T& h) {
    if (!scales_.exist()) return;
    T largest(0);
    for (int k = 0; k < system_.own_states(); ++k)
      largest = covey::max(covey::max(largest, peaks_[k]), covey::abs(end[k]));
    const T per_change = T(4096 * StepControl<Real>::epsilon) * covey::abs(now / h);
    for (int k = 0; k < system_.own_states(); ++k) {
      const auto follows_largest = floors_[k] < T(0);
      T floor = covey::select(follows_largest, -floors_[k] * largest, floors_[k]);
      const T usual = usual_share_ * peaks_[k];
      if (covey::any_of(usual == T(0))) {
        // The first move of a state, as a power of the time, has the same relative error however short it is.
        const T move = covey::abs(end[k]);
        const T share =
            covey::max(per_change, covey::select(follows_largest, usual_share_ * covey::abs(span / h), T(0)));
        set_where(usual == T(0) && covey::abs(h * derivative[k]) < T(0.5) * move, floor,
                  covey::max(floor, share * move));
      }
      // A trace that runs out is followed no further than the clock can tell its time.
      const T change = covey::abs(end[k] - lanes_.y[k]);
      if constexpr (std::is_same_v<Real, float>) {
        // The derivative of a state that sets out at a late time is mostly the rounding of that time.
        const T blur = covey::min(T(1.0 / 256) * per_change, T(0.01)) * change;
        set_where(covey::abs(end[k]) > T(1.1) * peaks_[k], floor, covey::max(floor, blur));
      }
      const T trace = covey::min(usual, covey::max(covey::abs(shares_[k]) * peaks_[k], per_change * change));
      const T noise =
          covey::fma(T(1024 * StepControl<Real>::epsilon), peaks_[k], covey::fma(per_change, change, floor));
      caps_[k] = covey::select(
          follows_traces(),
          covey::fma(per_move_, change + covey::abs(h * derivative[k]), noise + T(Real{least_atol})),
          T(HUGE_VAL));
      atols_[k] = covey::max(covey::select(usual > floor, trace, floor), T(Real{least_atol}));
    }
    largest_ = largest;
    of_helpers_ = covey::fma(covey::max(usual_share_, T(1e-13)), largest, T(Real{least_atol}));
  }

  /// Whether `note_peaks` needs the helpers.
  KOKKOS_FORCEINLINE_FUNCTION bool notes_helpers() const { return scales_.peak_count > system_.own_states(); }

  KOKKOS_FORCEINLINE_FUNCTION void note_peaks(const Rules& rules) {
    if (scales_.peak_count == 0) return;
    for (int k = 0; k < system_.own_states(); ++k) note(k, lanes_.y[k]);
    if (scales_.exist() && covey::any_of(follows_traces())) note_dips();
    if (scales_.peak_count == system_.own_states()) return;
    const Features features = system_.features();
    const PeakRows rows{system_.own_states(), features.helpers,
                        features.helpers > 0 ? rules.reduced_count : 0, system_.directions()};
    for (int k = rows.states; k < rows.helper(0); ++k) note(k, lanes_.y[k]);
    for (int k = 0; k < rows.integral(0) - rows.helper(0); ++k) note(rows.helper(k), lanes_.helpers[k]);
    for (int r = 0; r < rows.reduced && features.helpers > 0; ++r)
      note(rows.integral(r), lanes_.memory[features.total(r, integral_row)]);
    const auto note_depth = [&](int row, const T& value) {
      peaks_[rows.depth(row)] = covey::max(peaks_[rows.depth(row)], -value);
    };
    for (int k = 0; k < rows.states; ++k) note_depth(k, lanes_.y[k]);
    for (int k = 0; k < rows.helpers; ++k) note_depth(rows.helper(k), lanes_.helpers[k]);
  }

 private:
  /// The kernels flush smaller numbers to 0, and no error of those can be controlled.
  static constexpr Real least_atol = StepControl<Real>::tiny / StepControl<Real>::epsilon;
  /// A state that stays below so many times the depth of a dip is too small to be wrong.
  static constexpr int rise_from_dip = 25;
  static constexpr int known_peaks =
      System::known_states < 0
          ? -1
          : System::known_states + System::known_own_states + 3 * System::known_helper_rows;

  KOKKOS_FORCEINLINE_FUNCTION void note(int row, const T& value) {
    const T size = covey::abs(value);
    set_where(size > peaks_[row] && size < T(HUGE_VAL), peaks_[row], size);
  }

  KOKKOS_FORCEINLINE_FUNCTION void note_dips() {
    for (int k = 0; k < system_.own_states(); ++k) {
      const T sign = covey::select(shares_[k] < T(0), T(-1), T(1));
      const T on_own_side = sign * lanes_.y[k];
      const T share = sign * shares_[k];
      const T depth = T(scales_.depth_of_dip()) * peaks_[k];
      set_where(share == T(scales_.share_of_traces) && on_own_side < depth, shares_[k],
                sign * T(scales_.share_in_dip()));
      set_where(share == T(scales_.share_in_dip()) && on_own_side > T(int{rise_from_dip}) * depth, shares_[k],
                sign * T(scales_.share_after_dip()));
      set_where(on_own_side <= T(0) && peaks_[k] > T(0), shares_[k], usual_share_);
    }
  }

  const System& system_;
  const StepControl<Real>& control_;
  const Scales<Real>& scales_;
  Lanes<System>& lanes_;
  Rows<T, System::known_own_states> atols_, caps_;
  KeptRows<System, System::known_own_states> shares_, floors_;
  KeptRows<System, known_peaks> peaks_;
  T rtol_{0}, fewest_steps_{0}, max_dt_{0}, per_move_{0}, usual_share_{0}, largest_{0}, of_helpers_{0};
};

}  // namespace covey::stepwise
