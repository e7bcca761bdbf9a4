#pragma once

#include <algorithm>

#include "covey/detail/kernels/cpu/bank.hpp"
#include "covey/detail/kernels/cpu/places.hpp"
#include "covey/detail/kernels/launch/thread_group.hpp"

namespace covey::cpu {

/// Resets the samples of a range for a new run, and returns how many that already ends.
template <class P>
[[gnu::noinline]] int start_samples(const P& shared, Range range) {
  const P problem = shared;
  int ended = 0;
  if (problem.timeline.t0 == nullptr && problem.timeline.t_end == nullptr) {
    for (int i = range.begin; i < range.end; ++i) ended += problem.start(i, true);
  } else {
    for (int i = range.begin; i < range.end; ++i) ended += problem.start(i);
  }
  return ended;
}

/// Advances samples a bank at a time: each bank runs until its slowest lane is done.
template <class P>
class Lockstep {
 public:
  static constexpr int lanes = Bank<P>::lanes;

  Lockstep(const P& problem, const Launch& launch, Tally& tally)
      : bank_(problem),
        problem_(problem),
        budget_(launch.budget),
        holds_ended_(launch.holds_ended),
        tally_(tally) {}

  /// Advances the samples at these positions.
  void advance(Range range) {
    for (; range.size() >= lanes; range.begin += lanes) advance_bank(Adjacent<lanes>{range.begin});
    if (range.size() > 0) advance_bank(Listed<lanes>(range.size(), [&](int k) { return range.begin + k; }));
  }

  /// Advances the samples at `origin + list[entries]`.
  template <class Index>
  void advance(Range entries, const Index* list, int origin = 0) {
    for (; entries.size() > 0; entries.begin += lanes) {
      advance_bank(Listed<lanes>(entries.size(), [&](int k) { return origin + list[entries.begin + k]; }));
    }
  }

 private:
  using Counts = std::int32_t[lanes];
  static constexpr int running = static_cast<int>(Status::running);

  template <class Places>
  [[gnu::noinline]] void advance_bank(const Places& places) {
    if (!find_allowed_steps(places) && !holds_ended_) return;
    bank_.load(problem_, places);
    do {
      run_segments(places);
    } while (bank_.all_finite() ? commit(places) : commit_lane_by_lane(places));
  }

  /// Sets `allowed_steps_`, and returns whether any lane has some.
  template <class Places>
  bool find_allowed_steps(const Places& places) {
    const Timeline timeline = problem_.timeline;
    const int budget = budget_;
    places.gather(timeline.status, status_);
    int any = 0;
    for (int lane = 0; lane < lanes; ++lane) any |= status_[lane] == running ? 1 : 0;
    if (any == 0 && !holds_ended_) return false;
    places.gather(timeline.requested, requested_);
    places.gather(timeline.taken, taken_);
    for (int lane = 0; lane < lanes; ++lane) {
      const int left = std::min(timeline.capped(requested_[lane]) - taken_[lane], budget);
      allowed_steps_[lane] = status_[lane] == running ? left : 0;
    }
    return budget > 0;
  }

  /// Takes the next segment of every lane: without masks as far as the shortest reaches.
  template <class Places>
  void run_segments(const Places& places) {
    if (Bank<P>::own_clocks(problem_)) {
      for (int lane = 0; lane < lanes; ++lane) {
        const Segment segment = problem_.timeline.segment(places[lane], allowed_steps_[lane]);
        bank_.set_clock(lane, segment);
        steps_[lane] = segment.steps;
      }
    } else {
      for (int lane = 0; lane < lanes; ++lane)
        steps_[lane] = Timeline::within_block(taken_[lane], allowed_steps_[lane]);
    }
    int shortest = Timeline::block;
    int longest = holds_ended_ ? 1 : 0;
    for (int lane = 0; lane < lanes; ++lane) {
      shortest = std::min(shortest, steps_[lane]);
      longest = std::max(longest, steps_[lane]);
    }
    const int width = Bank<P>::width_for(places.count);
    if (shortest < longest) {
      for (int lane = 0; lane < lanes; ++lane) bank_.stop[lane] = static_cast<typename P::Real>(steps_[lane]);
    }
    if (shortest > 0) bank_.template run<false>(problem_, 0, shortest, width);
    if (shortest < longest) bank_.template run<true>(problem_, shortest, longest, width);
    tally_.executed_steps += std::int64_t{longest} * width;
  }

  /// Stores the segments, and returns whether any lane has room for more.
  template <class Places>
  bool commit(const Places& places) {
    const Timeline timeline = problem_.timeline;
    const int count = places.count;
    int useful = 0;
    int ended = 0;
    int allowed_steps = 0;
    for (int lane = 0; lane < lanes; ++lane) {
      const int moved = steps_[lane] > 0 ? 1 : 0;
      const int counts = lane < count ? 1 : 0;
      taken_[lane] += steps_[lane];
      allowed_steps_[lane] -= steps_[lane];
      useful += counts * steps_[lane];
      ended += counts & moved & (taken_[lane] >= timeline.capped(requested_[lane]) ? 1 : 0);
      allowed_steps |= allowed_steps_[lane];
    }
    for (int k = 0; k < problem_.state_count; ++k) places.scatter(bank_.state[k], problem_.states[k]);
    places.scatter(taken_, timeline.taken);
    if (ended > 0) {
      for (int lane = 0; lane < lanes; ++lane) {
        const int reached = timeline.status_at<int>(taken_[lane], requested_[lane]);
        const int before = status_[lane];
        status_[lane] = steps_[lane] > 0 ? reached : before;
      }
      places.scatter(status_, timeline.status);
    }
    tally_.useful_steps += useful;
    tally_.ended += ended;
    return allowed_steps != 0;
  }

  /// `commit`, for a bank in which some state is not finite.
  template <class Places>
  [[gnu::cold, gnu::noinline]] bool commit_lane_by_lane(const Places& places) {
    int allowed_steps = 0;
    for (int lane = 0; lane < lanes; ++lane) {
      const int i = places[lane];
      if (lane < places.count && steps_[lane] > 0) {
        problem_.template commit<typename Bank<P>::Lanes>(i, steps_[lane], bank_.state_of(lane), tally_);
      }
      taken_[lane] = problem_.timeline.taken[i];
      status_[lane] = static_cast<int>(problem_.timeline.status[i]);
      allowed_steps_[lane] = status_[lane] == running ? allowed_steps_[lane] - steps_[lane] : 0;
      allowed_steps |= allowed_steps_[lane];
    }
    bank_.load(problem_, places);
    return allowed_steps != 0;
  }

  Bank<P> bank_;
  alignas(64) Counts requested_;
  alignas(32) Counts taken_;
  alignas(32) Counts allowed_steps_;  ///< steps left in this launch
  alignas(32) Counts steps_;          ///< in the present segment
  alignas(32) Counts status_;         ///< as wide as the rest, so that loops over all of them vectorise well

  const P& problem_;
  int budget_;
  bool holds_ended_;
  Tally& tally_;
};

}  // namespace covey::cpu
