#include <cmath>
#include <numeric>
#include <set>

#include "support/trial.hpp"

namespace covey::test {
namespace {

std::vector<double> draw(const Distribution& x, Batch batch, std::uint64_t seed = 1) {
  Trial<Oscillator> trial{batch, oscillators(0)};
  trial.values["x"] = x;
  trial.seed = seed;
  return trial.inputs().states[0];
}

/// The largest gap between the numbers' distribution and `cdf`, times the root of their count.
template <class Cdf>
double kolmogorov(std::vector<double> numbers, Cdf cdf) {
  std::ranges::sort(numbers);
  const auto count = static_cast<double>(numbers.size());
  double gap = 0;
  double below = 0;
  for (const double number : numbers) gap = std::max(gap, std::abs(cdf(number) - ++below / count));
  return gap * std::sqrt(count);
}

TEST(Sampling, FollowsEachDistribution) {
  constexpr double one_in_a_thousand = 1.95;
  const Batch batch{0, 100'000};
  EXPECT_LT(kolmogorov(draw(Uniform{-1, 3}, batch), [](double x) { return (x + 1) / 4; }), one_in_a_thousand);
  EXPECT_LT(kolmogorov(draw(LogUniform{1, 100}, batch), [](double x) { return std::log10(x) / 2; }),
            one_in_a_thousand);
  EXPECT_LT(
      kolmogorov(draw(Normal{5, 2}, batch), [](double x) { return std::erfc((5 - x) / std::sqrt(8)) / 2; }),
      one_in_a_thousand);
}

TEST(Sampling, DependsOnSeedIndexAndNameAlone) {
  const Uniform range{-1, 1};
  const auto whole = draw(range, {0, 5000});
  EXPECT_EQ(draw(range, {1234, 100}), std::vector(whole.begin() + 1234, whole.begin() + 1334));
  EXPECT_NE(draw(range, {0, 5000}, 2), whole);

  const Values lorenz{{"x", range}, {"y", range}, {"z", 0},    {"sigma", 0},
                      {"rho", 0},   {"beta", 0},  {"t_end", 0}};
  const auto states = Trial<Lorenz>{{0, 5000}, lorenz}.inputs().states;
  EXPECT_EQ(states[0], whole);
  const double correlation =
      3 * std::inner_product(whole.begin(), whole.end(), states[1].begin(), 0.0) / 5000;
  EXPECT_LT(std::abs(correlation), 0.05);
}

TEST(Sampling, KeepsItsStreamsBetweenVersions) {
  // From a separate implementation of Philox2x64-10: stored decks must keep their samples.
  EXPECT_EQ(draw(Uniform{0, 1}, {0, 2}), (std::vector{0.17803580263416308, 0.4522354648415552}));
  EXPECT_EQ(draw(Uniform{0, 1}, {std::int64_t{1} << 32, 2}),
            (std::vector{0.2423429879095058, 0.029676513974466245}));
}

TEST(Sampling, MovesLinspacesTogetherAndCrossesGrids) {
  const Values values{{"x", Linspace{0, 1, 5}},
                      {"v", Linspace{8, 0, 5}},
                      {"omega", Grid{1, 2, 2}},
                      {"zeta", Grid{0, 0.5, 3}},
                      {"steps", 0}};
  const auto samples = Trial<Oscillator>{{0, 7}, values}.inputs();
  EXPECT_EQ(samples.states[0], (std::vector<double>{0, 0.25, 0.5, 0.75, 1, 0, 0.25}));
  EXPECT_EQ(samples.states[1], (std::vector<double>{8, 6, 4, 2, 0, 8, 6}));
  EXPECT_EQ(samples.parameters[0], (std::vector<double>{1, 1, 1, 2, 2, 2, 1}));
  EXPECT_EQ(samples.parameters[1], (std::vector<double>{0, 0.25, 0.5, 0, 0.25, 0.5, 0}));
  EXPECT_EQ((Trial<Oscillator>{{3, 1}, values}.inputs().parameters[0][0]), 2);
}

TEST(Sampling, RoundsStepsUpButNotForRoundingErrors) {
  const auto steps = [](const Distribution& distribution, int count) {
    return Trial<Oscillator>{{0, count}, oscillators(distribution)}.inputs().requested_steps;
  };
  EXPECT_EQ(steps(column({0, 0.1, 1, 2.5, 1e18}), 5), (std::vector{0, 1, 1, 3, Timeline::endless}));
  const auto spread = steps(LogUniform{1, 100}, 100'000);
  EXPECT_EQ(std::ranges::max(spread), 100);
  EXPECT_NEAR(std::accumulate(spread.begin(), spread.end(), 0.0) / 100'000, 22, 0.3);
  const auto thirds = steps(Linspace{0, 100, 301}, 301);
  for (int i = 0; i < 301; ++i) ASSERT_EQ(thirds[i], (i + 2) / 3) << i;
}

Summary summary_of(const Distribution& x, std::int64_t count) {
  Trial<Oscillator> trial{{0, count}, oscillators(0)};
  trial.values["x"] = x;
  return trial.run().summary;
}

Statistics statistics_of(const std::vector<double>& numbers) {
  return summary_of(column(numbers), std::ssize(numbers)).states[0].statistics();
}

TEST(Statistics, AreExactWhereFloatingPointSumsAreNot) {
  EXPECT_EQ(statistics_of({1e300, 1, -1e300, -3}).mean, -0.5);
  EXPECT_EQ(statistics_of({1e15 + 1, 1e15 + 2, 1e15 + 3}).std, 1);
  EXPECT_EQ(statistics_of({-1.5e308, -1.5e308}).mean, -1.5e308);
  EXPECT_EQ(statistics_of({-1e308, 0, 1e308}).std, 1e308);
  EXPECT_EQ(statistics_of({0x1p-1074, 0x3p-1074}).mean, 0x2p-1074);
  const Statistics tenths = summary_of(0.1, 30'000).states[0].statistics();
  EXPECT_EQ(tenths.mean, 0.1);
  EXPECT_EQ(tenths.std, 0);
}

TEST(Statistics, OrderZerosAndSayWhenThereIsNothing) {
  EXPECT_TRUE(std::signbit(statistics_of({0.0, -0.0}).min));
  EXPECT_FALSE(std::signbit(statistics_of({-0.0, 0.0}).max));
  EXPECT_EQ(statistics_of({-2, 5, -7}).min, -7);
  EXPECT_EQ(statistics_of({-2, -5}).max, -2);
  EXPECT_EQ(statistics_of({4}).std, 0);
  EXPECT_TRUE(std::isnan(statistics_of({NAN}).mean));
}

TEST(Statistics, DoNotStallOrWrapOverManySamples) {
  Summary summary =
      Trial<Oscillator, float>{{0, 1000}, {{"x", 1}, {"v", 0}, {"omega", 0}, {"zeta", 0}, {"steps", 3}}}
          .run()
          .summary;
  for (int doubling = 0; doubling < 30; ++doubling) summary += Summary(summary);
  const Statistics x = summary.states[0].statistics();
  EXPECT_EQ(x.count, std::int64_t{1000} << 30);
  EXPECT_EQ(x.mean, 1);
  EXPECT_EQ(x.std, 0);
  EXPECT_EQ(summary.sample_steps, 3 * x.count);
}

TEST(Checksum, SeesTheLastBitAndTheOrder) {
  const std::set checksums{summary_of(column({1, 2}), 2).checksum, summary_of(column({2, 1}), 2).checksum,
                           summary_of(column({1, std::nextafter(2.0, 3.0)}), 2).checksum};
  EXPECT_EQ(checksums.size(), 3);
}

}  // namespace
}  // namespace covey::test
