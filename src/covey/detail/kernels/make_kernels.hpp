#pragma once

#include <memory>

#include "covey/detail/kernels/model_kernels.hpp"
#include "covey/detail/kernels/tangent_kernels.hpp"
#include "covey/detail/models/kepler.hpp"
#include "covey/detail/models/lorenz.hpp"
#include "covey/detail/models/oscillator.hpp"
#include "covey/detail/models/projectile.hpp"
#include "covey/detail/models/robertson.hpp"

namespace covey {

template <class Method>
inline constexpr bool always_needs_jacobian = false;
template <Scheme Kind>
inline constexpr bool always_needs_jacobian<Adaptive<Kind>> = needs_jacobian(Kind);

/// The method for which a GPU gets a model's kernels compiled: the one that the type names, or in float64
/// that of a built-in model's deck. `rk4` stands for none.
template <class M, class Method, class Real>
inline constexpr Scheme foreseen_scheme = Scheme::rk4;
template <class M, Scheme Kind, class Real>
inline constexpr Scheme foreseen_scheme<M, Adaptive<Kind>, Real> = Kind;
template <>
inline constexpr Scheme foreseen_scheme<Kepler, Solver, double> = Scheme::rkf78;
template <>
inline constexpr Scheme foreseen_scheme<Projectile, Solver, double> = Scheme::dopri5;
template <>
inline constexpr Scheme foreseen_scheme<Robertson, Solver, double> = Scheme::rodas4;

/// The kernels that suit the back end. Only those that this type of method can need are compiled, and a run
/// pays only for the features that it uses.
template <class M, class Method, class Real>
std::unique_ptr<Kernels> pick_kernels(const Space& space, const M& model, const Method& method,
                                      const Ensemble<Real>& ensemble, int team_size) {
  static_assert(!std::is_same_v<Method, LinearRk4>,
                "LinearRk4 needs covey/kernels/linear_kernels.hpp, and a model without sensitivities");
  constexpr bool is_any = std::is_same_v<Method, Solver>;
  const Solver& solver = method;
  constexpr Features features = model_parts::features_of<model_parts::OwnModel<M>>();
  if constexpr ((is_any || std::is_same_v<Method, Rk4>) && features.stops == 0 && !features.has_instants()) {
    if (!solver.is_adaptive() && !ensemble.layout.watches_times()) {
      return make_fixed_kernels(space, model, solver, ensemble, team_size);
    }
  }
#ifndef COVEY_ON_CPU
  constexpr Scheme foreseen = foreseen_scheme<M, Method, Real>;
  if constexpr (foreseen != Scheme::rk4 && KnownSizes<CodeOf<M>>::fits_in_registers) {
    if (solver.scheme == foreseen && !ensemble.layout.watches_times())
      return make_kernels_under<foreseen>(space, model, solver, ensemble, team_size);
  }
#endif
  if constexpr (is_any) {
    if (needs_jacobian(solver.scheme))
      return make_stepwise_kernels<true>(space, model, solver, ensemble, team_size);
  }
  return make_stepwise_kernels<always_needs_jacobian<Method>>(space, model, solver, ensemble, team_size);
}

// The built-in models are compiled once, in the library (builtin/). `Linkage` is `extern` or nothing.
// NOLINTBEGIN(bugprone-macro-parentheses)
#define COVEY_KERNELS(Linkage, maker, M)                                                 \
  Linkage template std::unique_ptr<Kernels> maker(const Space&, const M&, const Solver&, \
                                                  const Ensemble<double>&, int);         \
  Linkage template std::unique_ptr<Kernels> maker(const Space&, const M&, const Solver&, \
                                                  const Ensemble<float>&, int)
#define COVEY_STEPWISE_KERNELS(Linkage, M)                 \
  COVEY_KERNELS(Linkage, make_stepwise_kernels<false>, M); \
  COVEY_KERNELS(Linkage, make_stepwise_kernels<true>, M)
#define COVEY_ALL_KERNELS(Linkage, M)            \
  COVEY_KERNELS(Linkage, make_fixed_kernels, M); \
  COVEY_STEPWISE_KERNELS(Linkage, M)
#ifdef COVEY_ON_CPU
#define COVEY_FORESEEN_KERNELS(Linkage, M) static_assert(foreseen_scheme<M, Solver, double> != Scheme::rk4)
#else
#define COVEY_FORESEEN_KERNELS(Linkage, M)                                                          \
  Linkage template std::unique_ptr<Kernels> make_kernels_under<foreseen_scheme<M, Solver, double>>( \
      const Space&, const M&, const Solver&, const Ensemble<double>&, int)
#endif
// NOLINTEND(bugprone-macro-parentheses)

COVEY_ALL_KERNELS(extern, Kepler);
COVEY_ALL_KERNELS(extern, Lorenz);
COVEY_ALL_KERNELS(extern, Oscillator);
COVEY_STEPWISE_KERNELS(extern, Projectile);
COVEY_ALL_KERNELS(extern, Robertson);
COVEY_FORESEEN_KERNELS(extern, Kepler);
COVEY_FORESEEN_KERNELS(extern, Projectile);
COVEY_FORESEEN_KERNELS(extern, Robertson);

}  // namespace covey
