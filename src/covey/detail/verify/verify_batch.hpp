#pragma once

#include <functional>

#include "covey/detail/ensemble/ensemble.hpp"
#include "covey/detail/verify/verdict.hpp"

namespace covey {

/// A sum over the inputs that a run only reads, which changes if one of them changes or moves.
template <class Real>
std::uint64_t fingerprint_of_inputs(const Space& space, const Ensemble<Real>& ensemble);

/// How a batch's inputs are had again, after the run has written over its states.
template <class Real>
struct InputSource {
  /// Fills an ensemble with the inputs of its own batch, which is a slice of the whole; or with just the
  /// states.
  std::function<void(const Ensemble<Real>&, bool only_states)> draw;
  /// From before the run. While it still holds, the other inputs need not be drawn.
  std::uint64_t fingerprint;
};

/// Checks every sample of a finished batch.
template <class Real>
Verdict verify_batch(const Space& space, Reference reference, const Ensemble<Real>& results,
                     const Solver& method, double tolerance_factor, const InputSource<Real>& source);

}  // namespace covey
