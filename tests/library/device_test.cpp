// What can go wrong only on a GPU, and the proof that the simulated one notices it.

#include <gmock/gmock.h>

#include "covey/detail/codegen/gpu_source.hpp"
#include "support/trial.hpp"

namespace covey::test {
namespace {

TEST(Device, LoopsByItselfOrSaysWhyNot) {
  const Trial<Oscillator> trial{{0, 3000}, oscillators(LogUniform{1, 100})};
  const LoopChoice loop{{.variant = Variant::graph_while, .launches_per_graph = 10}};
  if (!objection_to(Variant::graph_while).empty()) {
    EXPECT_THAT(refusal([&] { trial.run(loop); }), testing::HasSubstr("needs CUDA"));
    EXPECT_THAT(variants_of_this_build(), testing::Not(testing::Contains(Variant::graph_while)));
    return;
  }
  const auto ensemble = trial.generate();
  int looks = 0;
  const RunReport report = trial.plan(ensemble, loop).run([&](const Progress&) { return ++looks > 0; });
  EXPECT_TRUE(same_results(trial.result(ensemble), trial.run()));
  EXPECT_EQ(looks, 1);
  EXPECT_EQ(report.launches, 3 + 10 * 11)
      << "the start, the deadline, the observer's survey, and a decision after each ten steps";
}

#ifdef KOKKOS_ENABLE_CUDA

/// Its threads' stacks together are more than any GPU has.
struct HugeStack {
  int* sink;

  KOKKOS_FUNCTION void operator()(const WarpGroup& thread_group) const {
    constexpr int words = 125'000;
    volatile int stack[words];
    stack[*sink % words] = thread_group.rank();
    *sink = stack[thread_group.rank()];
  }
};

TEST(Device, EndsAFailedLaunchWithItsError) {
  Launcher launcher(Space(), 0);
  const GroupKernel<HugeStack> kernel{{&launcher.counters()->next}, 1};
  EXPECT_THAT([&] { launcher.launch_warps("covey::test::stack", kernel); },
              testing::ThrowsMessage<DeviceError>(testing::HasSubstr("covey::test::stack: out of memory")));
  EXPECT_TRUE((Trial<Oscillator>{{0, 10}, oscillators(5)}.run().report.complete));
}

#endif

#ifdef COVEY_SIMULATED_GPU

TEST(Device, EndsAFailedLaunchWithItsError) {
  const Trial<Oscillator> trial{{0, 100}, oscillators(5)};
  for (const LoopChoice& loop : all_loops()) {
    Plan plan = trial.plan(trial.generate(), loop);
    simulated::fail_next_launch("out of stacks");
    EXPECT_THAT([&] { plan.run(); }, testing::ThrowsMessage<DeviceError>(testing::HasSubstr("out of stacks")))
        << loop.name();
  }
}

template <int N>
struct Decays {
  static constexpr std::array<std::string_view, N> states{};
  static constexpr auto parameters = names("k");

  template <class T>
  KOKKOS_FUNCTION static Vec<T, N> derivative(T /*t*/, const Vec<T, N>& y, const Vec<T, 1>& /*p*/) {
    return y;
  }
};

stepwise::SampleIo<double> without_samples() {
  return std::bit_cast<stepwise::SampleIo<double>>(std::array<char, sizeof(stepwise::SampleIo<double>)>{});
}

/// Its features take memory, and are never called.
template <int N, Scheme Method, int Processes, int Algebraic>
struct KnownDecays : CodeOf<Decays<N>> {
  static constexpr Scheme scheme = Method;
  static constexpr bool saves_times = true;
  static constexpr Shape shape = [] {
    Shape own = shape_of<Decays<N>>();
    own.features.processes = Processes;
    own.features.algebraic = Algebraic;
    own.features.conditions = own.features.events = Processes + Algebraic;
    return own;
  }();
};

template <int N, Scheme Method, int Processes = 0, int Algebraic = 0>
void expect_stack_as_estimated() {
  using Code = KnownDecays<N, Method, Processes, Algebraic>;
  using Task = stepwise::ThreadTask<Code, double, needs_jacobian(Method)>;
  const stepwise::SampleIo<double> no_samples = without_samples();
  Arena<double> counting;
  stepwise::Pool<Task>::Watched::make({}, {}, no_samples, counting, [](auto& /*stepper*/) {});
  const auto size = static_cast<double>(counting.used * sizeof(double));
  const std::int64_t estimate =
      codegen::gpu_stack_bytes(Code::shape, {.scheme = Method, .saves_times = true});
  EXPECT_NEAR(static_cast<double>(estimate), size + 1024, 0.1 * size)
      << N << " states under " << name_of(Method);
}

TEST(Device, KnowsAThreadsStackBeforeItCompiles) {
  expect_stack_as_estimated<50, Scheme::tsit5>();
  expect_stack_as_estimated<50, Scheme::rkf78>();
  expect_stack_as_estimated<50, Scheme::rodas4>();
  expect_stack_as_estimated<200, Scheme::automatic>();
  expect_stack_as_estimated<200, Scheme::euler, 1>();
  expect_stack_as_estimated<20, Scheme::rodas5p, 0, 1>();
}

template <class Body>
void launch_one_group(Policy policy, Body body) {
  Launcher(Space(), 0).launch("covey::test::fault", policy, GroupKernel<Body>{body, 1});
}

TEST(SimulatedGpu, HasTheWarpsThatWereAskedFor) {
  const char* asked = std::getenv("COVEY_SIMULATED_WARP");
  std::int64_t threads = 0;
  launch_one_group(Policy::range, [&](const auto& /*thread_group*/) { threads = warp::sum(1); });
  EXPECT_EQ(std::to_string(threads), asked != nullptr ? asked : "32");
}

TEST(SimulatedGpu, CatchesADivergentShuffle) {
  const auto shuffle_in_odd_threads = [](const auto& thread_group) {
    if (thread_group.rank() % 2 == 1) warp::from_rank(thread_group.rank(), 1);
  };
  EXPECT_DEATH(launch_one_group(Policy::range, shuffle_in_odd_threads), "divergent threads");
}

TEST(SimulatedGpu, CatchesABarrierThatOneWarpSkips) {
  const auto wait_in_later_warps = [](const auto& thread_group) {
    if (thread_group.rank() >= warp_width) thread_group.barrier();
  };
  EXPECT_DEATH(launch_one_group(Policy::team, wait_in_later_warps), "divergent threads");
}

TEST(SimulatedGpu, CatchesAHostRead) {
  const auto ensemble = Trial<Oscillator>{{0, 1}, oscillators(5)}.generate();
  EXPECT_DEATH(std::printf("%g", ensemble.states[0][0]),
               "the host touched device memory: covey::ensemble::x");
}

#endif

}  // namespace
}  // namespace covey::test
