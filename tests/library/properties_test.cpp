// Seeded through RC_PARAMS in CMakeLists.txt.

#include <gtest/gtest.h>

#ifdef COVEY_HAS_RAPIDCHECK

#include <rapidcheck.h>

#include <cmath>

#include "covey/detail/verify/oscillator_reference.hpp"
#include "support/trial.hpp"

namespace covey::test {
namespace {

int between(int least, int most) {
  return *rc::gen::resize(rc::kNominalSize, rc::gen::inRange(least, most + 1));
}

template <class Real>
Trial<Oscillator, Real> any_trial() {
  const double dt = std::pow(10.0, between(-6, 3));
  Trial<Oscillator, Real> trial{{between(0, 1 << 30), between(1, 300)},
                                oscillators(Uniform{0, 1.0 * between(0, 300)})};
  if (between(0, 1) == 1) {
    trial.values = oscillators(Normal{0, 100 * dt}, "t_end");
    trial.values["t0"] = Uniform{-dt, 20 * dt};
  }
  // From nearly free flight to unstable, and from growing to overdamped.
  trial.values["omega"] = LogUniform{1e-4 / dt, 4 / dt};
  trial.values["zeta"] = Uniform{-0.1, 0.5 * between(0, 6)};
  trial.method = {.dt = dt, .max_steps = between(0, 400)};
  trial.seed = between(0, 1000);
  return trial;
}

LoopChoice any_arm() {
  const LoopOptions options{.steps_per_launch = between(0, 40),
                            .compact_every = between(0, 70),
                            .launches_per_graph = between(1, 20)};
  const std::vector<LoopChoice> loops = all_loops(options);
  return loops[between(0, static_cast<int>(loops.size()) - 1)];
}

template <class Real>
void any_arm_matches_the_reference() {
  const auto trial = any_trial<Real>();
  const auto result = trial.run(any_arm());
  RC_ASSERT(static_cast<bool>(same_results(result, trial.run())));
  const auto inputs = trial.inputs();
  const auto verdict = verify_oscillators<Real>({inputs, result.samples, trial.method}, 0, trial.batch.size);
  RC_ASSERT(verdict.first_failure == std::string());
}

TEST(Properties, AnyLoopGivesTheSameVerifiedBitsInFloat64) {
  EXPECT_TRUE(rc::check(any_arm_matches_the_reference<double>));
}

TEST(Properties, AnyLoopGivesTheSameVerifiedBitsInFloat32) {
  EXPECT_TRUE(rc::check(any_arm_matches_the_reference<float>));
}

TEST(Properties, AnySplitIntoBatchesGivesTheSameSummary) {
  EXPECT_TRUE(rc::check([] {
    const auto whole = any_trial<double>();
    auto head = whole;
    auto tail = whole;
    head.batch.size = between(0, static_cast<int>(whole.batch.size));
    tail.batch = {whole.batch.first + head.batch.size, whole.batch.size - head.batch.size};
    Summary parts = tail.run(any_arm()).summary;
    parts += head.run(any_arm()).summary;
    const Summary expected = whole.run().summary;
    RC_ASSERT(parts.checksum == expected.checksum);
    RC_ASSERT(parts.status_counts == expected.status_counts);
    const auto figures = [](const Summary& summary) {
      const Statistics s = summary.states[1].statistics();
      return std::vector{s.mean, s.std, s.min, s.max};
    };
    RC_ASSERT(same_bits(figures(parts), figures(expected)));
  }));
}

}  // namespace
}  // namespace covey::test

#else

TEST(Properties, NeedRapidCheck) { GTEST_SKIP() << "RapidCheck was not found"; }

#endif
