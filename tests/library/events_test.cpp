// Events, tables and outputs of a model in C++, and of typed equations through the library.

#include <cmath>

#include "covey/detail/equations/equations.hpp"
#include "support/derivatives.hpp"
#include "support/trial.hpp"

namespace covey::test {
namespace {

Values dropped(Values given) {
  given.merge(Values{
      {"h", 1}, {"v", 0}, {"restitution", 0.8}, {"period", 100}, {"kick", 0}, {"drag", 0}, {"t_end", 10}});
  return given;
}

double output_of(const Result<double>& result, const std::string& name) {
  const Names names = layout_of<Ball>().output_names();
  return result.samples.outputs.at(std::ranges::find(names, name) - names.begin()).at(0);
}

TEST(Events, OfABallPileUpWhereItComesToRest) {
  for (const Solver& method : all_methods(1e-9, 0.01)) {
    const auto result = Trial<Ball>{{0, 1}, dropped({}), method}.run();
    EXPECT_EQ(result.samples.status[0], Status::chattering);
    EXPECT_NEAR(result.samples.t[0], 9 * std::sqrt(2 / 9.81), 1e-5);
    EXPECT_NEAR(result.samples.states[0][0], 0, 1e-12);
  }
}

TEST(Events, AreCountedAndKeptBesideTheOutputs) {
  const double fall = std::sqrt(2 / 9.81);
  for (const Solver& method : all_methods(1e-10, 0.01)) {
    const Values values = dropped({{"period", 0.25}, {"t_end", 2.6 * fall - 1e-9}});
    const auto result = Trial<Ball>{{0, 1}, values, method, 1, {0.1}}.run();
    EXPECT_EQ(output_of(result, "count(bounce)"), 1);
    EXPECT_EQ(output_of(result, "count(kick)"), 4);
    EXPECT_NEAR(output_of(result, "t@bounce.1"), fall, 1e-10);
    EXPECT_EQ(output_of(result, "max(height)"), 100);
    EXPECT_NEAR(output_of(result, "integral(height)"), 100 * fall * (1 + 1.6 * 0.64) * 2 / 3, 1e-7);
    EXPECT_NEAR(result.samples.saved.at(2)[0], 100 - 4.905, 1e-8);
  }
}

TEST(Events, ShiftTheTangents) {
  const double fall = std::sqrt(2 / 9.81);
  const Values values = dropped({{"period", 0.6}, {"kick", 2}, {"t_end", 0.7}});
  const auto end =
      Trial<BallByTwo>{{0, 1}, values, Dopri5{1e-10, 1e-10}, 1, {}, {"h", "period"}}.run().samples;
  const double by_fall = 1.8 * 9.81 * (0.7 - 2 * fall) + 9.81 * fall;
  EXPECT_NEAR(end.sensitivities[0][0], by_fall * fall / 2, 1e-8);
  EXPECT_NEAR(end.sensitivities[2][0], -2, 1e-8);
}

TEST(Events, PassTheTangentsToOutputsAndSavedTimes) {
  const double fall = std::sqrt(2 / 9.81);
  const Trial<BallByTwo> trial{{0, 1},         dropped({{"t_end", 0.7}}), Dopri5{1e-10, 1e-10}, 1, {0.1},
                               {"t0", "t_end"}};
  const Names names = trial.generate().layout.sensitivity_names();
  const auto end = trial.run().samples;
  const auto sensitivity = [&](const std::string& name) {
    return end.sensitivities.at(std::ranges::find(names, name) - names.begin())[0];
  };
  EXPECT_NEAR(sensitivity("dheight@0.1/dt0"), 98.1, 1e-6);
  EXPECT_NEAR(sensitivity("dh/dt_end"), 9.81 * (1.8 * fall - 0.7), 1e-8);
  EXPECT_NEAR(sensitivity("dmax(height)/dt0"), 0, 1e-8);
  EXPECT_NEAR(sensitivity("dintegral(height)/dt0"), -100 * end.states[0][0], 1e-6);
  EXPECT_NEAR(sensitivity("dintegral(height)/dt_end"), 100 * end.states[0][0], 1e-6);
}

TEST(Events, LeaveATableItsSlope) {
  const Values values = dropped({{"h", 100}, {"drag", 2}, {"t_end", 1}});
  const auto result = Trial<Ball>{{0, 1}, values, Dopri5{1e-10, 1e-10}}.run();
  EXPECT_NEAR(result.samples.states[1][0], 9.81 / 2 * std::expm1(-2), 1e-8);
}

TEST(Events, GiveTheSameBitsInEveryVariant) {
  const Values values = dropped({{"restitution", Uniform{0, 0.9}},
                                 {"period", Uniform{0.1, 1}},
                                 {"kick", 1},
                                 {"drag", Uniform{0, 1}},
                                 {"t_end", Uniform{0, 2}}});
  for (const Solver& method : all_methods(1e-5, 0.05)) {
    const auto result = run_all_loops(Trial<Ball>{{0, 40}, values, method, 1, {0.5, 1}});
    EXPECT_GT(result.summary.count_of(Status::chattering), 0);
    EXPECT_GT(result.summary.count_of(Status::finished), 0);
  }
}

TEST(Events, AndSwitchesOfTypedEquationsRunInAPlan) {
  const Equations model("x' = rate(t) + (x > 2.5 ? 10 : 0)", {},
                        {.events = {{"dose", ListedTimes{{0.5}}, {"x = x + 1"}}},
                         .tables = {{"rate", {0, 1}, {1, 2}, Interpolation::previous}},
                         .outputs = {{"max(x)"}}});
  const Values values{{"x", 0}, {"t_end", 2}};
  Layout layout = with_times(model.layout(), values);
  layout.adaptive = true;
  const auto ensemble = Ensemble<double>::allocate(Space(), layout, {0, 3});
  fill(Space(), ensemble, values);
  const Solver method = Dopri5{1e-6, 1e-9};
  Plan(Space(), model, method, ensemble).run();
  HostSamples<double> samples;
  ensemble.copy_to(Space(), method, samples);
  EXPECT_NEAR(samples.outputs.at(1)[2], 2.5 + 12 * 0.75, 1e-12);
}

}  // namespace
}  // namespace covey::test
