#include <cmath>

#include "covey/detail/verify/closed_forms.hpp"
#include "support/trial.hpp"

namespace covey::test {
namespace {

template <class Real>
void check_agreement(double tolerance) {
  for (const Solver& method : adaptive_methods(tolerance)) {
    SCOPED_TRACE(name_of(method.scheme));
    // Spans run either way or are empty, and some samples blow up or reach the cap.
    Trial<Forced, Real> trial{{0, 53}, forced(Uniform{-1, 1}, 0.3, 2, 0, Linspace{-6, 6, 13}), method};
    trial.method.max_steps = 60;
    trial.times = {-1.5, 0, 0.25, 0.26, 4};
    const auto result = run_all_loops(trial, {.steps_per_launch = 3});
    EXPECT_GT(result.summary.count_of(Status::finished), 10);
    EXPECT_LT(result.summary.count_of(Status::finished), 53);
    EXPECT_GT(result.summary.rejected_steps, 0);
  }
}

TEST(Adaptive, VariantsAgreeInFloat64) { check_agreement<double>(1e-7); }
TEST(Adaptive, VariantsAgreeInFloat32) { check_agreement<float>(1e-4); }

TEST(Adaptive, FollowsTheToleranceOnADerivativeOfTimeAlone) {
  for (const double tolerance : {1e-5, 1e-10}) {
    for (const Solver& method : adaptive_methods(tolerance)) {
      Trial<Forced> trial{{0, 3}, forced(0, 0, 1, 0, column({30, -30, 1})), method};
      trial.values["t0"] = 1;
      const auto result = trial.run().samples;
      for (int i = 0; i < 3; ++i) {
        EXPECT_NEAR(result.states[0][i], std::sin(result.t_end[i]) - std::sin(1), 100 * tolerance)
            << name_of(method.scheme);
      }
      EXPECT_EQ(result.t, result.t_end);
      EXPECT_EQ(result.steps[2], 0);
    }
  }
}

TEST(Adaptive, KeepsBadSamplesFromHarmingOthers) {
  for (const Solver& method : adaptive_methods(1e-9)) {
    SCOPED_TRACE(name_of(method.scheme));
    Trial<Forced> trial{{0, 1000}, forced(0.25, 1, 0, 0, 2), method};
    const double clean = trial.run().samples.states[0][0];
    std::vector<double> starts(1000, 0.25);
    starts[17] = NAN;
    starts[500] = 1;
    trial.values["y"] = column(starts);
    const auto result = trial.run();
    EXPECT_NEAR(clean, 0.5, 1e-8);
    EXPECT_EQ(std::ranges::count(result.samples.states[0], clean), 998);
    EXPECT_EQ(result.summary.states[0].statistics().count, 998);
    EXPECT_EQ(result.samples.status[17], Status::non_finite);
    EXPECT_EQ(result.samples.status[500], Status::step_underflow);
    EXPECT_NEAR(result.samples.t[500], 1, 1e-6);
    EXPECT_TRUE(std::isfinite(result.samples.states[0][500]));
  }
}

TEST(Adaptive, HeedsMaxDtTheFirstStepAndTheCap) {
  for (const Solver& method : adaptive_methods(1e-6)) {
    Trial<Forced> trial{{0, 1}, forced(3, 0, 0, 0, 1), method};
    EXPECT_LT(trial.run().samples.steps[0], 10);
    trial.method.max_dt = 0.01;
    EXPECT_GE(trial.run().samples.steps[0], 100);
    EXPECT_LE(trial.run().samples.steps[0], 104);
    trial.method.dt = 0.001;
    trial.method.max_steps = 1;
    const auto capped = trial.run().samples;
    EXPECT_EQ(capped.status[0], Status::max_steps);
    EXPECT_EQ(capped.t[0], 0.001);
  }
}

TEST(Adaptive, HasNoTimeScaleOfItsOwn) {
  for (const Solver& method : adaptive_methods(1e-8)) {
    std::vector<int> steps;
    for (const double scale : {0x1p-100, 1.0, 0x1p100}) {
      const auto result = Trial<Forced>{{0, 1}, forced(1, -1 / scale, 0, 0, 9 * scale), method}.run().samples;
      EXPECT_NEAR(result.states[0][0], 0.1, 1e-7);
      steps.push_back(result.steps[0]);
    }
    EXPECT_EQ(steps, std::vector(3, steps[0])) << name_of(method.scheme);
  }
}

TEST(Adaptive, TakesStepsThatAreTooSmallToChangeALateT0) {
  for (const Solver& method : adaptive_methods(1e-8)) {
    Trial<Forced> trial{{0, 1}, forced(1, -1, 0, 0, 1e17 + 64), method};
    trial.values["t0"] = 1e17;
    EXPECT_NEAR(trial.run().samples.states[0][0], 1.0 / 65, 1e-7);
  }
}

TEST(Adaptive, ResumesFromASnapshotToTheSameBits) {
  for (const Solver& method : all_methods(1e-7, 0.05)) {
    const Values values{{"x", 0},    {"h", 0},    {"u", 9},    {"w", Uniform{2, 40}},
                        {"c", 0.05}, {"g", 9.81}, {"t_end", 3}};
    const Trial<Projectile> trial{{0, 50}, values, method, 1, {0.1, 1, 3}};
    auto ensemble = trial.generate();
    const Observer pause = [](const Progress&) { return false; };
    const LoopChoice briefly{{.variant = Variant::reordered, .steps_per_launch = 2, .compact_every = 2}};
    int restarts = 0;
    for (bool done = trial.plan(ensemble, briefly).run(pause).complete; !done; ++restarts) {
      const Snapshot snapshot = ensemble.snapshot(Space());
      const auto widths = ensemble.layout.snapshot_widths(8);
      ASSERT_TRUE(std::ranges::equal(
          snapshot, widths, [](auto& plane, auto width) { return std::ssize(plane) == 50 * width; }));
      ensemble = trial.generate();
      ensemble.restore(Space(), snapshot);
      done = trial.plan(ensemble, briefly).take_over(pause).complete;
    }
    EXPECT_GT(restarts, 2);
    EXPECT_TRUE(same_results(trial.result(ensemble), trial.run())) << name_of(method.scheme);
  }
}

TEST(Adaptive, RefusesWhatItCannotDo) {
  Trial<Forced> trial{{0, 5000}, forced(1, 0, 1, 0, Uniform{0, 5}), Dopri5{}};
  EXPECT_THROW(trial.run({{.variant = Variant::binned}}), InputError);
  EXPECT_NE(trial.run().report.variant, Variant::binned);
  EXPECT_THROW(Plan(Space(), Forced{}, Rk4{.dt = 0.1}, trial.generate()), InputError);
  EXPECT_THROW((Trial<Oscillator>{{0, 1}, oscillators(10), Dopri5{}}.run()), InputError);
  for (const Solver bad :
       {Dopri5{.rtol = 1e-20}, Dopri5{.rtol = 0, .atol = 0}, Dopri5{.atol = NAN}, Dopri5{.max_dt = 0}}) {
    trial.method = bad;
    EXPECT_THROW(trial.run(), InputError);
  }
}

template <class M, class Method>
HostSamples<double> solve(const Method& method, const Values& values) {
  const auto ensemble = generate<M>(Space(), method, {0, 1}, values);
  Plan(Space(), M{}, method, ensemble).run();
  HostSamples<double> result;
  ensemble.copy_to(Space(), method, result);
  return result;
}

/// y' = -sqrt(y), which is NaN where a long step overshoots 0.
struct Draining {
  static constexpr auto states = names("y");
  static constexpr auto parameters = names();

  template <class T>
  KOKKOS_FUNCTION static Vec<T, 1> derivative(const Vec<T, 1>& y, const Vec<T, 0>& /*p*/) {
    return {-covey::sqrt(y[0])};
  }
};

TEST(Adaptive, ShortensATrialThatLeavesTheDomain) {
  const auto result =
      solve<Draining>(Dopri5{.rtol = 1e-9, .atol = 1e-12, .dt = 1.99}, {{"y", 1}, {"t_end", 1.99}});
  EXPECT_EQ(result.status[0], Status::finished);
  EXPECT_GT(result.rejected[0], 0);
  EXPECT_NEAR(result.states[0][0], 0.005 * 0.005, 1e-9);
  const auto outside = solve<Draining>(Dopri5{}, {{"y", -1}, {"t_end", 1}});
  EXPECT_EQ(outside.status[0], Status::non_finite);
  EXPECT_EQ(outside.states[0][0], -1);
}

/// y' = cos t, with the time as a state.
struct HiddenClock {
  static constexpr auto states = names("y", "clock");
  static constexpr auto parameters = names();

  template <class T>
  KOKKOS_FUNCTION static Vec<T, 2> derivative(const Vec<T, 2>& y, const Vec<T, 0>& /*p*/) {
    return {covey::cos(y[1]), T(1)};
  }
};

TEST(Adaptive, Rkf78SeesAQuadratureInAModelThatDoesNotUseTime) {
  const auto result = solve<HiddenClock>(Rkf78{1e-9, 1e-9}, {{"y", 0}, {"clock", 0}, {"t_end", 30}});
  EXPECT_NEAR(result.states[0][0], std::sin(30), 1e-7);
}

TEST(Published, Robertson) {
  const Values values{{"a", 1}, {"b", 0}, {"c", 0}, {"k1", 0.04}, {"k2", 3e7}, {"k3", 1e4}, {"t_end", 1e11}};
  const auto result = solve<Robertson>(Rodas4{.rtol = 1e-10, .atol = 1e-22}, values).states;
  EXPECT_NEAR(result[0][0] / 0.2083340149701255e-7, 1, 1e-8);
  EXPECT_NEAR(result[1][0] / 0.8333360770334713e-13, 1, 1e-8);
  EXPECT_NEAR(result[2][0], 0.9999999791665050, 1e-11);
}

struct VanDerPol {
  static constexpr auto states = names("x", "v");
  static constexpr auto parameters = names();

  template <class T>
  KOKKOS_FUNCTION static Vec<T, 2> derivative(const Vec<T, 2>& y, const Vec<T, 0>& /*p*/) {
    return {y[1], 1000 * (1 - y[0] * y[0]) * y[1] - y[0]};
  }
};

TEST(Published, VanDerPol) {
  const auto result =
      solve<VanDerPol>(Rodas4{.rtol = 1e-10, .atol = 1e-12}, {{"x", 2}, {"v", 0}, {"t_end", 2000}});
  EXPECT_NEAR(result.states[0][0], 1.706167732170469, 1e-8);
  EXPECT_NEAR(result.states[1][0], -0.8928097010248125e-3, 1e-11);
}

struct Arenstorf {
  static constexpr auto states = names("x", "y", "u", "v");
  static constexpr auto parameters = names("m");

  template <class T>
  KOKKOS_FUNCTION static Vec<T, 4> derivative(const Vec<T, 4>& state, const Vec<T, 1>& p) {
    const auto& [x, y, u, v] = state.values;
    const T m = p[0];
    const T n = 1 - m;
    const T earth = n / covey::pow((x + m) * (x + m) + y * y, T(1.5));
    const T moon = m / covey::pow((x - n) * (x - n) + y * y, T(1.5));
    return {u, v, x + 2 * v - earth * (x + m) - moon * (x - n), y - 2 * u - (earth + moon) * y};
  }
};

Values arenstorf_orbit() {
  return {{"x", 0.994},       {"y", 0},
          {"u", 0},           {"v", -2.00158510637908252240537862224},
          {"m", 0.012277471}, {"t_end", 17.0652165601579625588917206249}};
}

TEST(Published, Arenstorf) {
  const Values values = arenstorf_orbit();
  for (const auto& result :
       {solve<Arenstorf>(Dopri5{1e-12, 1e-12}, values), solve<Arenstorf>(Rkf78{1e-12, 1e-12}, values)}) {
    EXPECT_NEAR(result.states[0][0], 0.994, 1e-8);
    EXPECT_NEAR(result.states[1][0], 0, 1e-8);
  }
}

#ifdef COVEY_ON_CPU
TEST(Published, ArenstorfByTheTaylorSeriesOfItsRecording) {
  EXPECT_NEAR(solve<Arenstorf>(Taylor{1e-13, 1e-13}, arenstorf_orbit()).states[0][0], 0.994, 1e-8);
}
#endif

TEST(Verification, OfOrbitsAndAdaptiveOscillatorsCanFail) {
  const Values orbits{{"mu", 2},
                      {"a", Uniform{0.5, 3}},
                      {"e", Uniform{0, 0.9}},
                      {"cos_inclination", Uniform{-1, 1}},
                      {"node", Uniform{0, 6}},
                      {"argument", Uniform{0, 6}},
                      {"t_end", Uniform{-20, 20}}};
  const auto check = [](const auto& trial, auto verify) {
    const auto inputs = trial.inputs();
    auto results = trial.run().samples;
    const auto verdict = [&] { return verify({inputs, results, trial.method}, 0, 40); };
    EXPECT_TRUE(verdict().passed()) << verdict().first_failure;
    EXPECT_EQ(verdict().checked, 40);
    results.states[0][3] += 0.01;
    results.states[1][4] = NAN;
    results.status[5] = Status::step_underflow;
    results.t[6] *= 0.999;
    EXPECT_EQ(verdict().failed, 4);
  };
  for (const Solver& method : adaptive_methods(1e-10)) {
    check(Trial<Kepler>{{0, 40}, orbits, method}, verify_orbits<double>);
    Trial<Oscillator> springs{{0, 40}, oscillators(Uniform{-1, 2}, "t_end"), method};
    springs.values["zeta"] = Linspace{0, 1.5, 4};
    springs.values["omega"] = Linspace{0, 3, 7};
    check(springs, verify_adaptive_oscillators<double>);
  }
}

}  // namespace
}  // namespace covey::test
