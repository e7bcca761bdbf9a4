#include <cfloat>
#include <cmath>

#include "support/trial.hpp"

namespace covey::test {
namespace {

/// Samples of no steps, so that the results are the draws themselves.
Result<double> draws(const Distribution& x, std::int64_t size = 5000) {
  Trial<Oscillator> trial{{0, size}, oscillators(0)};
  trial.values["x"] = x;
  return trial.run();
}

const std::vector<Distribution> shapes{Normal{0, 1},
                                       Uniform{-3e9, -2e9},
                                       Uniform{1000, 1001},
                                       LogUniform{1e-300, 1e300},
                                       Uniform{-1e-310, 1e-310},
                                       Linspace{-2, 2, 5},
                                       Constant{0},
                                       Constant{DBL_MAX}};

TEST(Histogram, GivesEveryQuantileWithinOnePercent) {
  for (const Distribution& shape : shapes) {
    const auto result = draws(shape);
    std::vector<double> sorted = result.samples.states[0];
    std::ranges::sort(sorted);
    for (int k = 1; k < 5000; k += 37) {
      ASSERT_NEAR(result.summary.quantile(0, (k + 0.5) / 5000), sorted[k], 0.01 * std::abs(sorted[k]));
    }
    EXPECT_EQ(result.summary.quantile(0, 0), sorted.front());
    EXPECT_EQ(result.summary.quantile(0, 1), sorted.back());
  }
}

TEST(Histogram, CountsEachBinExactly) {
  for (const Distribution& shape : shapes) {
    const auto result = draws(shape);
    const Bins bins = result.summary.bins(0, 20);
    ASSERT_EQ(bins.edges.size(), bins.counts.size() + 1);
    EXPECT_LE(bins.counts.size(), 20U);
    std::vector<std::int64_t> expected(bins.counts.size());
    for (const double value : result.samples.states[0]) {
      const auto passes = [&](double edge) { return value < 0 ? value > edge : value >= edge; };
      ++expected[std::count_if(bins.edges.begin() + 1, bins.edges.end() - 1, passes)];
    }
    EXPECT_EQ(bins.counts, expected);
  }
  EXPECT_EQ(draws(Normal{0, 1}).summary.bins(0, 20).counts.size(), 20U);
}

TEST(Histogram, LeavesOutFailedSamples) {
  EXPECT_EQ(draws(column({1, NAN, 3}), 3).summary.bins(0, 1).counts, std::vector<std::int64_t>{2});
  const Summary none = draws(NAN, 3).summary;
  EXPECT_TRUE(std::isnan(none.quantile(0, 0.5)));
  EXPECT_TRUE(none.bins(0, 10).edges.empty());
  EXPECT_THROW(none.quantile(0, 50), InputError);
}

}  // namespace
}  // namespace covey::test
