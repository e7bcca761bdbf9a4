#include <gmock/gmock.h>

#include <numeric>

#include "covey/detail/base/transfer.hpp"
#include "support/derivatives.hpp"
#include "support/trial.hpp"

namespace covey::test {
namespace {

std::vector<double> on_host(const Plane<double>& plane) {
  std::vector<double> values;
  download(Space(), plane, values);
  return values;
}

struct ForcedGradient {
  std::vector<double> by_y, by_square;
  Result<double> result;
};

ForcedGradient gradient_of(const Trial<Forced>& trial, double weight) {
  const auto ensemble = trial.generate();
  const auto gradient = Gradient<double>::allocate(Space(), ensemble);
  Kokkos::deep_copy(gradient.weights[0], weight);
  const RunReport report = forced_gradient_plan(trial.method, ensemble, gradient).run();
  return {on_host(gradient.by_states[0]), on_host(gradient.by_parameters[0]), trial.result(ensemble, report)};
}

TEST(Gradient, MatchesAClosedForm) {
  const Trial<Forced> trial{{0, 100}, forced(Uniform{0.2, 0.6}, 0.7, 0, 0, Uniform{-1, 1}), Rk4{0.003}};
  const auto start = trial.inputs();
  const auto end = trial.run().samples;
  const ForcedGradient gradient = gradient_of(trial, -2);
  for (int i = 0; i < 100; ++i) {
    const double y = end.states[0][i];
    EXPECT_NEAR(gradient.by_square[i], -2 * y * y * end.t[i], 1e-9);
    EXPECT_NEAR(gradient.by_y[i], -2 * std::pow(y / start.states[0][i], 2), 1e-9);
  }
  EXPECT_EQ(gradient.result.samples.states, start.states);
  EXPECT_EQ(gradient.result.samples.steps, end.steps);
  EXPECT_EQ(gradient.result.report.sample_steps, std::accumulate(end.steps.begin(), end.steps.end(), 0));
}

TEST(Gradient, MatchesForwardModeAtEveryLevelOfCheckpoints) {
  Values counted = forced(Uniform{-1, 1}, -0.1, 0.5, 0.3, 0.0);
  counted.erase("t_end");
  counted["steps"] = column({0, 1, 2, 63, 64, 65, 127, 128, 129, 4095, 4096, 4097, 4160, 8193, 7, 1000});
  Values timed = forced(Uniform{-1, 1}, -0.1, 0.5, 0.3, Uniform{-2, 9});
  timed["t0"] = Uniform{-1, 1};
  for (const Values& values : {counted, timed}) {
    const Rk4 method{0.001, 8000};
    const Trial<Forced> trial{{0, 16}, values, method};
    const auto forward = Trial<ForcedByTwo>{{0, 16}, values, method, 1, {}, {"y", "square"}}.run().samples;
    const ForcedGradient reverse = gradient_of(trial, 1);
    EXPECT_THAT(reverse.by_y, testing::Pointwise(testing::DoubleNear(1e-12), forward.sensitivities[0]));
    EXPECT_THAT(reverse.by_square, testing::Pointwise(testing::DoubleNear(1e-11), forward.sensitivities[1]));
    EXPECT_EQ(reverse.result.samples.status, forward.status);
  }
}

/// Holds in each slot the number of the step whose state it would hold.
struct CountingWalker {
  std::vector<int> slots;
  int next_to_undo;
  std::int64_t forward_steps = 0;

  KOKKOS_FUNCTION static bool is_abandoned() { return false; }
  void copy(int from, int to) { slots.at(to) = slots.at(from); }
  void forward(int first, int count, int slot, bool keeps_each) {
    ASSERT_EQ(slots.at(slot), first);
    for (int j = 1; j <= count; ++j) slots.at(keeps_each ? slot + j : slot) = first + j;
    forward_steps += count;
  }
  void backward(int first, int count) {
    for (int j = count - 1; j >= 0; --j) ASSERT_EQ(slots.at(j), --next_to_undo);
    ASSERT_EQ(next_to_undo, first);
  }
};

TEST(Gradient, CheckpointsGrowWithTheLogarithmOfTheSteps) {
  using reverse::Checkpoints;
  for (const int steps : {0, 1, 64, 4095, 4096, 262'144, 300'001}) {
    CountingWalker walker{std::vector<int>(Checkpoints::slots_for(steps), -1), steps};
    walker.slots.back() = 0;
    EXPECT_EQ(walker.slots.at(Checkpoints::go_forward(walker, steps)), steps);
    Checkpoints::go_back(walker, steps);
    EXPECT_EQ(walker.next_to_undo, 0);
    EXPECT_LE(walker.forward_steps, std::int64_t{steps} * Checkpoints::levels_for(steps));
  }
  EXPECT_EQ(Checkpoints::slots_for(limits::steps), 385);
}

TEST(Gradient, OfABadSampleIsNaNUnlessItHasNoWeight) {
  const Trial<Forced> trial{{0, 4}, forced(column({0.1, 50, NAN, 0.1}), 1, 0, 0, 1.0), Rk4{0.01}};
  const ForcedGradient gradient = gradient_of(trial, 1);
  const auto sound = testing::DoubleNear(1 / 0.81, 1e-9);
  EXPECT_THAT(gradient.by_y, testing::ElementsAre(sound, testing::IsNan(), testing::IsNan(), sound));
  EXPECT_EQ(gradient.result.summary.count_of(Status::non_finite), 2);
  EXPECT_THAT(gradient_of(trial, 0).by_square, testing::Each(0.0));
}

TEST(Gradient, PausesBetweenSlicesOfSamples) {
  const Trial<Forced> trial{{0, 400}, forced(Uniform{-1, 0}, 1, 0, 0, 1.0), Rk4{0.01}};
  Values values = trial.values;
  std::vector<double> ends(400, 1.0);
  ends.back() = 1e6;  // so many steps that the slices are short; it fails at once, and is never reached
  values["t_end"] = column(ends);
  const auto ensemble = Trial<Forced>{trial.batch, values, trial.method}.generate();
  const auto gradient = Gradient<double>::allocate(Space(), ensemble);
  Kokkos::deep_copy(gradient.weights[0], 1.0);
  Kokkos::deep_copy(Kokkos::subview(ensemble.states[0], 399), NAN);
  Plan plan = forced_gradient_plan(trial.method, ensemble, gradient);
  EXPECT_EQ(plan.run([](const Progress&) { return false; }).complete, !on_cpu || Space().concurrency() > 4);
  EXPECT_TRUE(plan.resume().complete);
  EXPECT_EQ(on_host(gradient.by_states[0])[398], gradient_of(trial, 1).by_y[398]);
}

// The axis reaches the orbit only through the initial state.
TEST(Gradient, PassesThroughADerivedStart) {
  const Values values{{"mu", 1.0},   {"a", Uniform{1, 2}}, {"e", 0.3},    {"cos_inclination", 0.5},
                      {"node", 1.0}, {"argument", 2.0},    {"t_end", 2.0}};
  const auto forward = Trial<KeplerByOne>{{0, 3}, values, Dopri5{1e-12, 1e-12}, 1, {}, {"a"}}.run().samples;
  const auto ensemble = Trial<Kepler>{{0, 3}, values, Rk4{0.002}}.generate();
  const auto gradient = Gradient<double>::allocate(Space(), ensemble);
  Kokkos::deep_copy(gradient.weights[1], 1.0);
  kepler_gradient_plan(Rk4{0.002}, ensemble, gradient).run();
  EXPECT_GT(std::abs(forward.sensitivities[1][0]), 0.1);
  EXPECT_THAT(on_host(gradient.by_parameters[1]),
              testing::Pointwise(testing::DoubleNear(1e-8), forward.sensitivities[1]));
}

TEST(Gradient, ServesAnyMethod) {
  const Trial<Forced> trial{{0, 10}, forced(Uniform{0.2, 0.6}, 0.7, 0, 0, 1.0), Rodas4{1e-9, 1e-9}, 1, {0.5}};
  const auto end = trial.run().samples;
  const ForcedGradient gradient = gradient_of(trial, -2);
  for (int i = 0; i < 10; ++i) EXPECT_NEAR(gradient.by_square[i], -2 * std::pow(end.states[0][i], 2), 1e-6);
  EXPECT_EQ(gradient.result.samples.states, trial.inputs().states);
}

TEST(Gradient, NeedsItsPlanes) {
  const Trial<Forced> trial{{0, 1}, forced(1.0, 0, 0, 0, 1.0), Rk4{0.1}};
  EXPECT_THAT(refusal([&] { forced_gradient_plan(trial.method, trial.generate(), {}); }),
              testing::HasSubstr("needs a weight"));
}

}  // namespace
}  // namespace covey::test
