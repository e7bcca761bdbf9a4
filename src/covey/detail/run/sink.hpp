#pragma once

#include "covey/detail/run/batch_runner.hpp"

namespace covey {

/// Takes the results of every sample, a round at a time and in order. Every call is collective.
class Sink {
 public:
  Sink() = default;
  Sink(const Sink&) = delete;
  Sink& operator=(const Sink&) = delete;
  virtual ~Sink() = default;

  virtual void begin() {}
  /// The runner holds this rank's share of the round. Slow work asks `is_wanted`, which is collective,
  /// between small pieces. If that says no, this returns false and the sink gets no further call.
  virtual bool take(const Round& round, BatchRunner& runner, const std::function<bool()>& is_wanted) = 0;
  /// These two come only if the run is valid. All sinks finish before any commits.
  virtual void finish() {}
  virtual void commit() {}
};

}  // namespace covey
