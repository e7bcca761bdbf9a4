#include "support/derivatives.hpp"

#include "covey/kernels/linear_kernels.hpp"

namespace covey::test {

COVEY_TEST_KERNELS(ForcedByTwo) {
  return covey::make_kernels(space, differentiated<2, Forced>(model), method, ensemble, team_size);
}

COVEY_TEST_KERNELS(ProjectileByTwo) {
  return covey::make_kernels(space, differentiated<2, Projectile>(model), method, ensemble, team_size);
}

COVEY_TEST_KERNELS(BallByTwo) {
  return covey::make_kernels(space, differentiated<2, Ball>(model), Dopri5{method.rtol, method.atol},
                             ensemble, team_size);
}

COVEY_TEST_KERNELS(KeplerByOne) {
  return covey::make_kernels(space, differentiated<1, Kepler>(model), Dopri5{method.rtol, method.atol},
                             ensemble, team_size);
}

Plan forced_gradient_plan(const Solver& method, const Ensemble<double>& ensemble,
                          const Gradient<double>& gradient) {
  return gradient_plan(Space(), Forced{}, method, ensemble, gradient);
}

// A GPU's kernels run on a CPU too, and take far less time to compile.
Plan kepler_gradient_plan(const Solver& method, const Ensemble<double>& ensemble,
                          const Gradient<double>& gradient) {
  return {std::make_unique<reverse::GpuReverseKernels<Kepler, double>>(Space(), Kepler{}, method, ensemble,
                                                                       gradient),
          ensemble, gradient_loop};
}

COVEY_TEST_KERNELS(LinearOscillator) {
  return covey::make_kernels(space, Oscillator{model}, LinearRk4{method.dt, method.max_steps}, ensemble,
                             team_size);
}

std::array<bool, 3> which_seem_linear() {
  return {seems_linear(Oscillator{}), seems_linear(Lorenz{}), seems_linear(Forced{})};
}

}  // namespace covey::test
