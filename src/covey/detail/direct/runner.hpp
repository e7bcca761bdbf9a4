#pragma once

namespace covey {

/// What a plan of the C interface holds of Kokkos's, and which must therefore end before Kokkos does.
class Runner {
 public:
  Runner() = default;
  Runner(const Runner&) = delete;
  Runner& operator=(const Runner&) = delete;
  virtual ~Runner() = default;
};

}  // namespace covey
