#pragma once

#include "covey/detail/ensemble/ensemble.hpp"

namespace covey {

/// The planes of reverse mode: for each sample, the gradient of the sum of `weights` times its final states.
/// Copies share their planes, and a caller may put its own Views in place.
template <class Real>
struct Gradient {
  std::vector<Plane<Real>> weights;  ///< the input; one for each state
  std::vector<Plane<Real>> by_states;
  std::vector<Plane<Real>> by_parameters;

  /// Its weights start at 0.
  static Gradient allocate(const Space& space, const Ensemble<Real>& ensemble);

  /// Throws InputError if a plane is missing or has the wrong length.
  void validate(const Ensemble<Real>& ensemble) const;
};

extern template struct Gradient<double>;
extern template struct Gradient<float>;

}  // namespace covey
