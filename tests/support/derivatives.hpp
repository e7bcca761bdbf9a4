#pragma once

// The kernels of derivatives and of linear models. Each is slow to compile, so a model has only those that
// its tests use. A Plan finds these makers in place of the library's templates.

#include "support/models.hpp"

namespace covey::test {

/// With sensitivities in two directions, or in one.
struct ForcedByTwo : Forced {};
struct ProjectileByTwo : Projectile {};
struct BallByTwo : Ball {};
struct KeplerByOne : Kepler {};
/// Under LinearRk4.
struct LinearOscillator : Oscillator {};

// NOLINTBEGIN(bugprone-macro-parentheses)
#define COVEY_TEST_KERNELS(M)                                                                     \
  std::unique_ptr<Kernels> make_kernels(const Space& space, const M& model, const Solver& method, \
                                        const Ensemble<double>& ensemble, int team_size)
// NOLINTEND(bugprone-macro-parentheses)
COVEY_TEST_KERNELS(ForcedByTwo);
COVEY_TEST_KERNELS(ProjectileByTwo);
COVEY_TEST_KERNELS(BallByTwo);
COVEY_TEST_KERNELS(KeplerByOne);
COVEY_TEST_KERNELS(LinearOscillator);

Plan forced_gradient_plan(const Solver& method, const Ensemble<double>& ensemble,
                          const Gradient<double>& gradient);
Plan kepler_gradient_plan(const Solver& method, const Ensemble<double>& ensemble,
                          const Gradient<double>& gradient);

/// Of the oscillator, and of two models that are not linear.
std::array<bool, 3> which_seem_linear();

}  // namespace covey::test
