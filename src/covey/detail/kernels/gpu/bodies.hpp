#pragma once

// The kernels that advance one sample a thread.

#include "covey/detail/kernels/launch/launcher.hpp"
#include "covey/detail/kernels/problem.hpp"

namespace covey::gpu {

/// One thread's sample, in registers.
template <class P>
class Lane {
 public:
  /// The steps left in the present segment; 0 once the sample needs no more in this launch.
  KOKKOS_FUNCTION int left() const { return left_; }

  KOKKOS_FORCEINLINE_FUNCTION void load(const P& problem, int position, int budget) {
    position_ = position;
    y_ = P::template read<Real>(problem.states, position);
    constants_ = problem.prepare(P::template read<Real>(problem.parameters, position));
    begin_segment(problem, problem.timeline.allowed_steps(position, budget));
  }

  /// Takes `steps` of those left, and stores the segment if they were the last.
  KOKKOS_FORCEINLINE_FUNCTION void advance(const P& problem, int steps, Tally& tally) {
    problem.take_steps(steps, base_, index_, h_, y_, constants_);
    count(problem, steps, tally);
  }

  /// Computes one step whether or not the sample runs, and keeps it by a select.
  KOKKOS_FORCEINLINE_FUNCTION void advance_or_hold(const P& problem, Tally& tally) {
    const auto next = problem.step(base_, index_, h_, y_, constants_);
    COVEY_UNROLL
    for (int k = 0; k < P::state_count; ++k) y_[k] = select(left_ > 0, next[k], y_[k]);
    if (left_ > 0) {
      count(problem, 1, tally);
    } else {
      COVEY_UNROLL
      for (int k = 0; k < P::state_count; ++k) problem.states[k][position_] = y_[k];
    }
  }

 private:
  using Real = typename P::Real;

  KOKKOS_FORCEINLINE_FUNCTION void begin_segment(const P& problem, int allowed_steps) {
    const Segment segment = problem.timeline.segment(position_, allowed_steps);
    h_ = static_cast<Real>(segment.h);
    problem.fit(h_, constants_);
    base_ = static_cast<Real>(segment.base);
    index_ = static_cast<Real>(segment.offset);
    left_ = steps_ = segment.steps;
    allowed_steps_ = allowed_steps - segment.steps;
  }

  KOKKOS_FORCEINLINE_FUNCTION void count(const P& problem, int steps, Tally& tally) {
    left_ -= steps;
    if (left_ > 0 || steps == 0) return;
    const bool runs_on = problem.template commit<Real>(position_, steps_, y_, tally);
    if (runs_on && allowed_steps_ > 0) begin_segment(problem, allowed_steps_);
  }

  typename P::template State<Real> y_{};
  typename P::template Constants<Real> constants_{};
  Real h_ = 0;
  Real base_ = 0;
  Real index_ = 0;
  int position_ = 0;
  int steps_ = 0;  ///< in the present segment
  int left_ = 0;
  int allowed_steps_ = 0;  ///< steps left in this launch after the segment
};

/// Takes the loaded lanes of a warp to the end of their budgets. That lasts as long as its slowest thread.
template <class P>
KOKKOS_FORCEINLINE_FUNCTION void finish_together(const P& problem, Lane<P>& lane, Tally& tally) {
  for (int longest = warp::max(lane.left()); longest > 0; longest = warp::max(lane.left())) {
    lane.advance(problem, lane.left(), tally);
    tally.executed_steps += longest;
  }
}

/// A thread group takes one chunk of the launch's entries, a sample a lane at a time.
template <class P>
struct Advance {
  P problem;
  Launch launch;
  int chunk_size;
  int vector_length;
  Counters* counters;

  template <class ThreadGroup>
  KOKKOS_FUNCTION void operator()(const ThreadGroup& thread_group) const {
    if (launch.guarded && counters->all_ended(thread_group, launch.samples.count)) return;
    const Range chunk = Range{0, launch.samples.count}.part(thread_group.id(), chunk_size);
    counters->add(thread_group, thread_group.tally_lanes(vector_length, [&](int lane, Tally& tally) {
      for (int first = chunk.begin; first < chunk.end; first += thread_group.size() * vector_length)
        advance(first + lane, chunk.end, tally);
    }));
  }

  KOKKOS_FORCEINLINE_FUNCTION void advance(int entry, int end, Tally& tally) const {
    Lane<P> lane;
    if (entry < end) {
      const int i = launch.samples.map != nullptr ? launch.samples.map[entry] : entry;
      if (launch.starts) tally.ended += problem.start(i);
      if (launch.holds_ended || problem.timeline.status[i] == Status::running)
        lane.load(problem, i, launch.budget);
      if (launch.holds_ended) lane.advance_or_hold(problem, tally);
    }
    if (launch.holds_ended) tally.executed_steps += 1;
    finish_together(problem, lane, tally);
  }
};

template <class P>
struct Persistent {
  /// The fewest steps between refills. A thread may idle for some of them, but a refill stalls its thread
  /// group.
  static constexpr int quantum = 16;

  P problem;
  Launch launch;
  Counters* counters;

  template <class ThreadGroup>
  KOKKOS_FUNCTION void operator()(const ThreadGroup& thread_group) const {
    constexpr int never = INT32_MAX;
    Tally tally;
    Lane<P> lane;
    bool samples_remain = true;
    while (true) {
      const bool wants = lane.left() == 0 && samples_remain;
      const int i = thread_group.take(&counters->next, wants ? 1 : 0);
      if (wants) samples_remain = i < launch.samples.count;
      if (wants && samples_remain) {
        if (launch.starts) tally.ended += problem.start(i);
        lane.load(problem, i, launch.budget);
      }
      const int next_refill = -thread_group.max(lane.left() > 0 || samples_remain ? -lane.left() : -never);
      if (next_refill == never) break;
      const int steps = Kokkos::min(lane.left(), Kokkos::max(next_refill, int{quantum}));
      tally.executed_steps += warp::max(steps);
      lane.advance(problem, steps, tally);
    }
    counters->add(thread_group, tally);
  }
};

}  // namespace covey::gpu
