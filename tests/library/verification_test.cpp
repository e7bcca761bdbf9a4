#include <cmath>

#include "covey/detail/base/transfer.hpp"
#include "covey/detail/verify/oscillator_reference.hpp"
#include "covey/detail/verify/verify_batch.hpp"
#include "support/trial.hpp"

namespace covey::test {
namespace {

constexpr int victim = 7;

/// Verifies a right result after `spoil` has changed it.
template <class Real = double, class Spoil>
Verdict verdict_after(Spoil spoil) {
  const Trial<Oscillator, Real> trial{{100, 20}, oscillators(500)};
  const auto inputs = trial.inputs();
  auto results = trial.run().samples;
  spoil(results);
  return verify_oscillators<Real>({inputs, results, trial.method}, 0, 20);
}

TEST(Verification, PassesARightResultAndNamesTheFirstWrongSample) {
  EXPECT_TRUE(verdict_after([](auto& /*results*/) {}).passed());
  const Verdict verdict = verdict_after([](auto& results) { results.states[0][victim] += 1e-11; });
  EXPECT_EQ(verdict.checked, 20);
  EXPECT_EQ(verdict.failed, 1);
  EXPECT_EQ(verdict.first_failed_sample, 100 + victim);
}

TEST(Verification, FailsEveryKindOfWrongResult) {
  EXPECT_EQ(verdict_after([](auto& r) { r.states[1][victim] = NAN; }).failed, 1);
  EXPECT_EQ(verdict_after([](auto& r) { r.states[0][victim] = INFINITY; }).failed, 1);
  EXPECT_EQ(verdict_after([](auto& r) { --r.steps[victim]; }).failed, 1);
  EXPECT_EQ(verdict_after([](auto& r) { r.t[victim] += 1e-9; }).failed, 1);
  EXPECT_EQ(verdict_after([](auto& r) { r.status[victim] = Status::running; }).failed, 1);
  EXPECT_EQ(verdict_after([](auto& r) { r.status[victim] = Status::max_steps; }).failed, 1);
  EXPECT_EQ(verdict_after([](auto& r) { std::swap(r.parameters[0][0], r.parameters[0][1]); }).failed, 2);
  EXPECT_EQ(verdict_after<float>([](auto& r) { r.states[0][victim] += 1e-3F; }).failed, 1);
}

TEST(Verification, FailsAHealthySampleThatClaimsToHaveBlownUp) {
  const Trial<Oscillator> trial{{0, 1}, oscillators(500)};
  auto results = Trial<Oscillator>{{0, 1}, oscillators(100)}.run().samples;
  results.status[0] = Status::non_finite;
  const auto inputs = trial.inputs();
  EXPECT_FALSE(verify_oscillators<double>({inputs, results, trial.method}, 0, 1).passed());
}

TEST(Verification, SeesOneMissingStepInEverySampleEvenInFloat32) {
  const Trial<Oscillator, float> trial{{0, 1000}, oscillators(1000)};
  const auto inputs = trial.inputs();
  auto results = trial.run().samples;
  results.states = Trial<Oscillator, float>{{0, 1000}, oscillators(999)}.run().samples.states;
  EXPECT_EQ(verify_oscillators<float>({inputs, results, trial.method}, 0, 1000).failed, 1000);
}

template <class T, class Change>
void change_victim(const Plane<T>& plane, Change change) {
  std::vector<T> values;
  download(Space(), plane, values);
  change(values[victim]);
  upload(Space(), values, plane);
}

/// The verdict of a run's own path, with its quick screen, after `spoil` has changed the planes.
template <class Real = double, class Spoil>
Verdict screened_verdict(const Trial<Oscillator, Real>& trial, Spoil spoil) {
  const auto ensemble = trial.generate();
  const auto draw = [&](const Ensemble<Real>& fresh, bool only_states) {
    draw_values(Space(), fresh, trial.values, {trial.seed}, only_states);
  };
  const InputSource<Real> source{draw, fingerprint_of_inputs(Space(), ensemble)};
  trial.plan(ensemble, {}).run();
  spoil(ensemble);
  return verify_batch(Space(), Reference::oscillator, ensemble, trial.method, 1, source);
}

TEST(Verification, ScreensOutEveryKindOfWrongResult) {
  for (const Values& values : {oscillators(Uniform{400, 600}), oscillators(Uniform{-6, -4}, "t_end")}) {
    const Trial<Oscillator> trial{{100, 77}, values};
    const auto failures = [&](auto plane_of, auto change) {
      const Verdict verdict =
          screened_verdict(trial, [&](const auto& all) { change_victim(plane_of(all), change); });
      EXPECT_EQ(verdict.checked, 77);
      EXPECT_EQ(verdict.first_failed_sample, verdict.passed() ? INT64_MAX : 100 + victim);
      return verdict.failed;
    };
    const auto x = [](const auto& all) { return all.states[0]; };
    EXPECT_EQ(failures(x, [](double& /*value*/) {}), 0);
    EXPECT_EQ(failures(x, [](double& value) { value += 1e-9 * (1 + std::abs(value)); }), 1);
    EXPECT_EQ(failures(x, [](double& value) { value = NAN; }), 1);
    EXPECT_EQ(failures(x, [](double& value) { value = INFINITY; }), 1);
    EXPECT_EQ(failures([](const auto& all) { return all.steps; }, [](int& steps) { --steps; }), 1);
    EXPECT_EQ(
        failures([](const auto& all) { return all.status; }, [](Status& end) { end = Status::running; }), 1);
    EXPECT_EQ(failures([](const auto& all) { return all.parameters[1]; },
                       [](double& zeta) { zeta = std::nextafter(zeta, 1); }),
              1);
  }
}

template <class Real>
void check_screen_for_missing_steps() {
  const Trial<Oscillator, Real> trial{{0, 1000}, oscillators(1000)};
  const auto one_step_short = [](const Ensemble<Real>& ensemble) {
    const auto fewer = Trial<Oscillator, Real>{{0, 1000}, oscillators(999)}.run().samples;
    for (const int k : {0, 1}) upload(Space(), fewer.states[k], ensemble.states[k]);
  };
  EXPECT_EQ(screened_verdict(trial, one_step_short).failed, 1000);
}

TEST(Verification, ScreensOutOneMissingStepInEverySample) {
  check_screen_for_missing_steps<double>();
  check_screen_for_missing_steps<float>();
}

template <class Real>
void check_edges_of_the_model() {
  const Values values{{"x", Grid{-1, 1, 3}},
                      {"v", Grid{0, 2, 2}},
                      {"omega", Grid{0, 120, 13}},
                      {"zeta", Grid{-0.5, 3, 8}},
                      {"steps", Grid{1, 20'001, 3}}};
  const Trial<Oscillator, Real> trial{{0, 3 * 2 * 13 * 8 * 3}, values};
  const auto inputs = trial.inputs();
  const auto results = trial.run().samples;
  const auto verdict = verify_oscillators<Real>({inputs, results, trial.method}, 0, trial.batch.size);
  EXPECT_TRUE(verdict.passed()) << verdict.failed << " failed; " << verdict.first_failure;
  const Verdict screened = screened_verdict(trial, [](const auto& /*planes*/) {});
  EXPECT_TRUE(screened.passed()) << screened.first_failure;
  EXPECT_EQ(screened.checked, verdict.checked);
}

TEST(Verification, PassesFreeCriticalGrowingAndVanishingOscillators) {
  check_edges_of_the_model<double>();
  check_edges_of_the_model<float>();
}

}  // namespace
}  // namespace covey::test
