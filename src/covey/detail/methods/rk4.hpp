#pragma once

#include "covey/detail/methods/solver.hpp"

namespace covey {

/// A row of a Butcher tableau as `scale * weights`. With the common factor taken out, most weights are
/// 0 or 1 and cost no multiply.
template <int Stages>
struct TableauRow {
  double scale;
  double weights[Stages];
};

struct Rk4Tableau {
  static constexpr int stages = 4;
  static constexpr double nodes[stages] = {0, 0.5, 0.5, 1};
  static constexpr TableauRow<stages> rows[stages] = {{0, {}}, {0.5, {1}}, {0.5, {0, 1}}, {1, {0, 0, 1}}};
  static constexpr TableauRow<stages> solution = {1.0 / 6, {1, 2, 2, 1}};
};

/// The classical fourth-order Runge-Kutta method.
struct Rk4 {
  using Tableau = Rk4Tableau;

  double dt = 0;
  std::int64_t max_steps = Solver{}.max_steps;

  operator Solver() const { return {dt, max_steps}; }
};

struct OneStepMatrix;

/// The same for y' = A y with a constant A for each sample: a step is one product with a matrix that is
/// formed once. With a C++ model, include covey/kernels/linear_kernels.hpp.
struct LinearRk4 {
  using Tableau = OneStepMatrix;

  double dt = 0;
  std::int64_t max_steps = Solver{}.max_steps;

  operator Solver() const { return {.dt = dt, .max_steps = max_steps, .linear = true}; }
};

}  // namespace covey
