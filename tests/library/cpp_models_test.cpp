// What a model in C++ gets through its recording, and through a session.

#include <gmock/gmock.h>
#include <unistd.h>

#include <filesystem>

#include "covey/detail/base/transfer.hpp"
#include "support/derivatives.hpp"
#include "support/trial.hpp"

namespace covey::test {
namespace {

Values balls() {
  return {{"h", Uniform{1, 2}}, {"v", 0},      {"restitution", 0.8}, {"period", 0.7},
          {"kick", 1},          {"drag", 0.1}, {"t_end", 2}};
}

template <class M>
void expect_recording_has_the_same_bits(const Trial<M>& trial) {
  const Ensemble<double> ensemble = trial.generate();
  Plan(Space(), equations_of(M{}), trial.method, ensemble).run();
  EXPECT_TRUE(same_results(trial.result(ensemble), trial.run()));
}

template <int N>
constexpr bool takes_two_values = requires { Vec<double, N>{1.0, 0}; };
static_assert(takes_two_values<2> && !takes_two_values<3>, "a forgotten derivative must not pass for 0");

TEST(Recording, HasTheBitsOfTheCompiledModel) {
  expect_recording_has_the_same_bits(Trial<Ball>{{0, 20}, balls(), Dopri5{1e-8, 1e-8}, 1, {0.5, 1.5}});
  const Values gates{{"y", Uniform{0, 1}}, {"slope", 1}, {"rate", Uniform{-4, 1}}, {"floor", 0.4},
                     {"ceiling", 1.5},     {"mark", 1},  {"limit", 0.1},           {"t_end", 2}};
  expect_recording_has_the_same_bits(Trial<Gated>{{0, 50}, gates, Rk4{0.01}});
}

TEST(Recording, GivesAModelTheSymplecticMethods) {
  const Values orbit{{"mu", 1},   {"a", 1},        {"e", 0.5},    {"cos_inclination", 1},
                     {"node", 0}, {"argument", 0}, {"t_end", 600}};
  const Solver method{.dt = 0.03, .scheme = Scheme::symplectic4};
  const auto end = Trial<Kepler>{{0, 1}, orbit, method}.run().samples.states;
  const double energy =
      (end[3][0] * end[3][0] + end[4][0] * end[4][0]) / 2 - 1 / std::hypot(end[0][0], end[1][0]);
  EXPECT_NEAR(energy, -0.5, 1e-7);
  EXPECT_THAT(refusal([&] { Trial<Oscillator>{{0, 1}, oscillators(1.0), method}.run(); }),
              testing::HasSubstr("needs a separable model"));
}

/// x is driven by the first process, and y by both.
struct Shaken {
  static constexpr auto states = names("x", "y");
  static constexpr auto parameters = names("s");

  template <class T>
  KOKKOS_FUNCTION static Vec<T, 2> derivative(const Vec<T, 2>& y, const Vec<T, 1>& /*p*/) {
    return {-y[0], -y[1]};
  }

  template <class T>
  KOKKOS_FUNCTION static Vec<T, 4> diffusion(T /*t*/, const Vec<T, 2>& /*y*/, const Vec<T, 1>& p) {
    return {p[0], T(0), T(2), T(3)};
  }
};

TEST(Recording, GivesAModelNoise) {
  const Values values{{"x", 0}, {"y", 0}, {"s", 0.5}, {"t_end", 5}};
  const Summary summary =
      Trial<Shaken>{{0, 4000}, values, {.dt = 0.05, .scheme = Scheme::sra1}}.run().summary;
  EXPECT_NEAR(summary.states[0].statistics().std, 0.5 / std::sqrt(2), 0.015);
  EXPECT_NEAR(summary.states[1].statistics().std, std::sqrt(13.0 / 2), 0.1);
  EXPECT_THAT(refusal([&] { Trial<Shaken>{{0, 1}, values}.run(); }),
              testing::HasSubstr("rk4 takes no noise"));
}

#ifdef COVEY_ON_CPU

/// Each state decays into the next.
struct Chain {
  static constexpr auto states =
      names("a", "b", "c", "d", "e", "f", "g", "h", "i", "j", "k", "l", "m", "n", "o", "p");
  static constexpr auto parameters = names("rate");

  template <class T>
  KOKKOS_FUNCTION static Vec<T, 16> derivative(const Vec<T, 16>& y, const Vec<T, 1>& p) {
    Vec<T, 16> change;
    for (int k = 0; k < 16; ++k) change[k] = p[0] * ((k > 0 ? y[k - 1] : T(0)) - y[k]);
    return change;
  }
};

TEST(Recording, GivesALargeModelTheSparseLu) {
  Values values{{"rate", 3}, {"t_end", 2}};
  for (const std::string_view state : Chain::states) values[std::string(state)] = state == "a" ? 1.0 : 0.0;
  const Rodas4 method{1e-9, 1e-12};
  const auto ensemble = generate<Chain>(Space(), method, {.size = 1}, values);
  EXPECT_NE(Plan(Space(), Chain{}, method, ensemble).run().model_code, ModelCode::built_in);
  for (int k = 0; k < 16; ++k)
    EXPECT_NEAR(ensemble.states[k][0], std::pow(6, k) * std::exp(-6) / std::tgamma(k + 1), 1e-8) << k;
}

#endif

TEST(Recording, GivesAGradientThroughEvents) {
  const Dopri5 method{1e-10, 1e-10};
  const auto forward = Trial<BallByTwo>{{0, 9}, balls(), method, 1, {}, {"h", "kick"}}.run().samples;
  const Trial<Ball> trial{{0, 9}, balls(), method};
  const Ensemble<double> ensemble = trial.generate();
  const auto gradient = Gradient<double>::allocate(Space(), ensemble);
  Kokkos::deep_copy(gradient.weights[0], 1.0);
  ASSERT_TRUE(objective_plan(Space(), equations_of(Ball{}), method, ensemble, gradient).run().complete);
  std::vector<double> by_kick;
  download(Space(), gradient.by_parameters[2], by_kick);
  EXPECT_GT(std::abs(by_kick[0]), 0.01);
  EXPECT_THAT(by_kick, testing::Pointwise(testing::DoubleNear(1e-7), forward.sensitivities[2]));
  EXPECT_EQ(trial.result(ensemble).samples.states, trial.inputs().states);
  EXPECT_EQ(trial.result(ensemble).samples.status, forward.status);
}

Deck deck_of_balls() {
  return Deck::from_text(R"(
    ensemble.samples = 300
    loop.batch_size = 100
    values = { h = { uniform = [1, 2] }, v = 0, restitution = 0.8, period = 0.7, kick = 1, drag = 0.1, t_end = 2 }
    )",
                         "balls.toml");
}

/// One that has halted has no samples.
Outcome outcome_of(Session session) { return session.run().value_or(Outcome{}); }

Accuracy accuracy_of(const Outcome& outcome) {
  return outcome.findings ? outcome.findings->accuracy : Accuracy{};
}

TEST(SessionOfACppModel, ResumesFromItsCheckpoint) {
  const std::filesystem::path folder = testing::TempDir() + "covey_balls_" + std::to_string(getpid());
  RunSpec spec = deck_of_balls().use_model(Ball{}).resolve();
  const Outcome whole = outcome_of(Session(spec));
  EXPECT_EQ(whole.run.model_code, ModelCode::built_in);
  EXPECT_EQ(whole.summary.statistics(0).count, 300);
  EXPECT_EQ(accuracy_of(whole).checked, 300);

  double done = 0;
  const SessionOptions halting{.checkpoint = folder,
                               .progress = [&](double share) { done = share; },
                               .wants_stop = [&] { return done > 0.3; }};
  EXPECT_FALSE(Session(spec, halting).run());
  EXPECT_EQ(outcome_of(Session(spec, {.checkpoint = folder})).summary.checksum, whole.summary.checksum);
  std::filesystem::remove_all(folder);
}

TEST(SessionOfACppModel, IsCheckedAsAnyRunIs) {
  RunSpec spec =
      deck_of_balls().use_model(Ball{}).set({"solver.dt", "0.5", ""}).set({"values.drag", "3", ""}).resolve();
  EXPECT_GT(accuracy_of(outcome_of(Session(spec))).doubtful, 0);
}

struct Scaled : Forced {
  double factor;

  template <class T>
  KOKKOS_FUNCTION Vec<T, 1> derivative(T /*t*/, const Vec<T, 1>& y, const Vec<T, 3>& /*p*/) const {
    return {T(factor) * y[0]};
  }
};

TEST(SessionOfACppModel, KnowsItsModelByItsArithmetic) {
  EXPECT_EQ(equations_of(Scaled{{}, 1}).text(), equations_of(Scaled{{}, 1}).text());
  EXPECT_NE(equations_of(Scaled{{}, 1}).text(), equations_of(Scaled{{}, 2}).text());
  EXPECT_THAT(resolved_deck_text(deck_of_balls().use_model(Ball{}).resolve()),
              testing::HasSubstr(equations_of(Ball{}).text()));
}

TEST(SessionOfACppModel, RefusesASecondModel) {
  EXPECT_THAT(refusal([] { deck_of_balls().set({"model.name", "lorenz", ""}).use_model(Ball{}).resolve(); }),
              testing::HasSubstr("the program gives this deck its model"));
}

}  // namespace
}  // namespace covey::test
