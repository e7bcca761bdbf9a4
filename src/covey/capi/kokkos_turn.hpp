#pragma once

#include <memory>
#include <mutex>

#include "covey/capi/covey.h"
#include "covey/run/array_runner.hpp"

namespace covey::capi {

/// One thread's turn at Kokkos. A C caller cannot start Kokkos, so the first turn does, unless the program
/// has; it is then finalised at exit, after every runner.
class KokkosTurn {
 public:
  /// Waits for other threads' turns. Throws where Kokkos would abort or hang.
  explicit KokkosTurn(const equations::Waiting& waiting);

  /// The GPU that Kokkos runs on, or COVEY_HOST.
  int device() const;
  int threads() const;
  /// The runner lives until it is dropped or the program exits, whichever is first.
  ArrayRunner* keep(std::unique_ptr<ArrayRunner> runner) const;
  static void drop(ArrayRunner* runner) noexcept;

 private:
  std::unique_lock<std::recursive_timed_mutex> lock_;
};

}  // namespace covey::capi
