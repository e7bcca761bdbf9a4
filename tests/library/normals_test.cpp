// The generator of the noise, against Random123 and the standard library's functions.

#include "covey/detail/methods/normals.hpp"

#include <gtest/gtest.h>

#include <cmath>
#include <numbers>
#include <random>

#include "covey/detail/methods/solver.hpp"
#include "covey/detail/sampling/variate.hpp"

namespace covey::test {
namespace {

TEST(Normals, AreTheBoxMullerTransformOfPhilox) {
  EXPECT_GE(Solver().noise_rounds, 8) << "Random123 is in doubt of fewer";
  std::mt19937 random(1);  // NOLINT(cert-msc32-c,cert-msc51-cpp): seeded on purpose
  const auto word = [&] { return static_cast<std::uint32_t>(random()); };
  for (int trial = 0; trial < 2000; ++trial) {
    const int rounds = trial % 2 == 0 ? Solver().noise_rounds : 7;
    const philox4x32_ctr_t counter{{word(), word(), word(), word()}};
    const philox4x32_key_t key{{word(), word()}};
    const philox4x32_ctr_t bits = philox4x32_R(rounds, counter, key);
    double drawn[4];
    normals::draw_blocks({{{counter.v[0]}, {counter.v[1]}, {counter.v[2]}, {counter.v[3]}}},
                         {std::uint64_t{key.v[1]} << 32U | key.v[0], rounds}, 1, drawn);
    for (const int k : {0, 2}) {
      const auto share = static_cast<float>(bits.v[k] >> 1U | 1U) * 0x1p-31F;
      const double radius = std::sqrt(-2 * std::log(double{share}));
      const double angle = static_cast<std::int32_t>(bits.v[k + 1]) * 0x1p-32 * std::numbers::pi;
      ASSERT_NEAR(drawn[k], radius * std::sin(angle), 2e-6);
      ASSERT_NEAR(drawn[k + 1], radius * std::cos(angle) * (bits.v[k + 1] % 2 == 0 ? 1 : -1), 2e-6);
    }
  }
}

TEST(Normals, AreFiniteAtBothEndsOfTheirWords) {
  float pair[2];
  normals::box_muller<normals::LoneWords>(0, 0, pair);
  EXPECT_NEAR(pair[1], std::sqrt(62 * std::numbers::ln2), 1e-5);
  normals::box_muller<normals::LoneWords>(UINT32_MAX, UINT32_MAX, pair);
  EXPECT_EQ(pair[1], 0);
}

}  // namespace
}  // namespace covey::test
