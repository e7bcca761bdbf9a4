#pragma once

#include <memory>

#include "covey/equations/equations.hpp"
#include "covey/equations/model_cache.hpp"
#include "covey/equations/model_source.hpp"
#include "covey/kernels/common_kernels.hpp"

namespace covey {

/// The kernels of typed equations, which are compiled unless the cache has them. This is what lets a Plan
/// take Equations as its model.
template <class Method, class Real>
std::unique_ptr<Kernels> make_kernels(const Space& space, const Equations& model, const Method& method,
                                      const Ensemble<Real>& ensemble, int team_size,
                                      const equations::Waiting& waiting = {}) {
  using Entry = Kernels*(const Space&, const Solver&, const Ensemble<Real>&, int);
  const Solver solver = method;
  check_ensemble(ensemble, model.layout());
  ensemble.timeline(solver);  // refuses a bad setting before the wait for the compiler
  const equations::CachedModel compiled(equations::model_source(
      model, solver.scheme, !ensemble.layout.times.empty(), std::is_same_v<Real, float>));
  auto* entry = reinterpret_cast<Entry*>(compiled.load(waiting));
  return std::unique_ptr<Kernels>(entry(space, solver, ensemble, team_size));
}

}  // namespace covey
