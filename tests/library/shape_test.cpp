// loop.team_size, loop.vector_length, loop.chunk_size and loop.schedule.

#include <gmock/gmock.h>

#include "support/trial.hpp"

namespace covey::test {
namespace {

using testing::HasSubstr;

const std::vector<LoopOptions> odd_shapes{
    {.vector_length = 1, .chunk_size = 1, .schedule = LoopSchedule::dynamic},
    {.vector_length = 8, .chunk_size = 77, .schedule = LoopSchedule::static_},
    {.vector_length = on_cpu ? 32 : std::min(32, warp_width),
     .chunk_size = 600,
     .schedule = LoopSchedule::dynamic}};

TEST(Shapes, ChangeNoBitOfFixedSteps) {
  Trial<Oscillator> trial{{0, 1300}, oscillators(Uniform{-0.2, 0.3}, "t_end")};
  trial.values["t0"] = Uniform{0, 0.1};
  for (const LoopOptions& shape : odd_shapes) run_all_loops(trial, shape);
}

TEST(Shapes, ChangeNoBitOfWatchedSteps) {
  for (const LoopOptions& shape : odd_shapes) {
    run_all_loops(Trial<Oscillator>{{0, 700}, oscillators(Uniform{0, 0.2}, "t_end"), Rk4{0.01}, 1, {0.05}},
                  shape);
    run_all_loops(Trial<Oscillator>{{0, 700}, oscillators(Uniform{0, 0.5}, "t_end"), Dopri5{1e-5, 1e-5}},
                  shape);
  }
}

LaunchShape shape_used(const LoopOptions& options) {
  return Trial<Oscillator>{{0, 5000}, oscillators(Uniform{0, 9})}.run({options}).report.shape;
}

TEST(Shapes, HaveATeamSizeWithoutAWish) {
  EXPECT_GE(shape_used({.variant = Variant::fused, .policy = Policy::team}).team_size, 1);
}

TEST(Shapes, AreReportedAsTheyWereUsed) {
  const int team_size = on_cpu ? 1 : 16;
  const auto used = [&](Variant variant, Policy policy) {
    return shape_used({.variant = variant,
                       .policy = policy,
                       .team_size = team_size,
                       .vector_length = 4,
                       .chunk_size = 384,
                       .schedule = LoopSchedule::dynamic});
  };
  const auto on_cpu_only = [](LoopSchedule schedule) { return on_cpu ? schedule : LoopSchedule::automatic; };
  const LoopSchedule dynamic = on_cpu_only(LoopSchedule::dynamic);
  const int lanes = on_cpu ? 0 : 4;
  EXPECT_EQ(used(Variant::plain, Policy::team), (LaunchShape{team_size, 4, 384, dynamic}));
  EXPECT_EQ(used(Variant::plain, Policy::range), (LaunchShape{0, 0, on_cpu ? 384 : 0, dynamic}));
  EXPECT_EQ(used(Variant::fused, Policy::team), (LaunchShape{team_size, lanes, 384, dynamic}));
  EXPECT_EQ(used(Variant::fused, Policy::range), (LaunchShape{0, 0, 384, dynamic}));
  EXPECT_EQ(used(Variant::graph, Policy::team),
            (LaunchShape{team_size, lanes, 384, on_cpu_only(LoopSchedule::static_)}));
  EXPECT_EQ(used(Variant::binned, Policy::team), (LaunchShape{on_cpu ? 1 : 64, 0, 384, dynamic}));
}

TEST(Shapes, ThatCannotLaunchAreRefusedByThePlan) {
  const Trial<Oscillator> trial{{0, 10}, oscillators(5)};
  const auto plan = [&](const LoopOptions& options) {
    return refusal([&] { trial.plan(trial.generate(), {options}); });
  };
  EXPECT_THAT(plan({.vector_length = 3}), HasSubstr("power of two"));
  EXPECT_THAT(plan({.chunk_size = -1}), HasSubstr("chunk_size"));
  EXPECT_THAT(plan({.team_size = 1025}), HasSubstr("1025"));
  if (on_cpu) return;
  for (const Variant variant : variants_of_this_build()) {
    EXPECT_THAT(plan({.variant = variant, .policy = Policy::team, .team_size = 40}),
                HasSubstr("whole warps"));
    EXPECT_THAT(plan({.variant = variant, .policy = Policy::team, .team_size = 256, .vector_length = 8}),
                HasSubstr("1024 threads"));
  }
  EXPECT_THAT(plan({.variant = Variant::binned, .policy = Policy::team, .chunk_size = 50'000}),
              HasSubstr("scratch memory"));
}

}  // namespace
}  // namespace covey::test
