// Stop conditions and saved times, under every method.

#include <cmath>

#include "support/trial.hpp"

namespace covey::test {
namespace {

// The numbers of Gated's stops.
constexpr int low = 1;
constexpr int at_floor = 2;
constexpr int at_ceiling = 3;
constexpr int at_mark = 4;

Values gated(Values given) {
  given.merge(Values{{"slope", 0},
                     {"rate", 0},
                     {"floor", -HUGE_VAL},
                     {"ceiling", HUGE_VAL},
                     {"mark", HUGE_VAL},
                     {"limit", -HUGE_VAL},
                     {"t_end", 10}});
  return given;
}

Values thrown(const Distribution& w, double drag) {
  return {{"x", 0}, {"h", 0}, {"u", 3}, {"w", w}, {"c", drag}, {"g", 9.81}, {"t_end", 5}};
}

class EachMethod : public testing::TestWithParam<std::string> {
 protected:
  static Solver method() {
    const auto methods = all_methods(1e-10, 0.007);
    return *std::ranges::find(methods, GetParam(), [](const Solver& each) { return name_of(each.scheme); });
  }
};
INSTANTIATE_TEST_SUITE_P(Stops, EachMethod, testing::Values("rk4", "dopri5", "rkf78", "rodas4"));

TEST_P(EachMethod, VariantsAgree) {
  const Values values = gated({{"y", Uniform{-1, 1}},
                               {"slope", Uniform{-2, 2}},
                               {"rate", -0.3},
                               {"floor", -1},
                               {"ceiling", 1.2},
                               {"mark", Uniform{-1, 3}},
                               {"limit", Uniform{-3, -0.5}},
                               {"t_end", Uniform{-1, 1}}});
  const auto result = run_all_loops(Trial<Gated>{{0, 100}, values, method(), 1, {-0.5, 0, 0.1, 0.7}});
  for (const std::int64_t count : result.summary.stop_counts) EXPECT_GT(count, 0);
  EXPECT_GT(result.summary.count_of(Status::finished), 0);
  Solver rough = method();
  rough.rtol = rough.atol = 1e-6;
  EXPECT_EQ(
      run_all_loops(Trial<Projectile>{{0, 30}, thrown(Uniform{0.1, 4}, 0.5), rough}).summary.stop_counts[0],
      30);
}

TEST_P(EachMethod, AZeroAtTheStartDoesNotCount) {
  Trial<Projectile> trial{{0, 1}, thrown(4.905, 0), method()};
  // Even if the first step holds the whole flight.
  for (const double first_step : {trial.method.dt, 1.0, 3.0}) {
    trial.method.dt = first_step;
    const auto result = trial.run().samples;
    EXPECT_EQ(result.status[0], Status::stopped);
    EXPECT_NEAR(result.t[0], 1, 1e-12);
    EXPECT_NEAR(result.states[1][0], 0, 1e-12);
    EXPECT_NEAR(result.states[3][0], -4.905, 1e-11);
  }
  trial.values["w"] = -1;
  EXPECT_EQ(trial.run().samples.status[0], Status::finished);
}

TEST_P(EachMethod, AWhenIsTestedAtTheStartAndAfterEachStep) {
  const Values values =
      gated({{"y", column({0.5, 0.5, 2})}, {"rate", -1}, {"limit", 1}, {"t_end", column({10, 0, 10})}});
  const auto result = Trial<Gated>{{0, 3}, values, method()}.run().samples;
  EXPECT_EQ(result.stop, std::vector<std::uint8_t>(3, low));
  EXPECT_EQ(result.t[0], 0);
  EXPECT_EQ(result.steps[0], 0);
  EXPECT_EQ(result.states[0][0], 0.5);
  EXPECT_LE(result.states[0][2], 1);
  EXPECT_GT(result.states[0][2], 0.6);
  EXPECT_NEAR(result.states[0][2], 2 * std::exp(-result.t[2]), 1e-9);
}

TEST_P(EachMethod, ACrossingIsLocatedAndHasADirection) {
  // Decaying towards 0, growing, and the first again but backward in time.
  const Values values = gated({{"y", 1},
                               {"rate", column({-1, 1, -1})},
                               {"floor", column({0.5, 2, 2})},
                               {"ceiling", column({0.9, 3, 3})},
                               {"t_end", column({10, 10, -10})}});
  const auto result = Trial<Gated>{{0, 3}, values, method()}.run().samples;
  EXPECT_EQ(result.stop, (std::vector<std::uint8_t>{at_floor, at_ceiling, at_ceiling}));
  EXPECT_NEAR(result.t[0], std::log(2), 1e-9);
  EXPECT_NEAR(result.t[1], std::log(3), 1e-9);
  EXPECT_NEAR(result.t[2], -std::log(3), 1e-9);
  EXPECT_NEAR(result.states[0][0], 0.5, 1e-14);
}

TEST_P(EachMethod, TheEarliestOfSeveralInAStepWins) {
  const Values values = gated({{"y", 1},
                               {"slope", -1},
                               {"floor", 0.5},
                               {"mark", column({0.4, 0.6, 2})},
                               {"limit", column({0, 0, 0.7})}});
  Trial<Gated> trial{{0, 3}, values, method()};
  trial.method.dt = 2;
  const auto result = trial.run().samples;
  EXPECT_EQ(result.stop, (std::vector<std::uint8_t>{at_mark, at_floor, low}));
  EXPECT_EQ(result.steps, std::vector(3, 1));
  EXPECT_NEAR(result.t[0], 0.4, 1e-14);
  EXPECT_NEAR(result.t[1], 0.5, 1e-14);
  EXPECT_NEAR(result.t[2], 0.3, 1e-14);
}

TEST(Stops, ARejectedStepFiresNone) {
  for (Solver method : adaptive_methods(1e-10)) {
    // The true solution stays between the gates, and a first step this long lands far outside.
    method.dt = 10;
    const Values values = gated({{"y", 1}, {"rate", -3}, {"floor", -1e-3}, {"ceiling", 2}, {"limit", -1e-3}});
    const auto result = Trial<Gated>{{0, 1}, values, method}.run().samples;
    EXPECT_GT(result.rejected[0], 0);
    EXPECT_EQ(result.status[0], Status::finished);
  }
}

TEST_P(EachMethod, TimesAfterAStopAreAbsent) {
  const Values values = gated({{"y", column({1.25, 5})}, {"slope", -1}, {"floor", 0}});
  const auto result = Trial<Gated>{{0, 2}, values, method(), 1, {1, 2, 3}}.run();
  EXPECT_NEAR(result.samples.saved[0][0], 0.25, 1e-12);
  EXPECT_TRUE(std::isnan(result.samples.saved[1][0]) && std::isnan(result.samples.saved[2][0]));
  const Statistics at_two = result.summary.states[2].statistics();
  EXPECT_EQ(at_two.count, 1);
  EXPECT_NEAR(at_two.mean, 3, 1e-12);
}

TEST_P(EachMethod, SavedStatesAreAccurateAndChangeNothing) {
  Trial<Forced> trial{{0, 3}, forced(1, -1, 0, 0, column({2.1, -0.2, 0.3})), method()};
  trial.values["t0"] = 0.3;
  const auto plain = trial.run().samples;
  trial.times = {-0.3, -0.2, 0.01, 0.3, 0.30001, 0.30002, 1.7, 2.1, 2.2};
  const auto result = trial.run().samples;
  EXPECT_EQ(result.states, plain.states);
  EXPECT_EQ(result.steps, plain.steps);
  for (int i = 0; i < 3; ++i) {
    for (std::size_t k = 0; k < trial.times.size(); ++k) {
      const double time = trial.times[k];
      if ((time - 0.3) * (time - result.t_end[i]) > 0) {
        EXPECT_TRUE(std::isnan(result.saved[k][i])) << time;
      } else if (time == result.t_end[i]) {
        EXPECT_EQ(result.saved[k][i], result.states[0][i]);
      } else {
        EXPECT_NEAR(result.saved[k][i], 1 / (0.7 + time), 3e-9) << time;
      }
    }
  }
}

TEST(SavedTimes, UnderRk4KeepTheBitsOfThePlainKernelsAcrossBlocks) {
  Trial<Forced, float> trial{{0, 7}, forced(0.1, -0.01, 1, 0, Uniform{-3, 90})};
  const auto plain = trial.run().samples;
  trial.times = {40.96};
  EXPECT_GT(std::ranges::max(plain.steps), Timeline::block);
  EXPECT_EQ(trial.run().samples.states, plain.states);
}

TEST(SavedTimes, AreReachedByACountOfStepsWhicheverWayItRounds) {
  for (int steps = 1; steps <= 40; ++steps) {
    const Trial<Oscillator> trial{{0, 1}, oscillators(steps), {.dt = 0.03}, 1, {3 * steps / 100.0}};
    const auto result = trial.run().samples;
    EXPECT_EQ(result.saved[0][0], result.states[0][0]) << steps;
  }
}

}  // namespace
}  // namespace covey::test
