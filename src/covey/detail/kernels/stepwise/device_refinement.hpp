#pragma once

#include "covey/detail/ensemble/ensemble.hpp"
#include "covey/detail/kernels/stepwise/refinement.hpp"

namespace covey::stepwise {

/// Holds the lists that a run's Scales and Refinement point to, in the device's memory.
template <class Real>
class DeviceRefinement {
 public:
  DeviceRefinement(const Space& space, const Solver& solver, const Ensemble<Real>& ensemble);

  const Scales<Real>& scales() const { return scales_; }
  const Refinement<Real>& refinement() const { return refinement_; }

 private:
  const Address<Real>* upload(const Space& space, const std::vector<Plane<Real>>& planes);
  void make_refinement(const Space& space, const Solver& solver, const Ensemble<Real>& ensemble);

  std::vector<Plane<Address<Real>>> lists_;
  Plane<Pass<Real>> passes_;
  Plane<std::uint8_t> is_still_, may_grow_back_;
  Plane<typename Refinement<Real>::Column> columns_;
  Scales<Real> scales_{};
  Refinement<Real> refinement_{};
};

extern template class DeviceRefinement<double>;
extern template class DeviceRefinement<float>;

}  // namespace covey::stepwise
