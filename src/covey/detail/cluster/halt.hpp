#pragma once

#include "covey/detail/cluster/ranks.hpp"

namespace covey {

/// Lets any rank halt the others between their launches, and makes no working rank wait for another.
///
/// The ranks hold one vote after another without blocking. All see the same results in the same order, so
/// they stop voting together: when one has called a halt, or none is working.
class Halt {
 public:
  explicit Halt(const Ranks& ranks) : transport_(ranks.transport()) {}

  /// For a working rank, as often as it likes: whether another has called a halt.
  bool is_called() {
    if (transport_ != nullptr && result_ != halting) vote(working, false);
    return result_ == halting;
  }

  /// For a rank that has finished or paused: waits until all have. Once it `calls`, the others halt.
  void wait(const std::function<bool()>& calls) {
    while (transport_ != nullptr && result_ == working) vote(calls() ? halting : idle, true);
    result_ = working;
  }

 private:
  static constexpr int idle = 0;
  static constexpr int working = 1;
  static constexpr int halting = 2;

  void vote(int own, bool waits) {
    if (!is_open_) transport_->start_max(own);
    const std::optional<int> result = transport_->poll_max(waits);
    is_open_ = !result;
    result_ = result.value_or(working);
  }

  Transport* transport_;
  bool is_open_ = false;
  int result_ = working;
};

}  // namespace covey
