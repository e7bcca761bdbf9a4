#pragma once

namespace covey {

/// The numbers of all of a model's tables and schedules. Its code reads them when it runs, so that new
/// numbers need no new code.
template <class Number>
struct TableNumbers {
  const Number* numbers = nullptr;
  int count = 0;
};

}  // namespace covey
