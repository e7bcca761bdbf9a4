#pragma once

#include <cstdint>

#include "covey/ensemble/ensemble.hpp"
#include "covey/ensemble/values.hpp"
#include "covey/models/model.hpp"

namespace covey {

/// Sets every input of the ensemble's batch. A random value depends on the seed, the sample's index and
/// the value's name alone, so any batch can be filled again at any time. `steps` is rounded up.
template <class Real>
void fill(const Space& space, const Ensemble<Real>& ensemble, const Values& values, std::uint64_t seed = 0);

/// Allocates and fills a batch of a model's samples.
template <class M, class Real = double>
Ensemble<Real> generate(const Space& space, const Batch& batch, const Values& values,
                        std::uint64_t seed = 0) {
  check_model<M>();
  auto ensemble = Ensemble<Real>::allocate(space, with_times(layout_of<M>(), values), batch);
  fill(space, ensemble, values, seed);
  return ensemble;
}

}  // namespace covey
