#pragma once

// This header has no Kokkos in it, so that nvcc need not compile the files that use it.

#include <memory>

#include "covey/detail/check/review.hpp"
#include "covey/detail/codegen/toolchain.hpp"
#include "covey/detail/direct/runner.hpp"
#include "covey/detail/run/bindings.hpp"

namespace covey {

/// A run of one batch whose planes are the caller's arrays, wherever they can be. Unlike a Session it neither
/// copies nor summarises, so that it can be repeated in microseconds.
class ArrayRunner : public Runner {
 public:
  virtual RunReport run(const Observer& observer) = 0;

  /// Takes bindings that differ from its own only in constants and addresses, if it can do so for less than a
  /// new runner costs. It then returns the new values' warnings. Throws InputError if the arrays overlap.
  virtual std::optional<Names> rebind(const Bindings& /*bindings*/, bool /*wants_review*/,
                                      const codegen::Waiting& /*waiting*/) {
    return std::nullopt;
  }

  /// These are the last run's, if that was reviewed. The first is, and then another whenever enough steps
  /// have been taken to pay for it.
  std::optional<Findings> findings;
};

/// Reads the arrays among the inputs, which open with the sample of index `first`. It refers to the bindings.
ColumnReader reader_of(const Bindings& bindings, std::int64_t first);

/// The least and the greatest number of an array that lies on the GPU.
Uniform bounds_on_device(const Array& array);

/// The bindings must be valid for the specification.
std::unique_ptr<ArrayRunner> make_array_runner(RunSpec spec, const Bindings& bindings, bool reverses,
                                               const codegen::Waiting& waiting);

}  // namespace covey
