#pragma once

#include <functional>

namespace covey {

/// While it lives, long work on this thread outside the kernels calls `ask` now and then, which may throw to
/// end that work. An empty one keeps the work from being ended.
class InterruptionScope {
 public:
  explicit InterruptionScope(std::function<void()> ask);
  ~InterruptionScope();
  InterruptionScope(const InterruptionScope&) = delete;
  InterruptionScope& operator=(const InterruptionScope&) = delete;

 private:
  std::function<void()> ask_;
  const std::function<void()>* outer_;
};

/// For loops whose length the user sets. It asks the innermost scope, if there is one.
void allow_interruption();

}  // namespace covey
