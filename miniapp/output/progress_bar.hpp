#pragma once

#include <functional>
#include <string>

#include "covey/detail/base/stopwatch.hpp"

namespace covey::app {

/// A bar on standard error, if that is a terminal. It appears once the work has taken a second.
class ProgressBar {
 public:
  explicit ProgressBar(std::string label);
  ~ProgressBar();
  ProgressBar(const ProgressBar&) = delete;
  ProgressBar& operator=(const ProgressBar&) = delete;

  /// Takes the share done. Empty without a terminal, so that a run is not cut up for nobody.
  std::function<void(double)> listener();
  /// For work that starts later than the bar was made.
  void restart_clock() { elapsed_ = {}; }

 private:
  void show(double share_done);

  std::string label_;
  Stopwatch elapsed_;
  double next_update_ = 1;
  bool visible_ = false;
};

}  // namespace covey::app
