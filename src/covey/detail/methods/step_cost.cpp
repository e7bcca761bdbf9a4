#include "covey/detail/methods/step_cost.hpp"

#include <algorithm>

#include "covey/detail/methods/tableaux.hpp"

namespace covey {
namespace {

int terms_in(const ExplicitTableau<double>& tableau) {
  int terms = tableau.solution.terms + tableau.error.terms + tableau.coarse_error.terms;
  for (int stage = 1; stage < tableau.stages; ++stage) terms += tableau.rows[stage].terms;
  return terms;
}

}  // namespace

int step_instructions(Scheme scheme, int states, int derivative_instructions, std::int64_t sparse_work) {
  const std::int64_t n = states;
  const std::int64_t derivative = derivative_instructions;
  std::int64_t count = 0;
  if (needs_jacobian(scheme) && scheme != Scheme::automatic) {
    const int stages = rosenbrock_tableau<double>(scheme).stage_count;
    const std::int64_t dense_work = n * (n * n - 1) / 3 + stages * n * n;
    count = stages * (derivative + n * stages) + (sparse_work == 0 ? dense_work : sparse_work);
  } else if (scheme == Scheme::taylor) {
    // At the usual orders a series costs about as much as this many derivatives.
    constexpr int derivatives = 12;
    count = derivatives * (derivative + 3 * n);
  } else {
    const ExplicitTableau<double> tableau = explicit_tableau<double>(scheme);
    count = tableau.stages * derivative + n * terms_in(tableau);
  }
  return static_cast<int>(std::min<std::int64_t>(count, INT32_MAX));
}

int step_additions(Scheme scheme, int states, int derivative_additions) {
  if (needs_jacobian(scheme)) return rosenbrock_tableau<double>(scheme).stage_count * derivative_additions;
  // RK4's last stage has weight 1. Every other term of every method is a multiply or an FMA.
  return explicit_tableau<double>(scheme).stages * derivative_additions +
         (scheme == Scheme::rk4 ? states : 0);
}

int step_flops(Scheme scheme, int states, int derivative_flops) {
  const ExplicitTableau<double> tableau = explicit_tableau<double>(scheme);
  return tableau.stages * derivative_flops + 2 * states * terms_in(tableau);
}

}  // namespace covey
