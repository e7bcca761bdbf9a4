#include "support/derivatives.hpp"

#include "covey/kernels/stepwise/threaded_kernels.hpp"
#include "covey/kernels/threaded/threaded_kernels.hpp"

#ifdef COVEY_HAS_KOKKOS_KERNELS
#include "covey/kernels/linear_kernels.hpp"
#endif

namespace covey::test {
namespace {

template <class M>
std::unique_ptr<Kernels> threaded_stepwise(const M& model, const Solver& method,
                                           const Ensemble<double>& ensemble, int team_size) {
  if (method.scheme == Scheme::rodas4) {
    return std::make_unique<stepwise::ThreadedKernels<M, double, true>>(Space(), model, method, ensemble,
                                                                        team_size);
  }
  return std::make_unique<stepwise::ThreadedKernels<M, double, false>>(Space(), model, method, ensemble,
                                                                       team_size);
}

[[noreturn]] void refuse_absent_kernels() {
  throw std::logic_error("these kernels are not compiled for the tests");
}

}  // namespace

COVEY_TEST_KERNELS(ForcedByTwo) {
  return covey::make_kernels(space, differentiated<2, Forced>(model), method, ensemble, team_size);
}

COVEY_TEST_KERNELS(ProjectileByTwo) {
  return covey::make_kernels(space, differentiated<2, Projectile>(model), method, ensemble, team_size);
}

COVEY_TEST_KERNELS(KeplerByOne) {
  return covey::make_kernels(space, differentiated<1, Kepler>(model), Dopri5{method.rtol, method.atol},
                             ensemble, team_size);
}

COVEY_TEST_THREADED_KERNELS(ForcedByTwo) {
  if (method.is_adaptive()) refuse_absent_kernels();
  return make_tangent_kernels<2>(Space(), Forced{}, ensemble, [&](const Tangents<Forced, 2>& model) {
    return std::make_unique<ThreadedKernels<Tangents<Forced, 2>, Rk4, double>>(
        Space(), model, Rk4{method.dt, method.max_steps}, ensemble, team_size);
  });
}

COVEY_TEST_THREADED_KERNELS(ProjectileByTwo) {
  return make_tangent_kernels<2>(Space(), Projectile{}, ensemble, [&](const Tangents<Projectile, 2>& model) {
    return threaded_stepwise(model, method, ensemble, team_size);
  });
}

template <>
std::unique_ptr<Kernels> make_threaded_kernels<KeplerByOne>(const Solver& /*method*/,
                                                            const Ensemble<double>& /*ensemble*/,
                                                            int /*team_size*/) {
  refuse_absent_kernels();
}

Plan forced_gradient_plan(const Solver& method, const Ensemble<double>& ensemble,
                          const Gradient<double>& gradient, bool threaded) {
  if (!threaded) return gradient_plan(Space(), Forced{}, method, ensemble, gradient);
  return {std::make_unique<reverse::ThreadedKernels<Forced, double>>(Space(), Forced{}, method, ensemble,
                                                                     gradient),
          ensemble, gradient_loop};
}

Plan kepler_gradient_plan(const Solver& method, const Ensemble<double>& ensemble,
                          const Gradient<double>& gradient) {
  return {std::make_unique<reverse::ThreadedKernels<Kepler, double>>(Space(), Kepler{}, method, ensemble,
                                                                     gradient),
          ensemble, gradient_loop};
}

#ifdef COVEY_HAS_KOKKOS_KERNELS

COVEY_TEST_KERNELS(LinearOscillator) {
  return covey::make_kernels(space, Oscillator{model}, LinearRk4{method.dt, method.max_steps}, ensemble,
                             team_size);
}

COVEY_TEST_THREADED_KERNELS(LinearOscillator) {
  return std::make_unique<ThreadedKernels<Oscillator, LinearRk4, double>>(
      Space(), Oscillator{}, LinearRk4{method.dt, method.max_steps}, ensemble, team_size);
}

std::array<bool, 3> which_seem_linear() {
  return {seems_linear(Oscillator{}), seems_linear(Lorenz{}), seems_linear(Forced{})};
}

#endif

}  // namespace covey::test
