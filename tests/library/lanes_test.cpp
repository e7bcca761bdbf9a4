#include <gtest/gtest.h>

#include <cmath>

#include "covey/detail/simd/rows.hpp"

#ifdef COVEY_ON_CPU

namespace covey {
namespace {

/// Checks that `function` gives each lane of a pack the bits that it gives a lone number.
template <class Real, class Function>
void expect_lanes_match(const char* name, Function function) {
  const std::vector<Real> numbers{0, -0.0F, 1, -1, 0.1F, -7.5F, 3e20F, INFINITY, -INFINITY, NAN, 2};
  constexpr int lanes = Pack<Real>::lanes;
  for (std::size_t shift = 0; shift < numbers.size() * numbers.size(); ++shift) {
    Real a[lanes];
    Real b[lanes];
    Real packed[lanes];
    for (int lane = 0; lane < lanes; ++lane) {
      a[lane] = numbers[(lane + shift) % numbers.size()];
      b[lane] = numbers[(lane + shift / numbers.size()) % numbers.size()];
    }
    function(Pack<Real>::load(a), Pack<Real>::load(b)).store(packed);
    for (int lane = 0; lane < lanes; ++lane) {
      const Real alone = function(a[lane], b[lane]);
      const bool same = packed[lane] == alone && std::signbit(packed[lane]) == std::signbit(alone);
      ASSERT_TRUE(same || (std::isnan(alone) && std::isnan(packed[lane])))
          << name << " of " << a[lane] << " and " << b[lane] << ": " << packed[lane] << " against " << alone;
    }
  }
}

#define EXPECT_LANES_MATCH(expression)       \
  expect_lanes_match<TypeParam>(#expression, \
                                []<class T>(T a, [[maybe_unused]] T b) -> T { return expression; })

template <class Real>
class Lanes : public testing::Test {};
using Precisions = testing::Types<double, float>;
TYPED_TEST_SUITE(Lanes, Precisions, );

TYPED_TEST(Lanes, GiveTheBitsOfALoneNumber) {
  EXPECT_LANES_MATCH(a * b + a / b - 2 * b);
  EXPECT_LANES_MATCH(-a);
  EXPECT_LANES_MATCH(covey::fma(a, b, T(0.3)));
  EXPECT_LANES_MATCH(covey::abs(a));
  EXPECT_LANES_MATCH(covey::sqrt(a));
  EXPECT_LANES_MATCH(covey::min(a, b));
  EXPECT_LANES_MATCH(covey::max(a, b));
  EXPECT_LANES_MATCH(covey::select(a < b, T(1), T(2)));
  EXPECT_LANES_MATCH(covey::select(a <= b, T(1), T(2)));
  EXPECT_LANES_MATCH(covey::select(a > b, T(1), T(2)));
  EXPECT_LANES_MATCH(covey::select(a >= b, T(1), T(2)));
  EXPECT_LANES_MATCH(covey::select(a == b, T(1), T(2)));
  EXPECT_LANES_MATCH(covey::select(a != b, T(1), T(2)));
  EXPECT_LANES_MATCH(covey::select(!(a >= b) || (a == b && a > T(0)), a, b));
  EXPECT_LANES_MATCH(covey::floor(a));
  EXPECT_LANES_MATCH(covey::ceil(a));
}

#ifdef __SANITIZE_ADDRESS__
TEST(Arena, LetsTheSanitizerSeeRowsOverrunTheNext) {
  std::vector<double> memory(64);
  Arena<double> arena{memory.data()};
  const Rows<double, -1> first(arena, 3);
  const Rows<double, -1> second(arena, 3);
  volatile double* rows = first;
  rows[2] = second[0];
  EXPECT_DEATH(rows[3] = 1, "use-after-poison");
}
#endif

TYPED_TEST(Lanes, OfElementaryFunctionsAreRightUpToTheLargestNumbers) {
  using Real = TypeParam;
  constexpr Real largest = std::numeric_limits<Real>::max();
  const auto expect_close = [](Real found, Real right) {
    EXPECT_NEAR(found / right, 1, 4 * std::numeric_limits<Real>::epsilon()) << right;
  };
  for (const Real x : {Real(2e19), 2 * std::sqrt(largest), largest}) {
    expect_close(covey::asinh(-x), std::asinh(-x));
    expect_close(covey::acosh(x), std::acosh(x));
    expect_close(covey::log1p(x), std::log1p(x));
    expect_close(covey::atan2(x, -x), std::atan2(x, -x));
    EXPECT_TRUE(std::isnan(covey::acosh(-x)));
  }
  const Real last = std::log(largest) + Real(0.69);
  expect_close(covey::sinh(-last), std::sinh(-last));
  expect_close(covey::cosh(-last), std::cosh(-last));
}

// The huge numbers among the lanes send a function down its slow path, which must not show in their
// neighbours.
TYPED_TEST(Lanes, OfElementaryFunctionsIgnoreTheirNeighbours) {
#define EXPECT_UNARY_MATCH(name, accuracy) EXPECT_LANES_MATCH(covey::name(a* b / T(7)));
#define EXPECT_BINARY_MATCH(name, accuracy) EXPECT_LANES_MATCH(covey::name(a, b));
  COVEY_UNARY_FUNCTIONS(EXPECT_UNARY_MATCH)
  COVEY_BINARY_FUNCTIONS(EXPECT_BINARY_MATCH)
}

}  // namespace
}  // namespace covey

#else

TEST(Lanes, AreOfACpu) { GTEST_SKIP() << "a GPU build has no packs"; }

#endif
