#include <cmath>
#include <numeric>
#include <random>

#include "support/trial.hpp"

namespace covey::test {
namespace {

TEST(Round, DealsEverySampleOnce) {
  std::mt19937 random(1);
  for (int trial = 0; trial < 100; ++trial) {
    const int ranks = 1 + static_cast<int>(random() % 9);
    const Batch samples{std::int64_t{1} << 40, static_cast<std::int64_t>(random() % (1U << trial % 18))};
    const Round round = Round::next(samples, ranks, default_batch_size);
    std::int64_t dealt = 0;
    for (int rank = 0; rank < ranks; ++rank) {
      const Batch share = round.share(rank);
      ASSERT_TRUE(samples.contains(share));
      const Batch tail = share.slice(share.size / 3, share.size - share.size / 3);
      ASSERT_TRUE(share.contains(tail));
      for (std::int64_t position = 0; position < share.size; ++position, ++dealt) {
        const std::int64_t index = share.index_at(position);
        ASSERT_EQ(round.owner_of(index), rank);
        ASSERT_EQ(share.position_of(index), position);
        ASSERT_TRUE(index < tail.first || tail.index_at(position - share.size / 3) == index);
      }
    }
    EXPECT_EQ(dealt, samples.size);
  }
}

TEST(Round, BalancesACostThatRisesAThousandfold) {
  for (const int ranks : {2, 7, 64}) {
    const Round round = Round::next({0, 300'000}, ranks, default_batch_size);
    std::vector<double> costs(ranks);
    for (int i = 0; i < 300'000; ++i) costs[round.owner_of(i)] += std::pow(1000, i / 3e5);
    EXPECT_LT(std::ranges::max(costs), 1.02 * std::accumulate(costs.begin(), costs.end(), 0.0) / ranks);
  }
}

TEST(Sharding, SharesAndBatchesAddUpToTheWhole) {
  std::vector<double> dampings(12'000);
  for (int i = 0; i < 12'000; ++i) dampings[i] = i * 1e-5;
  Trial<Oscillator> trial{{1000, 11'000}, oscillators(Linspace{0, 30, 777})};
  trial.values["zeta"] = column(dampings);
  const Summary whole = trial.run().summary;

  const ShardedEnsemble in_batches{trial.batch, trial.values, trial.seed, 3000};
  int batches = 0;
  const Summary of_batches = integrate_sharded(Space(), Ranks(), Oscillator{}, trial.method, in_batches, {},
                                               [&](const Ensemble<double>&) { ++batches; });
  EXPECT_EQ(batches, 4);
  Summary of_shares;
  const Round round = Round::next(trial.batch, 3, default_batch_size);
  for (int rank = 0; rank < 3; ++rank) {
    trial.batch = round.share(rank);
    of_shares += trial.run().summary;
  }
  for (const Summary& sum : {of_batches, of_shares}) {
    EXPECT_EQ(sum.checksum, whole.checksum);
    EXPECT_EQ(sum.states[0].statistics().std, whole.states[0].statistics().std);
    EXPECT_EQ(sum.histograms[1].counts, whole.histograms[1].counts);
  }
}

TEST(Sharding, RefusesAColumnOfAnotherShare) {
  const Round round = Round::next({0, 10}, 2, 5);
  Trial<Oscillator> trial{round.share(1), oscillators(1)};
  trial.values["x"] = Column{column({1, 2, 3, 4, 5}).numbers, round.share(0)};
  EXPECT_THROW(trial.generate(), InputError);
  trial.batch = round.share(0).slice(2, 3);
  EXPECT_EQ(trial.inputs().states[0], (std::vector<double>{3, 4, 5}));
}

TEST(Snapshot, LetsAnyVariantTakeOverToTheSameBits) {
  for (const Values& values : {oscillators(LogUniform{1, 300}), oscillators(Uniform{-2, 2}, "t_end")}) {
    const Trial<Oscillator> trial{{0, 300}, values};
    const auto whole = trial.run();
    const auto paused = trial.generate();
    const RunReport before =
        trial.plan(paused, {{.variant = Variant::reordered}}).run([](const Progress&) { return false; });
    ASSERT_FALSE(before.complete);
    const Snapshot snapshot = paused.snapshot(Space());
    for (const LoopChoice& loop : all_loops()) {
      const auto ensemble = trial.generate();
      ensemble.restore(Space(), snapshot);
      const RunReport after = trial.plan(ensemble, loop).take_over();
      EXPECT_TRUE(after.complete) << loop.name();
      EXPECT_EQ(before.sample_steps + after.sample_steps, whole.report.sample_steps) << loop.name();
      EXPECT_TRUE(same_results(trial.result(ensemble), whole)) << loop.name();
    }
    EXPECT_THROW(paused.slice(0, 7).restore(Space(), snapshot), InputError);
  }
}

}  // namespace
}  // namespace covey::test
