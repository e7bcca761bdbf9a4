#pragma once

#include <memory>

#include "covey/base/space.hpp"
#include "covey/models/lorenz.hpp"
#include "covey/models/oscillator.hpp"

#ifdef COVEY_ON_CPU
#include "covey/kernels/packed/packed_kernels.hpp"
#else
#include "covey/kernels/threaded/threaded_kernels.hpp"
#endif

namespace covey {

/// The kernels that suit the back end.
template <class M, class Method, class Real>
std::unique_ptr<Kernels> make_kernels(const Space& space, const M& model, const Method& method,
                                      const Ensemble<Real>& ensemble, int team_size) {
  check_model<M>();
#ifdef COVEY_ON_CPU
  return std::make_unique<PackedKernels<M, Method, Real>>(space, model, method, ensemble, team_size);
#else
  return std::make_unique<ThreadedKernels<M, Method, Real>>(space, model, method, ensemble, team_size);
#endif
}

// The built-in models are compiled once, in the library (builtin/).
#define COVEY_KERNELS_OF(M, Real)                                                                           \
  template std::unique_ptr<Kernels> make_kernels(const Space&, const M&, const Rk4&, const Ensemble<Real>&, \
                                                 int)
extern COVEY_KERNELS_OF(Oscillator, double);
extern COVEY_KERNELS_OF(Oscillator, float);
extern COVEY_KERNELS_OF(Lorenz, double);
extern COVEY_KERNELS_OF(Lorenz, float);

}  // namespace covey
