#include "covey/steppers/tableaux.hpp"

#include <algorithm>
#include <vector>

#include "covey/base/error.hpp"
#include "covey/steppers/rk4.hpp"

namespace covey {
namespace {

using Row = std::vector<double>;

template <class Real>
Combination<Real> combination(const Row& weights, double scale = 1) {
  Combination<Real> result;
  result.scale = static_cast<Real>(scale);
  for (int slope = 0; slope < std::ssize(weights); ++slope) {
    if (weights[slope] == 0) continue;
    result.slopes[result.terms] = slope;
    result.weights[result.terms++] = static_cast<Real>(weights[slope]);
  }
  return result;
}

template <class Real>
ExplicitTableau<Real> from_rows(const Row& nodes, const std::vector<Row>& rows, const Row& solution) {
  ExplicitTableau<Real> tableau;
  tableau.stages = static_cast<int>(nodes.size());
  for (int stage = 1; stage < tableau.stages; ++stage) {
    tableau.nodes[stage] = static_cast<Real>(nodes[stage]);
    tableau.rows[stage] = combination<Real>(rows[stage - 1]);
  }
  tableau.solution = combination<Real>(solution);
  return tableau;
}

template <class Real>
void add_dense_weight(ExplicitTableau<Real>& tableau, const Row& polynomial) {
  std::ranges::transform(polynomial, tableau.dense[tableau.dense_slopes++],
                         [](double x) { return static_cast<Real>(x); });
}

/// With the fixed-step kernels' factoring, so that saved times do not change a result's bits.
template <class Real>
ExplicitTableau<Real> rk4() {
  const auto factored = [](const TableauRow<4>& row) {
    return combination<Real>({std::begin(row.weights), std::end(row.weights)}, row.scale);
  };
  ExplicitTableau<Real> tableau;
  tableau.stages = Rk4Tableau::stages;
  for (int stage = 1; stage < tableau.stages; ++stage) {
    tableau.nodes[stage] = static_cast<Real>(Rk4Tableau::nodes[stage]);
    tableau.rows[stage] = factored(Rk4Tableau::rows[stage]);
  }
  tableau.solution = factored(Rk4Tableau::solution);
  for (const Row& weight : {Row{1, -1.5, 2.0 / 3}, {0, 1, -2.0 / 3}, {0, 1, -2.0 / 3}, {0, -0.5, 2.0 / 3}}) {
    add_dense_weight(tableau, weight);
  }
  return tableau;
}

/// Dormand and Prince's pair of orders 5 and 4, with Shampine's interpolant of order 4.
template <class Real>
ExplicitTableau<Real> dopri5() {
  const Row solution{35.0 / 384, 0, 500.0 / 1113, 125.0 / 192, -2187.0 / 6784, 11.0 / 84, 0};
  auto tableau = from_rows<Real>({0, 0.2, 0.3, 0.8, 8.0 / 9, 1},
                                 {{0.2},
                                  {3.0 / 40, 9.0 / 40},
                                  {44.0 / 45, -56.0 / 15, 32.0 / 9},
                                  {19372.0 / 6561, -25360.0 / 2187, 64448.0 / 6561, -212.0 / 729},
                                  {9017.0 / 3168, -355.0 / 33, 46732.0 / 5247, 49.0 / 176, -5103.0 / 18656}},
                                 solution);
  tableau.error = combination<Real>(
      {71.0 / 57600, 0, -71.0 / 16695, 71.0 / 1920, -17253.0 / 339200, 22.0 / 525, -1.0 / 40});
  // Hermite's cubic between the ends, plus a bump of theta^2 (1 - theta)^2.
  const Row bump{-12715105075.0 / 11282082432,  0,
                 87487479700.0 / 32700410799,   -10690763975.0 / 1880347072,
                 701980252875.0 / 199316789632, -1453857185.0 / 822651844,
                 69997945.0 / 29380423};
  for (std::size_t j = 0; j < bump.size(); ++j) {
    const double first = j == 0 ? 1 : 0;
    const double last = j + 1 == bump.size() ? 1 : 0;
    add_dense_weight(tableau, {first, 3 * solution[j] - 2 * first - last + bump[j],
                               first + last - 2 * solution[j] - 2 * bump[j], bump[j]});
  }
  return tableau;
}

/// Fehlberg's pair, advanced with its order 8.
template <class Real>
ExplicitTableau<Real> rkf78() {
  auto tableau = from_rows<Real>(
      {0, 2.0 / 27, 1.0 / 9, 1.0 / 6, 5.0 / 12, 0.5, 5.0 / 6, 1.0 / 6, 2.0 / 3, 1.0 / 3, 1, 0, 1},
      {{2.0 / 27},
       {1.0 / 36, 1.0 / 12},
       {1.0 / 24, 0, 1.0 / 8},
       {5.0 / 12, 0, -25.0 / 16, 25.0 / 16},
       {1.0 / 20, 0, 0, 1.0 / 4, 1.0 / 5},
       {-25.0 / 108, 0, 0, 125.0 / 108, -65.0 / 27, 125.0 / 54},
       {31.0 / 300, 0, 0, 0, 61.0 / 225, -2.0 / 9, 13.0 / 900},
       {2, 0, 0, -53.0 / 6, 704.0 / 45, -107.0 / 9, 67.0 / 90, 3},
       {-91.0 / 108, 0, 0, 23.0 / 108, -976.0 / 135, 311.0 / 54, -19.0 / 60, 17.0 / 6, -1.0 / 12},
       {2383.0 / 4100, 0, 0, -341.0 / 164, 4496.0 / 1025, -301.0 / 82, 2133.0 / 4100, 45.0 / 82, 45.0 / 164,
        18.0 / 41},
       {3.0 / 205, 0, 0, 0, 0, -6.0 / 41, -3.0 / 205, -3.0 / 41, 3.0 / 41, 6.0 / 41},
       {-1777.0 / 4100, 0, 0, -341.0 / 164, 4496.0 / 1025, -289.0 / 82, 2193.0 / 4100, 51.0 / 82, 33.0 / 164,
        12.0 / 41, 0, 1}},
      {0, 0, 0, 0, 0, 34.0 / 105, 9.0 / 35, 9.0 / 35, 9.0 / 280, 9.0 / 280, 0, 41.0 / 840, 41.0 / 840});
  tableau.error = combination<Real>({1, 0, 0, 0, 0, 0, 0, 0, 0, 0, 1, -1, -1}, 41.0 / 840);
  // The sixth difference of the stages, scaled so that y' = cos t ends near its tolerance.
  tableau.quadrature_error = combination<Real>({1, 0, 0, 0, 0, -20, -6, -6, 15, 15, 0, 0, 1}, 5e-5);
  return tableau;
}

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
      return rk4<Real>();
    case Scheme::dopri5:
      return dopri5<Real>();
    case Scheme::rkf78:
      return rkf78<Real>();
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
       {8.083246795921522, -7.981132988064893, -31.52159432874371, 16.31930543123136, -6.058818238834054}}};
  RosenbrockTableau<Real> tableau{};
  tableau.gamma = static_cast<Real>(exact.gamma);
  for (int i = 0; i < exact.stages; ++i) {
    tableau.nodes[i] = static_cast<Real>(exact.nodes[i]);
    tableau.time_weights[i] = static_cast<Real>(exact.time_weights[i]);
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
