// Launches that are cut short so that an observer is called.

#include "covey/detail/base/transfer.hpp"
#include "support/derivatives.hpp"
#include "support/trial.hpp"

namespace covey::test {
namespace {

// The plain loop's chunk is one sample, so it takes a launch for each and is given few.
bool is_plain(Variant variant) { return variant == Variant::plain; }
bool is_packed(Variant variant) { return !is_plain(variant); }
bool sorts_tiles(Variant variant) { return variant == Variant::binned || variant == Variant::automatic; }

/// With slices so short, a launch ends after the first chunk of each thread group.
template <class M>
void expect_same_bits_in_short_slices(const Trial<M>& trial, bool (*is_tried)(Variant) = nullptr) {
  const auto whole = trial.run();
  for (const LoopChoice& loop : all_loops({.steps_per_launch = 1000, .seconds_between_looks = 1e-9})) {
    if (trial.method.is_adaptive() && loop.options.variant == Variant::binned) continue;
    if (is_tried != nullptr && !is_tried(loop.options.variant)) continue;
    const auto ensemble = trial.generate();
    Plan plan = trial.plan(ensemble, loop);
    const RunReport first = plan.run([](const Progress&) { return false; });
    EXPECT_FALSE(first.complete) << loop.name();
    EXPECT_LT(first.sample_steps, whole.report.sample_steps) << loop.name();
    const auto sliced = trial.result(ensemble, plan.resume([](const Progress&) { return true; }));
    EXPECT_TRUE(same_results(sliced, whole)) << loop.name();
    EXPECT_EQ(sliced.report.sample_steps, whole.report.sample_steps) << loop.name();
  }
}

TEST(TimeSlices, CutEveryVariantShortToTheSameBits) {
  if (!on_cpu) GTEST_SKIP() << "a GPU's launches have no time limit";
  const int tiles = 2 * Space().concurrency();
  expect_same_bits_in_short_slices(Trial<Oscillator>{{0, 200 * tiles}, oscillators(Uniform{0, 3})}, is_plain);
  expect_same_bits_in_short_slices(Trial<Oscillator>{{0, 8192 * tiles}, oscillators(Uniform{0, 3})},
                                   is_packed);
  expect_same_bits_in_short_slices(
      Trial<Oscillator>{{0, 200 * tiles}, oscillators(Uniform{0, 3}), Rk4{0.01}, 1, {0.01}},
      [](Variant variant) { return !sorts_tiles(variant); });
  expect_same_bits_in_short_slices(
      Trial<Oscillator>{{0, 8192 * tiles}, oscillators(Uniform{0, 3}), Rk4{0.01}, 1, {0.01}}, sorts_tiles);
  expect_same_bits_in_short_slices(
      Trial<Oscillator>{{0, 200 * tiles}, oscillators(Uniform{0, 0.1}, "t_end"), Rodas4{1e-3, 1e-3}});
}

TEST(TimeSlices, LetAGradientOfOneLongSampleBeAbandonedAndResumed) {
  if (!on_cpu) GTEST_SKIP() << "a GPU's launches have no time limit";
  if (std::string_view(Space::name()) == "Threads")
    GTEST_SKIP() << "Threads cannot leave a gradient within a sample";
  const Trial<Forced> trial{{0, 1}, forced(1, 0, 0, 1, 5e6), Rk4{0.01}};
  const auto ensemble = trial.generate();
  const auto gradient = Gradient<double>::allocate(Space(), ensemble);
  Kokkos::deep_copy(gradient.weights[0], 1.0);
  Plan plan = forced_gradient_plan(trial.method, ensemble, gradient);
  const Observer pause = [](const Progress&) { return false; };
  const RunReport abandoned = plan.run(pause);
  EXPECT_FALSE(abandoned.complete);
  EXPECT_EQ(abandoned.sample_steps, 0);
  // The sample starts again, so it can be made short.
  Kokkos::deep_copy(ensemble.t_end, 40);
  const RunReport resumed = plan.resume(pause);
  EXPECT_TRUE(resumed.complete);
  EXPECT_EQ(resumed.sample_steps, 4000);
  std::vector<double> by_drift;
  download(Space(), gradient.by_parameters[2], by_drift);
  EXPECT_NEAR(by_drift[0], 40, 1e-9);
}

}  // namespace
}  // namespace covey::test
