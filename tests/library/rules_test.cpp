#include <gtest/gtest.h>

#include <cmath>

#include "covey/detail/autodiff/dual.hpp"
#include "covey/detail/autodiff/taped.hpp"

namespace covey::test {
namespace {

template <class Function>
Vec<double, 2> taped_gradient(Function function, double a, double b) {
  Vec<double, 2> sums{0, 0};
  const auto on_vec = [&](const auto& x) {
    return Vec<std::remove_cvref_t<decltype(x[0])>, 1>{function(x[0], x[1])};
  };
  EXPECT_LE(pull_back<16>(on_vec, Vec<double, 2>{a, b}, Vec<double, 1>{1}, sums), 16);
  return sums;
}

/// Forward mode against differences, to the second order, and reverse mode against forward mode.
template <class Function>
void check_rules(const char* name, Function function, double a, double b) {
  using D = Dual<double>;
  constexpr double h = 1e-6;
  const auto tangent = [&](double at) { return function(D(at, 1), D(b)).tangent; };
  const D by_b = function(D(a), D(b, 1));
  EXPECT_EQ(by_b.value, function(a, b)) << name;
  EXPECT_NEAR(tangent(a), (function(a + h, b) - function(a - h, b)) / (2 * h), 1e-8) << name;
  EXPECT_NEAR(by_b.tangent, (function(a, b + h) - function(a, b - h)) / (2 * h), 1e-8) << name;
  EXPECT_NEAR(function(Dual<D>(D(a, 1), D(1)), Dual<D>(b)).tangent.tangent,
              (tangent(a + h) - tangent(a - h)) / (2 * h), 1e-7)
      << name;
  const Vec<double, 2> gradient = taped_gradient(function, a, b);
  EXPECT_NEAR(gradient[0], tangent(a), 1e-14) << name;
  EXPECT_NEAR(gradient[1], by_b.tangent, 1e-14) << name;
}

#define COVEY_CHECK_RULES(expression, at) \
  check_rules(#expression, [](const auto& a, const auto& b) { return expression; }, at, 0.8)

TEST(Rules, EveryFunctionHasItsDerivative) {
#define COVEY_CHECK_UNARY(name, steepness) \
  COVEY_CHECK_RULES(covey::name(a* b), std::string_view(#name) == "acosh" ? 2.1 : 0.7);
  COVEY_UNARY_RULES(COVEY_CHECK_UNARY)
#define COVEY_CHECK_BINARY(name, accuracy) COVEY_CHECK_RULES(covey::name(a, b), 0.7);
  COVEY_BINARY_FUNCTIONS(COVEY_CHECK_BINARY)
  COVEY_CHECK_RULES(-a / b - b / a + covey::fma(a, a, b), 0.7);
  COVEY_CHECK_RULES(covey::min(a, b) * covey::max(a * a, b) + covey::abs(a), -0.7);
}

TEST(Rules, ATangentOfZeroMayStillChange) { COVEY_CHECK_RULES(covey::exp(a * a * b), 0.0); }

TEST(Rules, ABranchThatIsNotTakenHasNoSay) {
  const auto guarded = [](const auto& a, const auto& b) {
    return covey::select(a > b, covey::sqrt(a) / a, a * b);
  };
  const Vec<double, 2> gradient = taped_gradient(guarded, 0, 3);
  EXPECT_EQ(gradient[0], 3);
  EXPECT_EQ(gradient[1], 0);
}

TEST(Rules, AreFiniteWhereARootOrAPowerMeetsZero) {
  const auto speed = [](const auto& a, const auto& b) { return covey::sqrt(a * a + b * b) + a; };
  EXPECT_EQ(taped_gradient(speed, 0, 0)[0], 1);
  EXPECT_EQ(speed(Dual<double>(0, 1), Dual<double>(0)).tangent, 1);
  EXPECT_EQ(covey::pow(Dual<double>(0), Dual<double>(2.5, 1)).tangent, 0);
}

}  // namespace
}  // namespace covey::test
