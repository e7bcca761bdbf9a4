#include <gmock/gmock.h>

#include <set>

#include "support/trial.hpp"

namespace covey::test {
namespace {

using testing::Contains;
using testing::Each;
using testing::HasSubstr;
using testing::StartsWith;

struct NoDerivative {
  [[maybe_unused]] static constexpr auto states = names("x");
  [[maybe_unused]] static constexpr auto parameters = names();
};
static_assert(Model<Oscillator> && Model<Lorenz> && Model<Forced>);
static_assert(!Model<NoDerivative> && !Model<int>);

TEST(Plan, RefusesBadArgumentsByValue) {
  const Trial<Oscillator> trial{{0, 10}, oscillators(5)};
  const auto ensemble = trial.generate();
  const auto plan = [&](Rk4 method, LoopOptions options = {}) {
    return refusal([&] { const Plan made(Space(), Oscillator{}, method, ensemble, options); });
  };
  EXPECT_THAT(plan({.dt = -0.5}), HasSubstr("-0.5"));
  EXPECT_THAT(plan({.dt = NAN}), HasSubstr("nan"));
  EXPECT_THAT(plan({.dt = 1, .max_steps = 3'000'000'000}), HasSubstr("3000000000"));
  EXPECT_THAT(plan({.dt = 1}, {.steps_per_launch = -3}), HasSubstr("steps_per_launch"));
  EXPECT_THAT(plan({.dt = 1}, {.team_size = 100'000}), HasSubstr("100000"));
  EXPECT_THAT(refusal([&] { const Plan made(Space(), Lorenz{}, trial.method, ensemble); }),
              HasSubstr("sigma"));
  EXPECT_THAT(refusal([&] { trial.plan(ensemble, {}).resume(); }), HasSubstr("no run"));

  auto short_plane = ensemble;
  short_plane.parameters[1] = Plane<double>("short", 9);
  EXPECT_THAT(refusal([&] { trial.plan(short_plane, {}); }), HasSubstr("'zeta' has 9"));
}

TEST(Plan, RefusesValuesThatDoNotFitTheModel) {
  const auto generate_with = [](const std::string& name, const Distribution& value) {
    Trial<Oscillator> trial{{0, 10}, oscillators(5)};
    trial.values[name] = value;
    return refusal([&] { trial.generate(); });
  };
  EXPECT_THAT(generate_with("omgea", 1), HasSubstr("did you mean 'omega'"));
  EXPECT_THAT(generate_with("t_end", 1), HasSubstr("not both"));
  EXPECT_THAT(generate_with("x", column({1, 2})), HasSubstr("samples 0 to 9"));
  EXPECT_THAT(generate_with("x", LogUniform{0, 1}), HasSubstr("above 0"));
}

TEST(Plan, RunsAgainOnWhatTheEnsembleThenHolds) {
  const Trial<Oscillator> trial{{0, 300}, oscillators(LogUniform{1, 200})};
  for (const LoopChoice& loop : all_loops()) {
    const auto ensemble = trial.generate();
    Plan plan = trial.plan(ensemble, loop);
    fill(Space(), ensemble, oscillators(LogUniform{1, 90}), 99);
    plan.run();
    fill(Space(), ensemble, trial.values, trial.seed);
    const auto again = trial.result(ensemble, plan.run());
    EXPECT_TRUE(same_results(again, trial.run())) << loop.name();
    EXPECT_EQ(again.report.sample_steps, again.summary.sample_steps) << loop.name();
  }
}

TEST(Plan, ReordersOneViewThatServesAsTwoParameters) {
  const Trial<Oscillator> trial{{0, 300}, oscillators(LogUniform{1, 500})};
  const auto run = [&](Variant variant) {
    auto ensemble = trial.generate();
    ensemble.parameters[0] = ensemble.parameters[1];
    return trial.result(ensemble, trial.plan(ensemble, {{.variant = variant}}).run());
  };
  EXPECT_TRUE(same_results(run(Variant::reordered), run(Variant::per_sample)));
}

TEST(Plan, RestoresTheOrderIfTheObserverThrows) {
  const Trial<Oscillator> trial{{0, 300}, oscillators(LogUniform{1, 500})};
  const auto ensemble = trial.generate();
  int calls = 0;
  const Observer throws = [&](const Progress&) {
    return ++calls < 4 ? true : throw std::runtime_error("stop");
  };
  EXPECT_THROW(trial.plan(ensemble, {{.variant = Variant::reordered}}).run(throws), std::runtime_error);
  EXPECT_EQ(trial.result(ensemble).samples.parameters, trial.inputs().parameters);
}

/// What a Kokkos tool sees while this object lives.
class Tool {
 public:
  static inline std::set<std::string> kernels;
  static inline std::set<std::string> views;
  static inline std::set<std::string> regions;
  static inline std::int64_t launches = 0;

  Tool() {
    namespace tools = Kokkos::Tools::Experimental;
    const auto on_kernel = [](const char* label, std::uint32_t /*device*/, std::uint64_t* /*id*/) {
      kernels.insert(label);
      ++launches;
    };
    tools::set_begin_parallel_for_callback(on_kernel);
    tools::set_begin_parallel_reduce_callback(on_kernel);
    tools::set_begin_parallel_scan_callback(on_kernel);
    tools::set_push_region_callback([](const char* label) { regions.insert(label); });
    tools::set_allocate_data_callback([](Kokkos::Tools::SpaceHandle /*space*/, const char* label,
                                         const void* /*data*/,
                                         std::uint64_t /*bytes*/) { views.insert(label); });
  }
  Tool(const Tool&) = delete;
  Tool& operator=(const Tool&) = delete;

  ~Tool() {
    Kokkos::Tools::Experimental::set_callbacks({});
    kernels = views = regions = {};
    launches = 0;
  }
};

/// Kokkos's own kernels and scratch memory carry its name.
std::set<std::string> ours(std::set<std::string> labels) {
  std::erase_if(labels, [](const std::string& label) { return label.starts_with("Kokkos::"); });
  return labels;
}

TEST(Labels, NameEveryKernelViewAndPhase) {
  if (on_simulated_gpu) GTEST_SKIP() << "the simulated GPU is itself a Kokkos tool";
  const Trial<Oscillator> trial{{0, 300}, oscillators(LogUniform{1, 200})};
  const Tool tool;
  for (const LoopChoice& loop : all_loops()) trial.run(loop);
  EXPECT_THAT(ours(Tool::kernels), Each(StartsWith("covey::")));
  EXPECT_THAT(ours(Tool::views), Each(StartsWith("covey::")));
  EXPECT_THAT(Tool::kernels, Contains("covey::kernels::persistent"));
  EXPECT_THAT(Tool::views, Contains("covey::ensemble::omega"));
  for (const Variant variant : variants_of_this_build()) {
    EXPECT_THAT(Tool::regions, Contains("covey::loops::" + std::string(name_of(variant))));
  }
}

TEST(Labels, ShowThatARunAllocatesNothingAndCountsItsLaunches) {
  if (on_simulated_gpu) GTEST_SKIP() << "the simulated GPU is itself a Kokkos tool";
  const Trial<Oscillator> trial{{0, 5000}, oscillators(LogUniform{1, 200})};
  for (const LoopChoice& loop : all_loops()) {
    const auto ensemble = trial.generate();
    Plan plan = trial.plan(ensemble, loop);
    const Tool tool;
    const RunReport report = plan.run();
    EXPECT_THAT(ours(Tool::views), testing::IsEmpty()) << loop.name();
    // Tools do not see the nodes of a graph.
    if (on_cpu && loop.options.variant != Variant::graph) {
      EXPECT_EQ(report.launches, Tool::launches) << loop.name();
    }
  }
}

}  // namespace
}  // namespace covey::test
