#include <cfenv>
#include <cfloat>
#include <cmath>

#include "covey/detail/methods/tableaux.hpp"
#include "support/trial.hpp"

namespace covey::test {
namespace {

Trial<Forced> one_sample(double y, double square, double wave, double drift, double t_end, double dt) {
  return {
      {0, 1}, {{"y", y}, {"square", square}, {"wave", wave}, {"drift", drift}, {"t_end", t_end}}, {.dt = dt}};
}

template <class ErrorAt>
double measured_order(ErrorAt error_at) {
  return std::log2(error_at(0.02) / error_at(0.01));
}

TEST(Rk4, HasOrderFourOnTheOscillator) {
  const auto error_at = [](double dt) {
    const Trial<Oscillator> trial{
        {0, 1}, {{"x", 1}, {"v", 0}, {"omega", 3}, {"zeta", 0}, {"t_end", 2}}, {.dt = dt}};
    const auto states = trial.run().samples.states;
    return std::hypot(states[0][0] - std::cos(6), states[1][0] / 3 + std::sin(6));
  };
  EXPECT_NEAR(measured_order(error_at), 4, 0.05);
}

TEST(Rk4, HasOrderFourOnANonlinearModel) {
  const auto error_at = [](double dt) {
    return one_sample(0.25, 1, 0, 0, 3, dt).run().samples.states[0][0] - 1;
  };
  EXPECT_NEAR(measured_order(error_at), 4, 0.05);
}

TEST(Rk4, HasOrderFourOnAModelThatUsesTime) {
  const auto error_at = [](double dt) {
    return one_sample(0, 0, 1, 0, 2, dt).run().samples.states[0][0] - std::sin(2);
  };
  EXPECT_NEAR(measured_order(error_at), 4, 0.05);
}

TEST(Rk4, ShortensTheLastStepToEndAtTEnd) {
  const auto samples = one_sample(0, 0, 0, 1, 1, 0.4).run().samples;
  EXPECT_EQ(samples.steps[0], 3);
  EXPECT_EQ(samples.t[0], 1);
  EXPECT_DOUBLE_EQ(samples.states[0][0], 1);
}

TEST(Rk4, GainsNoStepFromRounding) {
  for (const double t0 : {0.0, 0.1, -7.3, 1e6}) {
    std::vector<double> ends;
    for (int steps = 0; steps <= 1000; ++steps) ends.push_back(t0 + steps / 100.0);
    Trial<Oscillator, float> trial{{0, 1001}, oscillators(column(ends), "t_end")};
    trial.values["t0"] = t0;
    const auto samples = trial.run().samples;
    for (int i = 0; i <= 1000; ++i) ASSERT_EQ(samples.steps[i], i) << "from " << t0;
    EXPECT_EQ(samples.t, ends);
  }
}

TEST(Rk4, MixesBackwardEmptyAndTinySpans) {
  Trial<Forced> trial = one_sample(0, 0, 0, 1, 0, 0.25);
  trial.batch.size = 4;
  trial.values["t_end"] = column({-1.125, 0, 1e-200, 1});
  const auto samples = trial.run().samples;
  EXPECT_EQ(samples.steps, (std::vector{5, 0, 1, 4}));
  for (int i = 0; i < 4; ++i) EXPECT_DOUBLE_EQ(samples.states[0][i], samples.t_end[i]);
}

TEST(Rk4, ReportsTheTimeOfACappedSample) {
  Trial<Forced> trial = one_sample(0, 0, 0, 1, -1e300, 0.5);
  trial.values["t0"] = 3;
  trial.method.max_steps = 4;
  const auto samples = trial.run().samples;
  EXPECT_EQ(samples.status[0], Status::max_steps);
  EXPECT_EQ(samples.t[0], 1);
}

TEST(Rk4, CountsTheInstructionsOfTheCeiling) {
  EXPECT_EQ(step_instructions(Scheme::rk4, 2, Oscillator::derivative_instructions), 22);
  EXPECT_EQ(step_instructions(Scheme::rk4, 3, Lorenz::derivative_instructions), 45);
}

TEST(FloatMode, FlushesSubnormalsOnEveryThread) {
  if (!on_cpu) GTEST_SKIP() << "a GPU computes subnormals at full speed";
  const Values decaying{{"x", 1e-300}, {"v", 0}, {"omega", 10}, {"zeta", 1}, {"steps", 1000}};
  const auto result = run_all_loops(Trial<Oscillator>{{0, 200}, decaying});
  for (const double v : result.samples.states[1]) {
    ASSERT_NE(std::fpclassify(v), FP_SUBNORMAL);
    ASSERT_LT(std::abs(v), 1e-305);
  }
}

TEST(FloatMode, OfTheCallerNeitherCountsNorChanges) {
  const Trial<Oscillator> trial{{0, 200}, oscillators(100)};
  const auto ensemble = trial.generate();
  std::fesetround(FE_UPWARD);
  trial.plan(ensemble, {}).run();
  const volatile double one = 1;
  const volatile double rounded = one + 1e-30;
  const volatile double halved = DBL_MIN * one / 2;
  std::fesetround(FE_TONEAREST);
  EXPECT_GT(rounded, 1);
  EXPECT_GT(halved, 0);
  EXPECT_TRUE(same_results(trial.result(ensemble), trial.run()));
}

}  // namespace
}  // namespace covey::test
