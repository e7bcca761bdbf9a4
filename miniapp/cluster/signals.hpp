#pragma once

// What signals do to this process.

#include <future>
#include <string>

namespace covey::app {

/// From here on, a signal that ends the process first removes its unfinished files and ends its compiler.
void tidy_up_on_signals();

/// From here on, SIGUSR1 and SIGTERM only set the flag that `stop_requested` reads.
void listen_for_stop_signals();
bool stop_requested();

/// How a run ends on a signal.
struct EarlyEnd {
  int status;
  std::string message;
};

/// For work that has nothing to save and may not look at the flag for long, such as reading a large file.
/// While this lives, a request that has waited for three seconds ends the process.
class StopDeadline {
 public:
  explicit StopDeadline(EarlyEnd end);
  ~StopDeadline();
  StopDeadline(const StopDeadline&) = delete;
  StopDeadline& operator=(const StopDeadline&) = delete;

 private:
  std::promise<void> lifted_;
  std::future<void> watcher_;
};

}  // namespace covey::app
