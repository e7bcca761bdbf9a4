#pragma once

// From a method to the coefficients that its stepper takes.

#include "covey/detail/methods/explicit_tableaux.hpp"
#include "covey/detail/methods/rosenbrock_tableaux.hpp"
#include "covey/detail/methods/step_cost.hpp"

namespace covey {

template <class Real>
constexpr SwitchingTableau<Real> switching_tableau(Scheme scheme) {
  SwitchingTableau<Real> tableau{rosenbrock_tableau<Real>(scheme), explicit_tableau<Real>(scheme), {}};
  if (scheme != Scheme::automatic) return tableau;
  const ExplicitTableau<double> exact = explicit_tableau<double>(scheme);
  const Combination<double>& last = exact.rows[exact.stages - 1];
  double gap[most_stages] = {};
  for (int j = 0; j < exact.solution.terms; ++j) gap[exact.solution.stages[j]] += exact.solution.weights[j];
  for (int j = 0; j < last.terms; ++j) gap[last.stages[j]] -= last.weights[j];
  tableau.last_gap = tableaux::combination<Real>(gap);
  return tableau;
}

template <class Tableau, class Real>
constexpr Tableau tableau_of(Scheme scheme) {
  if constexpr (std::is_same_v<Tableau, ExplicitTableau<Real>>) {
    return explicit_tableau<Real>(scheme);
  } else if constexpr (std::is_same_v<Tableau, RosenbrockTableau<Real>>) {
    return rosenbrock_tableau<Real>(scheme);
  } else if constexpr (std::is_same_v<Tableau, NoTableau>) {
    return {};
  } else {
    return switching_tableau<Real>(scheme);
  }
}

/// The rows of a method's interpolant.
constexpr int dense_rows_of(Scheme scheme) {
  return needs_jacobian(scheme) ? rosenbrock_tableau<double>(scheme).dense_rows
                                : explicit_tableau<double>(scheme).dense_rows;
}

}  // namespace covey
