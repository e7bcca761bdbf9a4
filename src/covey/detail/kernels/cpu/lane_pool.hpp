#pragma once

#include <algorithm>

#include "covey/detail/kernels/cpu/bank.hpp"
#include "covey/detail/kernels/cpu/places.hpp"
#include "covey/detail/kernels/launch/thread_group.hpp"

namespace covey::cpu {

/// A bank whose lanes are refilled one by one: it runs, with no masks, until the next lane is done.
template <class P>
class LanePool {
 public:
  static constexpr int lanes = Bank<P>::lanes;

  LanePool(const P& problem, int budget, Tally& tally)
      : bank_(problem), waiting_(problem), problem_(problem), budget_(budget), tally_(tally) {
    bank_.clear();
    std::fill_n(due_, lanes, idle);
  }

  /// Puts each running sample of the range in a lane, running the bank whenever none is free.
  [[gnu::noinline]] void feed(Range range) {
    for (; range.size() > 0; range.begin += lanes) {
      if (range.size() >= lanes) {
        waiting_.load(problem_, Adjacent<lanes>{range.begin});
      } else {
        waiting_.load(problem_, Listed<lanes>(range.size(), [&](int k) { return range.begin + k; }));
      }
      for (int k = 0; k < std::min(range.size(), lanes); ++k) {
        const int allowed_steps = problem_.timeline.allowed_steps(range.begin + k, budget_);
        if (allowed_steps > 0)
          admit(used_ < lanes ? used_++ : run_until_free(), k, range.begin + k, allowed_steps);
      }
    }
  }

  /// Runs the samples still in their lanes.
  [[gnu::noinline]] void drain() {
    for (int busy = used_; busy > 0; --busy) set_due(run_until_free(), idle);
    used_ = 0;
  }

 private:
  using Real = typename P::Real;

  // A lane's entry in `due_` holds its steps to go above its number, so one minimum yields both.
  static constexpr int lane_bits = 8;
  static constexpr int idle = INT32_MAX;
  static_assert(lanes <= 1 << lane_bits);

  void admit(int lane, int waiting_lane, int position, int allowed_steps) {
    for (int k = 0; k < problem_.state_count; ++k) bank_.state[k][lane] = waiting_.state[k][waiting_lane];
    for (int k = 0; k < problem_.constant_count; ++k)
      bank_.constant[k][lane] = waiting_.constant[k][waiting_lane];
    position_[lane] = position;
    begin_segment(lane, allowed_steps);
  }

  void begin_segment(int lane, int allowed_steps) {
    int steps = Timeline::within_block(problem_.timeline.taken[position_[lane]], allowed_steps);
    if (Bank<P>::own_clocks(problem_)) {
      const Segment segment = problem_.timeline.segment(position_[lane], allowed_steps);
      bank_.set_clock(lane, segment);
      steps = segment.steps;
    }
    steps_[lane] = steps;
    allowed_steps_[lane] = allowed_steps - steps;
    set_due(lane, steps << lane_bits | lane);
  }

  // A select over all lanes: after a scalar store, the next vector load would stall.
  void set_due(int lane, int due) {
    for (int other = 0; other < lanes; ++other) due_[other] = other == lane ? due : due_[other];
  }

  /// Returns the lane whose sample is the next to need no more steps in this launch.
  int run_until_free() {
    while (true) {
      int next = idle;
      for (int lane = 0; lane < lanes; ++lane) next = std::min(next, due_[lane]);
      const int lane = next & ((1 << lane_bits) - 1);
      if (const int steps = next >> lane_bits; steps > 0) run(steps);
      const bool runs_on = problem_.template commit<typename Bank<P>::Lanes>(position_[lane], steps_[lane],
                                                                             bank_.state_of(lane), tally_);
      if (!runs_on || allowed_steps_[lane] == 0) return lane;
      begin_segment(lane, allowed_steps_[lane]);
    }
  }

  void run(int steps) {
    const int width = Bank<P>::width_for(used_);
    for (int lane = 0; lane < lanes; ++lane) due_[lane] -= due_[lane] != idle ? steps << lane_bits : 0;
    bank_.template run<false>(problem_, 0, steps, width);
    if (problem_.uses_time) {
      for (int lane = 0; lane < lanes; ++lane) bank_.offset[lane] += static_cast<Real>(steps);
    }
    tally_.executed_steps += std::int64_t{steps} * width;
  }

  Bank<P> bank_;
  /// The next samples, loaded and prepared a pack at a time.
  Bank<P> waiting_;
  alignas(64) int due_[lanes];
  int position_[lanes];
  int steps_[lanes];          ///< in the present segment
  int allowed_steps_[lanes];  ///< steps left in this launch after that
  int used_ = 0;

  const P& problem_;
  int budget_;
  Tally& tally_;
};

}  // namespace covey::cpu
