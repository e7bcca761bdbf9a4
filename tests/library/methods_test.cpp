// The methods that need the graph, and `auto`, through the library and so on a simulated GPU too.

#include <cmath>
#include <numeric>

#include "covey/detail/equations/equations.hpp"
#include "support/trial.hpp"

namespace covey::test {
namespace {

HostSamples<double> solved(const Equations& model, const Solver& method, const Values& values,
                           const Batch& batch, const LoopOptions& options = {}) {
  Layout layout = with_times(model.layout(), values);
  layout.fit_to(method);
  const auto ensemble = Ensemble<double>::allocate(Space(), layout, batch);
  fill(Space(), ensemble, values);
  Plan(Space(), model, method, ensemble, options).run();
  HostSamples<double> samples;
  ensemble.copy_to(Space(), method, samples);
  return samples;
}

double average(const std::vector<double>& numbers) {
  return std::reduce(numbers.begin(), numbers.end()) / static_cast<double>(numbers.size());
}

TEST(Noise, IsFoundBetweenStepsInEveryVariantAndSlice) {
  const Equations model("x' = 1 + noise(1)", {{"level", Trigger::when, {"x > 1"}}});
  const Solver method{.dt = 0.05, .scheme = Scheme::sra1, .seed = 7};
  const Values values{{"x", 0}, {"t_end", 100}};
  const auto all = solved(model, method, values, {0, 4000});
  // The ends of the steps alone would give 1.13.
  EXPECT_NEAR(average(all.t), 1, 0.06);
  const std::vector<double> expected(all.t.begin() + 100, all.t.begin() + 170);
  for (const LoopChoice& loop : all_loops())
    EXPECT_EQ(solved(model, method, values, {100, 70}, loop.options).t, expected) << loop.name();
}

TEST(AlgebraicStates, StartConsistentlyOrSayThatTheyCannot) {
  const Equations model("x' = -z; 0 = z^2 - x");
  const Values values{{"x", column({4, -1})}, {"z", 30}, {"t_end", 1}};
  const auto samples = solved(model, Rodas5p{1e-9, 1e-9}, values, {0, 2});
  EXPECT_NEAR(samples.states[0][0], 2.25, 1e-7);
  EXPECT_NEAR(samples.states[1][0], 1.5, 1e-7);
  EXPECT_EQ(samples.status[1], Status::inconsistent);
}

TEST(Auto, ChangesOnlyTheStiffSamplesInEveryVariant) {
  Values values = oscillators(10, "t_end");
  values["omega"] = 1;
  values["zeta"] = LogUniform{0.01, 1e5};
  const auto under = [&](const Solver& method) { return Trial<Oscillator>{{0, 40}, values, method, 1, {5}}; };
  const auto changing = run_all_loops(under(Auto{})).samples;
  const auto stiff = under(Rodas5p{}).run().samples;
  for (std::size_t i = 0; i < stiff.steps.size(); ++i) {
    EXPECT_NEAR(changing.states[0][i], stiff.states[0][i], 1e-5);
    EXPECT_NEAR(changing.saved[0][i], stiff.saved[0][i], 1e-5);
    EXPECT_LT(changing.steps[i], 2 * stiff.steps[i] + 100);
  }
}

TEST(Symplectic4, KeepsTheEnergyOverManyLongSteps) {
  const Equations model("x' = v; v' = -x");
  const Values values{{"x", 1}, {"v", 0}, {"steps", 20'000}};
  const auto samples = solved(model, {.dt = 0.5, .scheme = Scheme::symplectic4}, values, {0, 1});
  EXPECT_NEAR(std::hypot(samples.states[0][0], samples.states[1][0]), 1, 1e-5);
  EXPECT_NEAR(samples.states[0][0], std::cos(10'000), 0.01);
}

// Each model and method would be a compilation for a GPU.
#ifdef COVEY_ON_CPU

constexpr const char* geometric = "x' = 1.5 * x + 0.5 * x * noise(1)";
constexpr const char* ornstein_uhlenbeck = "x' = -2 * x + noise(1)";

std::vector<double> ends(const char* equations, const Solver& method, std::int64_t samples) {
  return solved(Equations(equations), method, {{"x", 2}, {"t_end", 1}}, {0, samples}).states[0];
}

/// From how far a path moves when its step is halved.
double strong_order(const char* equations, Scheme scheme) {
  const auto error = [&](double dt) {
    std::vector<double> apart = ends(equations, {.dt = dt, .scheme = scheme}, 2000);
    const auto fine = ends(equations, {.dt = dt / 2, .scheme = scheme, .refines_paths = true}, 2000);
    for (std::size_t i = 0; i < fine.size(); ++i) apart[i] = std::abs(apart[i] - fine[i]);
    return average(apart);
  };
  return std::log2(error(1.0 / 128) / error(1.0 / 512)) / 2;
}

/// Of the second moment.
double weak_order(const char* equations, Scheme scheme, double exact, double dt) {
  const auto error = [&](double step) {
    std::vector<double> squares = ends(equations, {.dt = step, .scheme = scheme}, 200'000);
    for (double& value : squares) value *= value;
    return std::abs(average(squares) - exact);
  };
  return std::log2(error(dt) / error(dt / 2));
}

TEST(Noise, ConvergesAtTheStrongOrdersOfItsMethods) {
  EXPECT_NEAR(strong_order(geometric, Scheme::euler), 0.5, 0.12);
  EXPECT_NEAR(strong_order(geometric, Scheme::milstein), 1, 0.1);
  EXPECT_NEAR(strong_order(ornstein_uhlenbeck, Scheme::euler), 1, 0.1);
  EXPECT_NEAR(strong_order(ornstein_uhlenbeck, Scheme::milstein), 1, 0.1);
  // With a linear drift it gains half an order.
  EXPECT_NEAR(strong_order(ornstein_uhlenbeck, Scheme::sra1), 2, 0.1);
  EXPECT_GT(strong_order("x' = sin(3 * x) + (1 + t) * noise(1)", Scheme::sra1), 1.4);
}

TEST(Noise, ConvergesAtTheWeakOrdersOfItsMethods) {
  const double of_geometric = 4 * std::exp(3.25);
  const double of_ornstein_uhlenbeck = 0.25 + 3.75 * std::exp(-4);
  for (const Scheme scheme : {Scheme::euler, Scheme::milstein}) {
    EXPECT_NEAR(weak_order(geometric, scheme, of_geometric, 1.0 / 16), 1, 0.2);
    EXPECT_NEAR(weak_order("x' = -2 * x + 0.1 * noise(1)", scheme, 0.0025 + 3.9975 * std::exp(-4), 1.0 / 16),
                1, 0.2);
  }
  EXPECT_GT(weak_order(ornstein_uhlenbeck, Scheme::sra1, of_ornstein_uhlenbeck, 0.5), 1.8);
}

TEST(Noise, IsNormalAndIndependentAcrossProcessesSamplesStepsAndSeeds) {
  constexpr int samples = 100'000;
  const Equations model("a' = noise(1); b' = noise(2); again' = noise(1)");
  const auto after = [&](int steps, std::uint64_t seed) {
    const Values values{{"a", 0}, {"b", 0}, {"again", 0}, {"steps", steps}};
    return solved(model, {.dt = 1, .scheme = Scheme::euler, .seed = seed}, values, {0, samples}).states;
  };
  const auto first = after(1, 0);
  const std::vector<double>& a = first[0];
  EXPECT_EQ(first[2], a);
  std::vector<std::vector<double>> others{first[1], a, after(1, 1)[0]};
  std::ranges::rotate(others[1], others[1].begin() + 1);
  for (int step = 1; step < 5; ++step) {
    std::vector<double>& increment = others.emplace_back(after(step + 1, 0)[0]);
    std::ranges::transform(increment, after(step, 0)[0], increment.begin(), std::minus());
  }
  const auto moment = [&](const std::vector<double>& other, int power) {
    double sum = 0;
    for (int i = 0; i < samples; ++i) sum += std::pow(a[i] * other[i], power);
    return sum / samples;
  };
  const double chance = 4 / std::sqrt(samples);
  EXPECT_NEAR(average(a), 0, chance);
  EXPECT_NEAR(moment(a, 1), 1, std::sqrt(2) * chance);
  EXPECT_NEAR(moment(a, 2), 3, std::sqrt(96) * chance);
  for (const std::vector<double>& other : others) {
    EXPECT_NEAR(moment(other, 1), 0, chance);
    EXPECT_NEAR(moment(other, 2), 1, std::sqrt(8) * chance);
  }
}

#endif

}  // namespace
}  // namespace covey::test
