// The tableaux against the order conditions, and the steppers' orders as measured.

#include <gtest/gtest.h>

#include <cmath>
#include <numeric>
#include <valarray>

#include "covey/detail/methods/model_on_rows.hpp"
#include "covey/detail/methods/rosenbrock_stepper.hpp"
#include "covey/detail/methods/step_control.hpp"
#include "covey/detail/methods/step_path.hpp"
#include "covey/detail/methods/system.hpp"

namespace covey::test {
namespace {

using Vector = std::valarray<double>;
using Matrix = std::vector<Vector>;

Vector operator*(const Matrix& matrix, const Vector& x) {
  Vector y(x.size());
  for (std::size_t i = 0; i < matrix.size(); ++i) y[i] = (matrix[i] * x).sum();
  return y;
}

/// A rooted tree, with its weight at each stage.
struct Tree {
  int order;
  double density;
  Vector weight;
  Vector product;  ///< of its branches, as it counts once it has more than one
};

/// Every tree up to an order, most of them several times. A Rosenbrock method has a matrix of its own for a
/// lone branch.
std::vector<Tree> trees(int most, const Matrix& branch, const Matrix& lone_branch) {
  const Vector ones(1.0, branch.size());
  std::vector<Tree> all{{1, 1, ones, ones}};
  for (int order = 2; order <= most; ++order) {
    const std::vector<Tree> smaller = all;
    for (const Tree& trunk : smaller) {
      for (const Tree& graft : smaller) {
        if (trunk.order + graft.order != order) continue;
        const Vector product = trunk.product * (branch * graft.weight);
        all.push_back({order, trunk.density / trunk.order * order * graft.density,
                       trunk.order == 1 ? lone_branch * graft.weight : product, product});
      }
    }
  }
  return all;
}

/// The highest order whose conditions the weights meet at a share theta of the step.
int order_of(const Vector& weights, const std::vector<Tree>& all, double theta = 1) {
  for (const Tree& tree : all) {
    if (std::abs((weights * tree.weight).sum() - std::pow(theta, tree.order) / tree.density) > 1e-12)
      return tree.order - 1;
  }
  return all.back().order;
}

Vector spread(const Combination<double>& row, std::size_t size) {
  Vector weights(size);
  for (int j = 0; j < row.terms; ++j) weights[row.stages[j]] = row.weights[j] * row.scale;
  return weights;
}

struct Orders {
  Scheme scheme;
  int solution, embedded, interpolant;
};
constexpr Orders rk4{Scheme::rk4, 4, 0, 3};
constexpr Orders dopri5{Scheme::dopri5, 5, 4, 4};
constexpr Orders rkf78{Scheme::rkf78, 8, 7, 7};
constexpr Orders rodas4{Scheme::rodas4, 4, 3, 3};
constexpr Orders tsit5{Scheme::tsit5, 5, 4, 4};
constexpr Orders dop853{Scheme::dop853, 8, 5, 7};
constexpr Orders rodas5p{Scheme::rodas5p, 5, 4, 4};

TEST(Tableaux, OfExplicitMethodsMeetTheirOrderConditionsAndNoMore) {
  for (const Orders& orders : {rk4, dopri5, tsit5, rkf78, dop853}) {
    SCOPED_TRACE(name_of(orders.scheme));
    const auto tableau = explicit_tableau<double>(orders.scheme);
    const std::size_t size = tableau.stages + 1 + tableau.dense_stages;
    Matrix a;
    for (int stage = 0; stage < tableau.stages; ++stage) {
      a.push_back(spread(tableau.rows[stage], size));
      EXPECT_NEAR(a.back().sum(), tableau.nodes[stage], 1e-14);
    }
    const Vector solution = a.emplace_back(spread(tableau.solution, size));
    while (a.size() < size) a.push_back(spread(tableau.rows[a.size()], size));
    const std::vector<Tree> all = trees(orders.solution + 1, a, a);
    EXPECT_EQ(order_of(solution, all), orders.solution);
    if (tableau.error.terms > 0) {
      EXPECT_EQ(order_of(solution - spread(tableau.error, size), all), orders.embedded);
    }
    if (tableau.coarse_error.terms > 0) {
      EXPECT_EQ(order_of(solution - spread(tableau.coarse_error, size), all), 3);
    }
    const auto stage = [&](int number) { return spread({1, {number}, {1}}, size); };
    const Vector lead = stage(0) - solution;
    Matrix rows{solution, lead, solution - stage(tableau.end_stage) - lead};
    for (int row = cubic_rows; row < tableau.dense_rows; ++row)
      rows.push_back(spread(tableau.beyond_cubic[row - cubic_rows], size));
    for (const double theta : {0.3, 0.8}) {
      Vector weights(size);
      for (int row = tableau.dense_rows - 1; row >= 0; --row)
        weights = (row % 2 == 0 ? theta : 1 - theta) * (weights + rows[row]);
      EXPECT_EQ(order_of(weights, all, theta), orders.interpolant);
    }
  }
}

void expect_rosenbrock_orders(const Orders& orders) {
  SCOPED_TRACE(name_of(orders.scheme));
  const auto tableau = rosenbrock_tableau<double>(orders.scheme);
  const int stages = tableau.stage_count;
  // Back to the classical form, in which gamma = (1 / diagonal - c)^-1 and alpha = a gamma.
  Matrix gamma(stages, Vector(stages));
  Matrix alpha = gamma;
  Matrix beta = gamma;
  for (int i = 0; i < stages; ++i) {
    gamma[i][i] = tableau.gamma;
    for (int j = 0; j < i; ++j) {
      gamma[i] += tableau.gamma * tableau.c[i][j] * gamma[j];
      alpha[i] += tableau.a[i][j] * gamma[j];
    }
    beta[i] = alpha[i] + gamma[i];
    EXPECT_NEAR(alpha[i].sum(), tableau.nodes[i], 1e-13);
    EXPECT_NEAR(gamma[i].sum(), tableau.time_weights[i], 1e-13);
  }
  const std::vector<Tree> all = trees(orders.solution + 1, alpha, beta);
  EXPECT_EQ(order_of(beta.back(), all), orders.solution);
  EXPECT_EQ(order_of(alpha.back(), all), orders.embedded);
}

TEST(Tableaux, OfRosenbrockMethodsMeetTheirOrderConditionsAndNoMore) {
  for (const Orders& orders : {rodas4, rodas5p}) expect_rosenbrock_orders(orders);
}

/// Nonlinear, coupled and dependent on time. Its solution is (exp(sin t^2), exp(cos t^2)).
struct Fehlberg {
  static constexpr auto states = names("y", "z");
  static constexpr auto parameters = names();

  template <class T>
  KOKKOS_FUNCTION static Vec<T, 2> derivative(T t, const Vec<T, 2>& y, const Vec<T, 0>& /*p*/) {
    return {T(2) * t * y[0] * covey::log(y[1]), T(-2) * t * y[1] * covey::log(y[0])};
  }

  static std::array<double, 2> at(double t) { return {std::exp(std::sin(t * t)), std::exp(std::cos(t * t))}; }
};

/// The same, with the time as a state.
struct Clocked {
  static constexpr auto states = names("y", "z", "clock");
  static constexpr auto parameters = names();

  template <class T>
  KOKKOS_FUNCTION static Vec<T, 3> derivative(const Vec<T, 3>& y, const Vec<T, 0>& p) {
    const Vec<T, 2> slope = Fehlberg::derivative(y[2], Vec<T, 2>{y[0], y[1]}, p);
    return {slope[0], slope[1], T(1)};
  }

  static std::array<double, 3> at(double t) { return {Fehlberg::at(t)[0], Fehlberg::at(t)[1], t}; }
};

/// The error of one step, its estimate, and the error of the interpolant.
template <template <class> class Stepper, class M, class Tableau>
Vector local_errors(const Tableau& tableau, double t, double h) {
  const ThreadSystem<CodeOf<M>, double> system{};
  Arena<double> unused;
  Stepper<ThreadSystem<CodeOf<M>, double>> stepper(system, tableau, unused);
  const auto start = M::at(t);
  const Step<double> step{{t, h, start.data(), nullptr}, t, 0, h, t + h, 2};
  StepPath path(system, stepper, unused);
  const auto error_of = [&](const double* y, double end) {
    return std::hypot(y[0] - M::at(end)[0], y[1] - M::at(end)[1]);
  };
  call<Function::derivative>(system, t, start.data(), nullptr, stepper.start_derivative());
  path.take(step);
  auto scratch = start;
  const double* errors = stepper.error(step.from, scratch.data());
  return {error_of(path.end, t + h), std::hypot(errors[0], errors[1]),
          error_of(path.at(step, 0.8), t + 0.8 * h)};
}

/// Over many starts, since at any one the leading term of an error may vanish.
template <class M>
Vector measured_orders(Scheme scheme) {
  // Near rounding, rkf78 would add its second estimate, whose order is lower.
  auto tableau = explicit_tableau<double>(needs_jacobian(scheme) ? Scheme::rk4 : scheme);
  tableau.quadrature_error = {};
  const auto errors = [&](double h) {
    Vector sum(3);
    for (int start = 0; start < 20; ++start) {
      const double t = 1 + 0.1 * start - h / 2;
      sum += needs_jacobian(scheme)
                 ? local_errors<RosenbrockStepper, M>(rosenbrock_tableau<double>(scheme), t, h)
                 : local_errors<ExplicitStepper, M>(tableau, t, h);
    }
    return sum;
  };
  const double h = error_power(scheme) == 8 ? 0.045 : 0.005;
  return std::log(errors(h) / errors(h / 2)) / std::log(2.0) - 1.0;
}

TEST(Steppers, HaveTheirOrdersInTheStepTheEstimateAndTheInterpolant) {
  for (const Orders& orders : {rk4, dopri5, tsit5, rkf78, dop853, rodas4, rodas5p}) {
    SCOPED_TRACE(name_of(orders.scheme));
    for (const Vector& measured :
         {measured_orders<Fehlberg>(orders.scheme), measured_orders<Clocked>(orders.scheme)}) {
      EXPECT_NEAR(measured[0], orders.solution, 0.45);
      EXPECT_NEAR(measured[2], orders.interpolant + 0.15, 0.45);
    }
    if (orders.embedded == 0) continue;
    EXPECT_NEAR(measured_orders<Clocked>(orders.scheme)[1], orders.embedded, 0.45);
  }
}

TEST(StepControl, HasAPowerWithinOnePercent) {
  for (const float exponent : {-0.125F, -0.1F, -0.0625F, 0.25F}) {
    for (int k = -690; k <= 690; ++k) {
      const float x = std::exp(0.1F * static_cast<float>(k));
      ASSERT_NEAR(rough_power(x, exponent) / std::pow(x, exponent), 1, 0.01) << x;
    }
  }
}

TEST(Lu, PivotsPastAZeroOnTheDiagonal) {
  std::array<double, 9> matrix{0, 2, 1, 1e-20, 1, 3, 4, 1, 1};
  std::array<double, 3> pivots{};
  std::array<double, 3> x{7, 11, 9};
  lu::factor(3, matrix.data(), pivots.data());
  lu::solve(3, matrix.data(), pivots.data(), x.data());
  for (int k = 0; k < 3; ++k) EXPECT_NEAR(x[k], k + 1, 1e-14);
}

TEST(Dual, DifferentiatesEveryFunction) {
  const auto all = [](const auto& x) {
    using T = std::remove_cvref_t<decltype(x)>;
    T sum = covey::sin(x) * covey::cos(x) + covey::tan(x) / covey::tanh(x) - covey::exp(-x) * covey::log(x);
    sum += covey::pow(x, 2 * x) + covey::sqrt(x) * covey::abs(1 - 3 * x) + covey::fma(x, x, x);
    const T small = x / 2;
    sum += covey::asin(small) - 2 * covey::acos(small) + covey::atan(x) + covey::atan2(x, 1 - x * x);
    sum += covey::sinh(x) - 2 * covey::cosh(x) + covey::asinh(x) + covey::acosh(1 + x) + covey::atanh(small);
    sum += covey::expm1(x) + covey::log1p(x) + covey::log2(x) + covey::log10(x) + covey::erf(x);
    sum += covey::cbrt(x) + covey::hypot(x, x * x) + x * covey::floor(x) + x * covey::ceil(x);
    return sum + covey::min(x, x * x) - 3 * covey::max(x, T(0.5)) + covey::select(x < T(0.5), x / 7, T(1));
  };
  for (const double x : {0.2, 0.7, 1.3}) {
    const Dual<double> result = all(Dual<double>(x, 1));
    EXPECT_EQ(result.value, all(x));
    EXPECT_NEAR(result.tangent, (all(x + 1e-6) - all(x - 1e-6)) / 2e-6, 1e-7);
  }
  EXPECT_EQ(covey::sqrt(Dual<double>(0)).tangent, 0);
}

}  // namespace
}  // namespace covey::test
