#pragma once

// The C interface's view of Kokkos, which it does not include, so that nvcc need not compile its users.

#include <memory>

#include "covey/capi/bindings.hpp"
#include "covey/capi/settings.hpp"
#include "covey/equations/equations.hpp"
#include "covey/equations/toolchain.hpp"

namespace covey::capi {

/// A Plan whose planes are the caller's arrays, wherever they can be.
class Runner {
 public:
  Runner() = default;
  Runner(const Runner&) = delete;
  Runner& operator=(const Runner&) = delete;
  virtual ~Runner() = default;

  virtual RunReport run(const Observer& observer) = 0;
};

/// A run that has been validated.
struct Job {
  const Equations& model;
  const Settings& settings;
  const Layout& layout;
  const Bindings& bindings;
  std::int64_t samples;
  bool reverses;
};

std::unique_ptr<Runner> make_runner(const Job& job, const equations::Waiting& waiting);

}  // namespace covey::capi
