#include "covey/steppers/tableaux.hpp"

#include <algorithm>

#include "covey/base/error.hpp"
#include "covey/steppers/explicit_tableaux.hpp"

namespace covey {
namespace {

int terms_in(const ExplicitTableau<double>& tableau) {
  int terms = tableau.solution.terms + tableau.error.terms;
  for (int stage = 1; stage < tableau.stages; ++stage) terms += tableau.rows[stage].terms;
  return terms;
}

}  // namespace

template <class Real>
ExplicitTableau<Real> explicit_tableau(Scheme scheme) {
  switch (scheme) {
    case Scheme::rk4:
      return tableaux::rk4<Real>();
    case Scheme::dopri5:
      return tableaux::dopri5<Real>();
    case Scheme::rkf78:
      return tableaux::rkf78<Real>();
    default:
      throw InputError(std::string(name_of(scheme)) + " is not an explicit method");
  }
}

template <class Real>
RosenbrockTableau<Real> rosenbrock_tableau(Scheme scheme) {
  if (scheme == Scheme::rodas4) return rodas4_tableau<Real>();
  throw InputError(std::string(name_of(scheme)) + " is not a Rosenbrock method");
}

/// Hairer and Wanner's RODAS, of orders 4 and 3.
template <class Real>
RosenbrockTableau<Real> rodas4_tableau() {
  constexpr RosenbrockTableau<double> exact{
      0.25,
      {0, 0.386, 0.21, 0.63, 1, 1},
      {0.25, -0.1043, 0.1035, -0.0362, 0, 0},
      {{},
       {1.544},
       {0.9466785280815826, 0.2557011698983284},
       {3.314825187068521, 2.896124015972201, 0.9986419139977817},
       {1.221224509226641, 6.019134481288629, 12.53708332932087, -0.6878860361058950},
       {1.221224509226641, 6.019134481288629, 12.53708332932087, -0.6878860361058950, 1}},
      {{},
       {-5.6688},
       {-2.430093356833875, -0.2063599157091915},
       {-0.1073529058151375, -9.594562251023355, -20.47028614809616},
       {7.496443313967647, -10.24680431464352, -33.99990352819905, 11.70890893206160},
       {8.083246795921522, -7.981132988064893, -31.52159432874371, 16.31930543123136, -6.058818238834054}},
      {{10.12623508344586, -7.487995877610167, -34.80091861555747, -7.992771707568823, 1.025137723295662},
       {-0.6762803392801253, 6.087714651680015, 16.43084320892478, 24.76722511418386, -6.594389125716872}}};
  RosenbrockTableau<Real> tableau{};
  tableau.gamma = static_cast<Real>(exact.gamma);
  for (int i = 0; i < exact.stages; ++i) {
    tableau.nodes[i] = static_cast<Real>(exact.nodes[i]);
    tableau.time_weights[i] = static_cast<Real>(exact.time_weights[i]);
    for (int row = 0; row < 2 && i + 1 < exact.stages; ++row)
      tableau.dense[row][i] = static_cast<Real>(exact.dense[row][i]);
    for (int j = 0; j < i; ++j) {
      tableau.a[i][j] = static_cast<Real>(exact.a[i][j]);
      tableau.c[i][j] = static_cast<Real>(exact.c[i][j]);
    }
  }
  return tableau;
}

int step_instructions(Scheme scheme, int states, int derivative_instructions, std::int64_t sparse_work) {
  const std::int64_t n = states;
  const std::int64_t derivative = derivative_instructions;
  std::int64_t count = 0;
  if (needs_jacobian(scheme)) {
    constexpr int stages = RosenbrockTableau<double>::stages;
    const std::int64_t dense_work = n * (n * n - 1) / 3 + stages * n * n;
    count = stages * (derivative + n * stages) + (sparse_work < 0 ? dense_work : sparse_work);
  } else {
    const ExplicitTableau<double> tableau = explicit_tableau<double>(scheme);
    count = tableau.stages * derivative + n * terms_in(tableau);
  }
  return static_cast<int>(std::min<std::int64_t>(count, INT32_MAX));
}

int step_additions(Scheme scheme, int states, int derivative_additions) {
  if (needs_jacobian(scheme)) return RosenbrockTableau<double>::stages * derivative_additions;
  // RK4's last stage has weight 1. Every other term of every method is a multiply or an FMA.
  return explicit_tableau<double>(scheme).stages * derivative_additions +
         (scheme == Scheme::rk4 ? states : 0);
}

int step_flops(Scheme scheme, int states, int derivative_flops) {
  const ExplicitTableau<double> tableau = explicit_tableau<double>(scheme);
  return tableau.stages * derivative_flops + 2 * states * terms_in(tableau);
}

template ExplicitTableau<double> explicit_tableau(Scheme);
template ExplicitTableau<float> explicit_tableau(Scheme);
template RosenbrockTableau<double> rosenbrock_tableau(Scheme);
template RosenbrockTableau<float> rosenbrock_tableau(Scheme);
template RosenbrockTableau<double> rodas4_tableau();
template RosenbrockTableau<float> rodas4_tableau();

}  // namespace covey
