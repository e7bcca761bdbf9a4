// The balancer and its rules for lending, on simulated ranks whose samples only use up simulated time.

#include <gmock/gmock.h>

#include <iostream>
#include <numeric>
#include <set>

#include "covey/detail/cluster/balancer.hpp"
#include "covey/detail/cluster/lending.hpp"
#include "support/simulated_ranks.hpp"

namespace covey::test {
namespace {

constexpr double seconds_a_step = 1e-3;

struct Sample {
  std::int32_t owner, home, steps, taken;

  bool runs() const { return taken < steps; }
};

class SimulatedWorkload final : public Workload {
 public:
  SimulatedWorkload(SimulatedRanks& ranks, int samples, int steps, int slowness)
      : ranks_(ranks), slowness_(slowness) {
    for (int home = 0; home < samples; ++home) own.push_back({ranks.rank(), home, steps, 0});
  }

  std::vector<Sample> own;
  std::int64_t steps_taken = 0;
  double time_of_last_work = 0;

  bool advance(const Look& look) override {
    std::vector<Sample>& batch = present();
    std::int64_t running = std::ranges::count_if(batch, &Sample::runs);
    for (auto next = batch.begin(); running > 0;) {
      int steps = 0;
      int ended = 0;
      for (; ended < running && steps * seconds_a_step * slowness_ < seconds_between_messages; ++steps) {
        next = std::ranges::find_if(next, batch.end(), &Sample::runs);
        ended += ++next->taken == next->steps ? 1 : 0;
      }
      const double seconds = steps * seconds_a_step * slowness_;
      ranks_.spend(seconds);
      steps_taken += steps;
      time_of_last_work = ranks_.now();
      running -= ended;
      if (!look(useful_ranks({seconds, ended, running}, 1, sizeof(Sample)))) break;
    }
    return running == 0;
  }

  std::vector<std::string> lend(int count) override {
    std::vector<Sample>& batch = present();
    std::vector<std::int32_t> running;
    for (int position = 0; position < std::ssize(batch); ++position) {
      if (batch[position].runs()) running.push_back(position);
    }
    std::vector<std::string> parcels;
    for (const auto& positions : deal_parcels(running, count, INT32_MAX)) {
      std::string& parcel = parcels.emplace_back();
      for (const std::int32_t position : positions) {
        parcel += bytes::of(&batch[position]);
        batch[position] = lent;
      }
    }
    return parcels;
  }

  void borrow(std::string_view parcel) override {
    while (!parcel.empty()) borrowed_.push_back(bytes::take<Sample>(parcel));
  }

  std::string hand_back() override {
    std::string parcel;
    for (const Sample& sample : std::exchange(borrowed_, {})) {
      if (sample.owner != lent.owner) parcel += bytes::of(&sample);
    }
    return parcel;
  }

  void take_back(std::string_view parcel) override {
    while (!parcel.empty()) {
      const auto sample = bytes::take<Sample>(parcel);
      ASSERT_EQ(sample.owner, ranks_.rank());
      ASSERT_EQ(std::exchange(own.at(sample.home), sample).owner, lent.owner);
    }
    time_of_last_work = ranks_.now();
  }

 private:
  static constexpr Sample lent{-1, 0, 0, 0};

  std::vector<Sample>& present() { return borrowed_.empty() ? own : borrowed_; }

  SimulatedRanks& ranks_;
  int slowness_;
  std::vector<Sample> borrowed_;
};

struct Share {
  int samples;
  int steps;  ///< of each sample
  int slowness = 1;
};

struct Result {
  double over_perfect;
  int most_messages;
  int halts;
};

/// Checks that each sample is at home after every halt, and that each of its steps is taken once.
Result simulate_balance(int size, const std::function<Share(int rank)>& share_of,
                        double halt_every = HUGE_VAL) {
  const auto simulated = std::make_shared<SimulatedRanks>(size);
  const Ranks ranks(simulated);
  std::int64_t steps_wanted = 0;
  std::int64_t steps_taken = 0;
  double speed = 0;
  double end = 0;
  int halts = 0;
  simulated->run([&] {
    const Share share = share_of(ranks.rank());
    steps_wanted += std::int64_t{share.samples} * share.steps;
    speed += 1 / (seconds_a_step * share.slowness);
    SimulatedWorkload workload(*simulated, share.samples, share.steps, share.slowness);
    for (bool is_finished = false; !is_finished;) {
      const double halt_at = ranks.rank() == size - 1 ? simulated->now() + halt_every : HUGE_VAL;
      is_finished = advance_together(ranks, workload, [&] { return simulated->now() > halt_at; });
      halts += ranks.is_root() && !is_finished ? 1 : 0;
      EXPECT_EQ(std::ranges::count(workload.own, ranks.rank(), &Sample::owner), share.samples);
      EXPECT_FALSE(simulated->poll_posted());
    }
    EXPECT_TRUE(std::ranges::none_of(workload.own, &Sample::runs));
    steps_taken += workload.steps_taken;
    end = std::max(end, workload.time_of_last_work);
  });
  EXPECT_EQ(steps_taken, steps_wanted);
  const double perfect = static_cast<double>(steps_wanted) / speed;
  std::cout << size << " ranks: " << end / perfect << " times the " << perfect
            << " s of perfect balance; no rank receives over " << simulated->most_posts_received
            << " messages\n";
  return {end / perfect, simulated->most_posts_received, halts};
}

/// One rank has half of all the work.
Result with_a_hot_rank(int size, double halt_every = HUGE_VAL) {
  const auto share_of = [&](int rank) { return rank == size / 3 ? Share{50 * size, 20} : Share{50, 20}; };
  return simulate_balance(size, share_of, halt_every);
}

/// Half of the ranks, all next to each other, are a quarter as fast.
Result with_slow_ranks(int size, double halt_every = HUGE_VAL) {
  return simulate_balance(
      size, [&](int rank) { return Share{125, 10, rank < size / 2 ? 4 : 1}; }, halt_every);
}

TEST(Balance, IsNearlyPerfect) {
  for (const int size : {2, 4, 7, 100}) {
    EXPECT_LT(with_a_hot_rank(size).over_perfect, 1.2);
    EXPECT_LT(with_slow_ranks(size).over_perfect, 1.2);
  }
}

TEST(Balance, HasNoBottleneckAtTenThousandRanks) {
  for (const auto scenario : {with_a_hot_rank, with_slow_ranks}) {
    const Result few = scenario(1000, HUGE_VAL);
    const Result many = scenario(10'000, HUGE_VAL);
    EXPECT_LT(many.over_perfect, 1.2);
    // A rank that served all the others would receive ten times as many.
    EXPECT_LT(many.most_messages, 3 * few.most_messages);
  }
}

TEST(Balance, CostsEqualRanksNothing) {
  EXPECT_LT(simulate_balance(100, [](int /*rank*/) { return Share{100, 10}; }).over_perfect, 1.001);
}

TEST(Balance, BringsEverySampleHomeForAHalt) {
  for (const double halt_every : {0.0, 0.013, 0.05, 0.3}) {
    EXPECT_GT(with_a_hot_rank(23, halt_every).halts, 3);
    EXPECT_GT(with_slow_ranks(6, halt_every).halts, 3);
  }
}

TEST(Balance, FeedsRanksThatHaveNoSamples) {
  EXPECT_LT(simulate_balance(5, [](int rank) { return Share{rank == 0 ? 500 : 0, 20}; }).over_perfect, 1.2);
}

TEST(Lending, KeepsSamplesThatEndSoonerThanTheyCouldMove) {
  EXPECT_EQ(useful_ranks({.seconds = 0.01, .ended = 1'000'000, .running = 100'000'000}, 8, 41), 1);
  EXPECT_EQ(useful_ranks({.seconds = 0.01, .ended = 1000, .running = 1500}, 8, 41), 1);
  EXPECT_EQ(useful_ranks({.seconds = 0.01, .ended = 1000, .running = 5500}, 8, 41), 5);
  EXPECT_EQ(useful_ranks({.seconds = 0.01, .ended = 0, .running = 8}, 8, 41), 1);
  EXPECT_EQ(useful_ranks({.seconds = 0.01, .ended = 0, .running = 17}, 8, 41), 3);
}

TEST(Lending, DealsEachSampleAtMostOnce) {
  for (const int total : {0, 1, 2, 5, 1000, 100'003}) {
    std::vector<std::int32_t> running(total);
    std::iota(running.begin(), running.end(), 0);
    for (const int count : {1, 3, 27}) {
      std::set<std::int32_t> dealt;
      const auto parcels = deal_parcels(running, count, 30'000);
      EXPECT_EQ(std::ssize(parcels), std::clamp(total - 1, 0, count));
      for (const auto& parcel : parcels) dealt.insert(parcel.begin(), parcel.end());
      for (const auto& parcel : parcels) {
        EXPECT_EQ(parcel.size() * parcels.size(), dealt.size());
        EXPECT_THAT(parcel.size(), testing::AllOf(testing::Gt(0U), testing::Le(total - dealt.size())));
      }
      EXPECT_LE(dealt.size(), 30'000U);
    }
  }
}

}  // namespace
}  // namespace covey::test
