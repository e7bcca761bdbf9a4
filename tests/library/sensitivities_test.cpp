#include <gmock/gmock.h>

#include "support/derivatives.hpp"
#include "support/trial.hpp"

namespace covey::test {
namespace {

Values throws(const Distribution& drag, double rise = 12) {
  return {{"x", 0.0},  {"h", 0.0},  {"u", Uniform{5, 20}}, {"w", rise},
          {"c", drag}, {"g", 9.81}, {"t_end", 100.0}};
}

TEST(Sensitivities, MatchAClosedFormUnderEveryMethod) {
  for (const Solver& method : all_methods(1e-11, 0.003)) {
    Trial<ForcedByTwo> trial{{0, 60}, forced(Uniform{0.2, 0.6}, 0.7, 0, 0, Uniform{-1, 1}), method};
    trial.sensitivities = {"square", "y"};
    const auto start = trial.inputs();
    const auto end = trial.run().samples;
    for (int i = 0; i < 60; ++i) {
      const double y = end.states[0][i];
      EXPECT_NEAR(end.sensitivities[0][i], y * y * end.t[i], 1e-8) << name_of(method.scheme);
      EXPECT_NEAR(end.sensitivities[1][i], std::pow(y / start.states[0][i], 2), 1e-8)
          << name_of(method.scheme);
    }
  }
}

TEST(Sensitivities, FollowAModelThatUsesTheTime) {
  for (const Solver& method : all_methods(1e-11, 0.003)) {
    Trial<ForcedByTwo> trial{{0, 5}, forced(1.0, 0, 0.5, 0.1, Uniform{1, 3}), method};
    trial.sensitivities = {"wave", "drift"};
    const auto end = trial.run().samples;
    for (int i = 0; i < 5; ++i) {
      EXPECT_NEAR(end.sensitivities[0][i], std::sin(end.t[i]), 1e-9) << name_of(method.scheme);
      EXPECT_NEAR(end.sensitivities[1][i], end.t[i], 1e-9) << name_of(method.scheme);
    }
  }
}

TEST(Sensitivities, LeaveEveryOtherBitAsItWas) {
  for (const Solver& method : all_methods(1e-6, 0.01)) {
    // Some of these blow up, and the last has a sensitivity that overflows while its state does not.
    for (const Values& values : {forced(Uniform{-1, 2}, 1, 0.5, 0.1, 1.5), forced(1e200, 0, 0.5, 0.1, 1.5)}) {
      const Trial<Forced> plain{{0, 70}, values, method};
      const Trial<ForcedByTwo> with{{0, 70}, values, method, 1, {}, {"square", "y"}};
      Result<double> result = with.run();
      result.samples.sensitivities.clear();
      EXPECT_TRUE(same_results(result, plain.run())) << name_of(method.scheme);
    }
    const Trial<Projectile> plain{{0, 70}, throws(Uniform{0, 0.1}), method, 1, {0.5, 2}};
    Result<double> result =
        Trial<ProjectileByTwo>{{0, 70}, plain.values, method, 1, plain.times, {"c", "w"}}.run();
    result.samples.sensitivities.clear();
    EXPECT_TRUE(same_results(result, plain.run())) << name_of(method.scheme);
  }
}

TEST(Sensitivities, HaveTheSameBitsInEveryVariant) {
  run_all_loops(Trial<ForcedByTwo>{
      {0, 130}, forced(Uniform{-1, 2}, 1, 0.5, 0.1, Uniform{-1, 1}), Rk4{0.02}, 1, {}, {"wave", "y"}});
  for (const Solver& method : std::vector<Solver>{Dopri5{1e-4, 1e-4}, Rodas4{1e-2, 1e-2}})
    run_all_loops(Trial<ProjectileByTwo>{{0, 60}, throws(Uniform{0, 0.1}), method, 1, {}, {"c", "w"}});
}

TEST(Sensitivities, SurviveAPauseAndASecondRun) {
  const Trial<ForcedByTwo> trial{{0, 60},      forced(Uniform{-1, 0}, 1, 0.5, 0.1, 1.0), Rk4{0.01}, 1, {},
                                 {"wave", "y"}};
  const LoopChoice fused{{.variant = Variant::fused}};
  const auto paused = trial.generate();
  ASSERT_FALSE(trial.plan(paused, fused).run([](const Progress&) { return false; }).complete);
  const auto resumed = trial.generate();
  resumed.restore(Space(), paused.snapshot(Space()));
  Plan plan = trial.plan(resumed, {});
  plan.take_over();
  EXPECT_TRUE(same_results(trial.result(resumed), trial.run()));
  fill(Space(), resumed, trial.values, trial.seed);
  plan.run();
  EXPECT_TRUE(same_results(trial.result(resumed), trial.run()));
}

// In a vacuum a throw lasts 2 w / g, and lands at u times that.
TEST(Sensitivities, IncludeTheShiftOfAStop) {
  for (const Solver& method : all_methods(1e-10, 0.01)) {
    const Trial<ProjectileByTwo> trial{{0, 9}, throws(0.0), method, 1, {}, {"w", "g"}};
    const auto end = trial.run().samples;
    for (int i = 0; i < 9; ++i) {
      const double u = end.states[2][i];
      const double by_w = 2 / 9.81;
      const double by_g = -2 * 12 / (9.81 * 9.81);
      const std::vector<double> expected{u * by_w, 0, 0, -1, u * by_g, 0, 0, 0, by_w, by_g};
      for (std::size_t k = 0; k < expected.size(); ++k)
        EXPECT_NEAR(end.sensitivities[k][i], expected[k], 1e-9) << name_of(method.scheme) << ", column " << k;
    }
  }
}

TEST(Sensitivities, OfAStopUnderDragMatchDifferences) {
  const auto range = [](double drag) {
    return Trial<Projectile>{{0, 1}, throws(drag), Rkf78{1e-13, 1e-13}}.run().samples;
  };
  const auto less = range(0.05 - 1e-6);
  const auto more = range(0.05 + 1e-6);
  for (const Solver& method : all_methods(1e-10, 0.002)) {
    const auto end = Trial<ProjectileByTwo>{{0, 1}, throws(0.05), method, 1, {}, {"c", "w"}}.run().samples;
    EXPECT_NEAR(end.sensitivities[0][0], (more.states[0][0] - less.states[0][0]) / 2e-6, 1e-5);
    EXPECT_NEAR(end.sensitivities[8][0], (more.t[0] - less.t[0]) / 2e-6, 1e-6) << name_of(method.scheme);
  }
}

TEST(Sensitivities, RefuseBadNamesAndAModelThatLacksThem) {
  const auto refusal = [](const char* text) {
    return testing::ThrowsMessage<InputError>(testing::HasSubstr(text));
  };
  const auto by = [](const Names& names) {
    return Trial<ForcedByTwo>{{0, 1}, forced(1.0, 0, 0, 0, 1.0), Rk4{0.1}, 1, {}, names};
  };
  EXPECT_THAT([&] { by({"wave", "dirft"}).generate(); }, refusal("did you mean 'drift'"));
  EXPECT_THAT([&] { by({"y", "y"}).generate(); }, refusal("stands twice"));
  EXPECT_THAT([&] { by({"y"}).run(); }, refusal("differentiated<1>"));
  EXPECT_THAT([&] { Plan(Space(), Forced{}, Solver{0.1}, by({"y", "wave"}).generate()); },
              refusal("differentiated<2>"));
}

}  // namespace
}  // namespace covey::test
