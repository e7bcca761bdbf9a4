#pragma once

#include "covey/detail/kernels/kernels.hpp"
#include "covey/detail/methods/fixed_step.hpp"
#include "covey/detail/methods/rk4.hpp"
#include "covey/detail/methods/timeline.hpp"

namespace covey {

/// A model, a tableau and the planes of one batch: all that a kernel needs to advance a sample.
template <class M, class Tableau, class RealType>
struct Problem {
  using Real = RealType;
  template <class T>
  using State = model_parts::State<M, T>;
  template <class T>
  using Parameters = model_parts::Parameters<M, T>;
  using Step = FixedStep<Tableau, M>;
  template <class T>
  using Constants = typename Step::template Constants<T>;

  static constexpr int state_count = State<Real>::size;
  /// The first states. Tangents that are not finite do not end a sample.
  static constexpr int checked_count = model_parts::own_states<M>();
  static constexpr int parameter_count = Parameters<Real>::size;
  static constexpr int constant_count = Constants<Real>::size;
  static constexpr bool uses_time = model_parts::UsesTime<M>;

  M model;
  Vec<Real*, state_count> states;
  Vec<Real*, parameter_count> parameters;
  Timeline timeline;
  /// The stages' lengths in a step of dt. A GPU takes a third longer over an FMA whose operands are all in a
  /// thread's registers, and these it reads from the kernel's arguments.
  Rk4Lengths<Real> usual_lengths = {};
  Real usual_step = 0;

  template <class T>
  KOKKOS_FORCEINLINE_FUNCTION Constants<T> prepare(const Parameters<T>& values) const {
    return Step::prepare(model, values, T(static_cast<Real>(timeline.dt)));
  }

  /// Makes the constants those of a segment's step, which may run backward or end on t_end.
  template <class T>
  KOKKOS_FORCEINLINE_FUNCTION void fit([[maybe_unused]] const T& h,
                                       [[maybe_unused]] Constants<T>& constants) const {
    if constexpr (Step::depends_on_step) {
      if (!covey::all_of(constants[Step::step_slot] == h)) Step::fit(model, h, constants);
    }
  }

  /// The step that starts at `base + index * h`.
  template <class T>
  KOKKOS_FORCEINLINE_FUNCTION State<T> step(const T& base, const T& index, const T& h, const State<T>& y,
                                            const Constants<T>& constants) const {
    return Step::step(model, covey::fma(index, h, base), h, y, constants);
  }

  /// `steps` of them in a row, for one sample. `index` moves on.
  KOKKOS_FORCEINLINE_FUNCTION void take_steps(int steps, Real base, Real& index, Real h, State<Real>& y,
                                              const Constants<Real>& constants) const {
    // A costly model would gain little, for twice the code.
    if constexpr (std::is_same_v<Tableau, Rk4Tableau> && model_parts::rk4_cost<M> <= 4) {
      if (h == usual_step) {
        for (int j = 0; j < steps; ++j, index += 1) {
          y = rk4_step(model, covey::fma(index, usual_step, base), usual_lengths, y, constants);
        }
        return;
      }
    }
    for (int j = 0; j < steps; ++j, index += 1) y = step(base, index, h, y, constants);
  }

  /// Sample i's values, in every lane of T.
  template <class T, int N>
  KOKKOS_FORCEINLINE_FUNCTION static Vec<T, N> read(const Vec<Real*, N>& planes, int i) {
    Vec<T, N> values{};
    COVEY_UNROLL
    for (int k = 0; k < N; ++k) values[k] = T(planes[k][i]);
    return values;
  }

  /// Resets a sample for a new run. Returns 1 if that already ends it.
  KOKKOS_FUNCTION int start(int i) const {
    if (timeline.t_end != nullptr) timeline.requested[i] = timeline.request(i);
    return start(i, is_finite(timeline.start_time(i)));
  }

  /// The part of `start` that a sample without t0 and t_end needs. It has no branch, so it vectorises.
  KOKKOS_FORCEINLINE_FUNCTION int start(int i, bool start_time_is_finite) const {
    // NaN if a state is not finite or a parameter is NaN. An infinite parameter can be meant.
    Real probe = 0;
    COVEY_UNROLL
    for (int k = 0; k < checked_count; ++k) probe = covey::fma(states[k][i], Real(0), probe);
    COVEY_UNROLL
    for (int k = 0; k < parameter_count; ++k) probe += covey::abs(parameters[k][i]);
    const std::int32_t request = timeline.requested[i];
    const int faults = int(!(probe >= 0)) | int(request < 0) | int(!start_time_is_finite);
    const Status usable = timeline.status_at(0, request);
    const Status status = faults != 0 ? Status::non_finite : usable;
    timeline.taken[i] = 0;
    timeline.status[i] = status;
    return status != Status::running ? 1 : 0;
  }

  struct LastGood {
    State<Real> state;
    int steps;
  };

  /// Repeats a segment that ended non-finite, from the planes, one step at a time.
  ///
  /// A non-finite state stays so, which lets kernels test once a segment. Finding the last good step
  /// again here makes it the same in every variant.
  template <class T>
  KOKKOS_FUNCTION LastGood replay(int i, const Segment& segment) const {
    Constants<T> constants = prepare(read<T>(parameters, i));
    fit(T(Real(segment.h)), constants);
    State<T> y = read<T>(states, i);
    LastGood good{read<Real>(states, i), 0};
    for (; good.steps < segment.steps; ++good.steps) {
      y = step(T(Real(segment.base)), T(Real(segment.offset + good.steps)), T(Real(segment.h)), y, constants);
      State<Real> next;
      COVEY_UNROLL
      for (int k = 0; k < state_count; ++k) next[k] = first_lane(y[k]);
      if (!all_finite(next)) break;
      good.state = next;
    }
    return good;
  }

  KOKKOS_FORCEINLINE_FUNCTION static bool all_finite(const State<Real>& y) {
    Real probe = 0;
    COVEY_UNROLL
    for (int k = 0; k < checked_count; ++k) probe = covey::fma(y[k], Real(0), probe);
    return probe == 0;
  }

  /// Stores the outcome of one segment of one sample, and returns whether the sample still runs.
  template <class T>
  KOKKOS_FORCEINLINE_FUNCTION bool commit(int i, int steps, State<Real> y, Tally& tally) const {
    const bool failed = !all_finite(y);
    if (failed) {
      const LastGood good = replay<T>(i, timeline.segment(i, steps));
      y = good.state;
      steps = good.steps;
    }
    COVEY_UNROLL
    for (int k = 0; k < state_count; ++k) states[k][i] = y[k];
    const std::int32_t taken = timeline.taken[i] + steps;
    const Status status = failed ? Status::non_finite : timeline.status_at(taken, timeline.requested[i]);
    timeline.taken[i] = taken;
    timeline.status[i] = status;
    tally.useful_steps += steps;
    tally.ended += status != Status::running ? 1 : 0;
    return status == Status::running;
  }
};

}  // namespace covey
