#include <cmath>

#include "covey/detail/verify/oscillator_reference.hpp"
#include "support/trial.hpp"

namespace covey::test {
namespace {

template <class Real>
void expect_verified(const Trial<Oscillator, Real>& trial, const Result<Real>& result) {
  const HostSamples<Real> inputs = trial.inputs();
  const auto verdict = verify_oscillators<Real>({inputs, result.samples, trial.method}, 0, trial.batch.size);
  EXPECT_TRUE(verdict.passed()) << verdict.first_failure;
}

template <class Real>
void check_sizes() {
  // Around the widths of a register, a pack, a bank and a warp on every instruction set, and of the tiles.
  for (const int size :
       {0,  1,  2,  3,  4,  5,  7,  8,  9,    11,   12,   13,   15,   16,   17,   23,   24,   25,   31,
        32, 33, 47, 48, 49, 95, 96, 97, 1023, 1024, 1025, 4032, 4033, 4079, 4080, 4081, 4096, 4097, 8161}) {
    SCOPED_TRACE(size);
    const Trial<Oscillator, Real> trial{{0, size}, oscillators(Uniform{0, size < 100 ? 150.0 : 20.0})};
    expect_verified(trial, run_all_loops(trial));
  }
}

TEST(Variants, AgreeAroundEveryWidthInFloat64) { check_sizes<double>(); }
TEST(Variants, AgreeAroundEveryWidthInFloat32) { check_sizes<float>(); }

TEST(Variants, LeaveSamplesOfZeroStepsAsTheyWere) {
  const Trial<Oscillator> trial{{0, 50}, oscillators(0)};
  const auto result = run_all_loops(trial);
  EXPECT_EQ(result.summary.count_of(Status::finished), 50);
  EXPECT_EQ(result.samples.states, trial.inputs().states);
}

TEST(Variants, MeetTheCapFixture) {
  std::vector<double> steps(4096);
  for (int i = 0; i < 4096; ++i) steps[i] = i % 585 == 0 ? 256 : 1 + 37 * i % 128;
  const Trial<Oscillator> trial{{0, 4096}, oscillators(column(steps)), {.dt = 0.01, .max_steps = 128}};
  const auto result = run_all_loops(trial);
  EXPECT_EQ(result.summary.count_of(Status::finished), 4088);
  EXPECT_EQ(result.summary.count_of(Status::max_steps), 8);
  for (int i = 0; i < 4096; ++i) ASSERT_EQ(result.samples.steps[i], std::min(steps[i], 128.0)) << i;
  expect_verified(trial, result);
}

TEST(Variants, AgreeOnLorenz) {
  const Values values{{"x", 10},
                      {"y", 10},
                      {"z", 10},
                      {"sigma", 10},
                      {"rho", Linspace{0, 28, 70}},
                      {"beta", 8.0 / 3},
                      {"steps", LogUniform{10, 500}}};
  EXPECT_EQ(run_all_loops(Trial<Lorenz>{{0, 70}, values}).summary.count_of(Status::finished), 70);
}

TEST(Variants, AgreeOnSpansThatRunEitherWay) {
  Trial<Oscillator> trial{{0, 333}, oscillators(Uniform{-1, 1}, "t_end")};
  trial.values["t0"] = Uniform{-0.5, 0.5};
  trial.method.max_steps = 100;
  const auto result = run_all_loops(trial);
  EXPECT_GT(result.summary.count_of(Status::max_steps), 0);
  expect_verified(trial, result);
}

template <class Real>
void check_time_across_blocks() {
  const Values values{{"y", Uniform{-1, 1}}, {"square", 0},         {"wave", 1},
                      {"drift", 0},          {"t0", Uniform{0, 1}}, {"t_end", Uniform{-50, 90}}};
  const Trial<Forced, Real> trial{{0, 11}, values};
  const auto result = run_all_loops(trial, {.steps_per_launch = 7});
  const auto inputs = trial.inputs();
  EXPECT_GT(std::ranges::max(result.samples.steps), Timeline::block);
  for (int i = 0; i < 11; ++i) {
    EXPECT_NEAR(result.samples.states[0][i],
                inputs.states[0][i] + std::sin(inputs.t_end[i]) - std::sin(inputs.t0[i]),
                sizeof(Real) == 8 ? 1e-10 : 1e-4);
  }
}

TEST(Variants, AgreeOnAModelThatUsesTimeInFloat64) { check_time_across_blocks<double>(); }
TEST(Variants, AgreeOnAModelThatUsesTimeInFloat32) { check_time_across_blocks<float>(); }

TEST(Variants, KeepBadSamplesFromHarmingOthers) {
  std::vector<double> starts(1000, 0.25);
  Trial<Forced> trial{{0, 1000}, {{"y", 0.25}, {"square", 1}, {"wave", 0}, {"drift", 0}, {"t_end", 2}}};
  const double clean = trial.run().samples.states[0][0];
  starts[17] = NAN;
  starts[500] = 1;  // y = 1 / (1 - t) blows up at t = 1
  trial.values["y"] = column(starts);

  const auto result = run_all_loops(trial);
  EXPECT_NEAR(clean, 0.5, 1e-10);
  EXPECT_EQ(std::ranges::count(result.samples.states[0], clean), 998);
  EXPECT_EQ(result.samples.status[17], Status::non_finite);
  EXPECT_EQ(result.samples.steps[17], 0);
  EXPECT_EQ(result.samples.status[500], Status::non_finite);
  EXPECT_TRUE(std::isfinite(result.samples.states[0][500]));
  EXPECT_NEAR(result.samples.t[500], 1, 0.05);
  EXPECT_EQ(result.summary.states[0].statistics().count, 998);
  EXPECT_EQ(result.summary.states[0].statistics().mean, clean);
}

TEST(Variants, EndAnUnstableSampleAtItsLastFiniteStep) {
  Trial<Oscillator> trial{{0, 60}, oscillators(6000)};
  trial.values["omega"] = Linspace{250, 600, 60};
  const auto result = run_all_loops(trial);
  EXPECT_GT(result.summary.count_of(Status::non_finite), 30);
  EXPECT_GT(result.summary.count_of(Status::finished), 0);
  expect_verified(trial, result);
}

TEST(Variants, EndShortUnstableSamplesAmongSoundOnes) {
  Trial<Oscillator> trial{{0, 3000}, oscillators(Uniform{0, 300})};
  trial.values["omega"] = LogUniform{1, 1e4};
  const auto result = run_all_loops(trial);
  EXPECT_GT(result.summary.count_of(Status::non_finite), 100);
  expect_verified(trial, result);
}

TEST(Variants, EndSamplesWithANanParameterEvenAtZeroSteps) {
  Trial<Oscillator> trial{{0, 4}, oscillators(column({0, 2e9, 5, 5}))};
  trial.values["zeta"] = column({NAN, NAN, INFINITY, 0.1});
  const auto result = run_all_loops(trial);
  EXPECT_EQ(result.samples.status,
            (std::vector{Status::non_finite, Status::non_finite, Status::non_finite, Status::finished}));
  EXPECT_EQ(result.samples.steps, (std::vector{0, 0, 0, 5}));
  expect_verified(trial, result);
}

TEST(Variants, PauseAndResumeToTheSameBits) {
  const Trial<Oscillator> trial{{0, 200}, oscillators(LogUniform{1, 400})};
  const auto whole = trial.run();
  for (const LoopChoice& loop : all_loops()) {
    const auto ensemble = trial.generate();
    Plan plan = trial.plan(ensemble, loop);
    std::int64_t seen = 0;
    const Observer pause = [&](const Progress& progress) {
      EXPECT_GE(progress.sample_steps, std::exchange(seen, progress.sample_steps));
      EXPECT_EQ(progress.planned_steps, whole.report.sample_steps);
      return false;
    };
    RunReport report = plan.run(pause);
    for (; !report.complete; report = plan.resume(pause)) {
      ASSERT_EQ(trial.result(ensemble).samples.parameters, whole.samples.parameters) << loop.name();
    }
    EXPECT_TRUE(same_results(trial.result(ensemble), whole)) << loop.name();
    EXPECT_EQ(report.sample_steps, whole.report.sample_steps) << loop.name();
  }
}

TEST(Variants, OfOneLaunchLetAnObserverReachOneLongSample) {
  Trial<Oscillator> trial{{0, 1}, oscillators(5e6)};
  trial.values["zeta"] = 0;
  const auto whole = trial.run();
  for (const Variant variant : {Variant::plain, Variant::per_sample, Variant::persistent, Variant::binned}) {
    const auto ensemble = trial.generate();
    Plan plan = trial.plan(ensemble, {{.variant = variant}});
    EXPECT_FALSE(plan.run([](const Progress&) { return false; }).complete);
    EXPECT_EQ(trial.result(ensemble).samples.status[0], Status::running);
    EXPECT_TRUE(plan.resume().complete);
    EXPECT_TRUE(same_results(trial.result(ensemble), whole)) << name_of(variant);
  }
}

TEST(Variants, HaveTheStructureThatTheirNamesPromise) {
  const Trial<Oscillator> trial{{0, 20'000}, oscillators(LogUniform{10, 320})};
  const auto report = [&](LoopOptions options) { return trial.run({options}).report; };
  EXPECT_EQ(report({.variant = Variant::per_step}).launches, 320);
  EXPECT_EQ(report({.variant = Variant::graph}).launches, 1 + 320);
  EXPECT_EQ(report({.variant = Variant::graph, .launches_per_graph = 100}).launches, 1 + 400);
  EXPECT_EQ(report({.variant = Variant::fused}).launches, 20);
  EXPECT_EQ(report({.variant = Variant::fused, .steps_per_launch = 64}).launches, 5);
  const auto adaptive =
      report({.variant = Variant::fused, .steps_per_launch = LoopOptions::adaptive}).launches;
  EXPECT_GT(adaptive, 320 / 64);
  EXPECT_LT(adaptive, 320 / 8);
  EXPECT_EQ(report({.variant = Variant::per_sample}).launches, 1);
  EXPECT_EQ(report({.variant = Variant::persistent}).launches, 1);
  EXPECT_EQ(report({.variant = Variant::binned, .policy = Policy::range}).launches, 1);
  EXPECT_EQ(report({.variant = Variant::binned, .policy = Policy::team}).launches, 1);
  EXPECT_EQ(report({.variant = Variant::plain}).launches, 2) << "the loop, and the count of its steps";

  EXPECT_NEAR(report({.variant = Variant::masked}).executed_steps, 20'000 * 320, 1024 * 320);
  EXPECT_EQ(report({.variant = Variant::plain}).slot_fill(),
            on_cpu ? 1 : report({.variant = Variant::per_sample}).slot_fill());
  if (!on_cpu) return;  // a GPU has a lane for each of so few samples
  EXPECT_LT(report({.variant = Variant::per_sample}).slot_fill(), 0.6);
  EXPECT_GT(report({.variant = Variant::compacted, .steps_per_launch = 1}).slot_fill(), 0.85);
  EXPECT_GT(report({.variant = Variant::persistent}).slot_fill(), 0.95);
  EXPECT_GT(report({.variant = Variant::binned}).slot_fill(), 0.95);
}

TEST(Variants, AutoSortsOnlyWhereCountsDiffer) {
  const int size = std::max(2000, resident_threads(Space()) * (on_cpu ? 200 : 2));
  const auto pick = [&](int samples, const Distribution& steps) {
    return Trial<Oscillator>{{0, samples}, oscillators(steps)}.run().report.variant;
  };
  EXPECT_EQ(pick(size, LogUniform{1, 100}), Variant::binned);
  EXPECT_EQ(pick(size, 100), on_cpu ? Variant::per_sample : Variant::binned) << "a GPU does not look";
  EXPECT_EQ(pick(4, LogUniform{1, 100}), Variant::per_sample);
  std::vector<double> rare_long_sample(size, 10);
  rare_long_sample[size - 7] = 1000;
  EXPECT_EQ(pick(size, column(rare_long_sample)), Variant::binned);
}

}  // namespace
}  // namespace covey::test
