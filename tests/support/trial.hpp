#pragma once

#include <gtest/gtest.h>

#include <algorithm>
#include <cstring>
#include <string>

#include "support/models.hpp"

namespace covey::test {

#ifdef COVEY_SIMULATED_GPU
inline constexpr bool on_simulated_gpu = true;
#else
inline constexpr bool on_simulated_gpu = false;
#endif

/// One way to loop.
struct LoopChoice {
  LoopOptions options;

  std::string name() const {
    return std::string(name_of(options.variant)) + '/' + std::string(name_of(options.policy)) + "/team of " +
           std::to_string(options.team_size);
  }
};

/// Every variant under each policy; on a CPU also in teams of two threads.
inline std::vector<LoopChoice> all_loops(LoopOptions options = {}) {
  std::vector<LoopChoice> loops;
  for (const Variant variant : variants_of_this_build()) {
    options.variant = variant;
    options.team_size = 0;
    for (const Policy policy : {Policy::range, Policy::team}) {
      options.policy = policy;
      loops.push_back({options});
    }
    options.team_size = 2;
    if (on_cpu && Space().concurrency() >= 2) loops.push_back({options});
  }
  return loops;
}

/// The message with which a call is refused.
template <class Call>
std::string refusal(Call call) {
  try {
    call();
  } catch (const InputError& error) {
    return error.what();
  }
  return "accepted";
}

template <class Real>
struct Result {
  HostSamples<Real> samples;
  RunReport report;
  Summary summary;
};

/// A problem that can be integrated again and again from its inputs.
template <class M, class Real = double>
struct Trial {
  Batch batch;
  Values values;
  Solver method{.dt = 0.01};
  std::uint64_t seed = 1;
  std::vector<double> times = {};
  Names sensitivities = {};

  Ensemble<Real> generate() const {
    return covey::generate<M, Real>(Space(), method, batch, values, seed, times, sensitivities);
  }

  Plan plan(const Ensemble<Real>& ensemble, const LoopChoice& loop) const {
    return {Space(), M{}, method, ensemble, loop.options};
  }

  Result<Real> result(const Ensemble<Real>& ensemble, const RunReport& report = {}) const {
    Result<Real> outcome{{}, report, summarize(Space(), ensemble, method)};
    ensemble.copy_to(Space(), method, outcome.samples);
    return outcome;
  }

  HostSamples<Real> inputs() const { return result(generate()).samples; }

  Result<Real> run(const LoopChoice& loop = {}) const {
    const Ensemble<Real> ensemble = generate();
    return result(ensemble, plan(ensemble, loop).run());
  }
};

inline Values oscillators(const Distribution& end, const std::string& end_name = "steps") {
  return {{"x", Uniform{-1, 1}},
          {"v", Uniform{-1, 1}},
          {"omega", Uniform{1, 10}},
          {"zeta", Uniform{0.01, 0.2}},
          {end_name, end}};
}

inline Values forced(const Distribution& y, double square, double wave, double drift,
                     const Distribution& t_end) {
  return {{"y", y}, {"square", square}, {"wave", wave}, {"drift", drift}, {"t_end", t_end}};
}

/// Each adaptive method at a tolerance.
inline std::vector<Solver> adaptive_methods(double tolerance) {
  return {Dopri5{tolerance, tolerance}, Rkf78{tolerance, tolerance}, Rodas4{tolerance, tolerance}};
}

inline std::vector<Solver> all_methods(double tolerance, double dt) {
  std::vector<Solver> methods = adaptive_methods(tolerance);
  methods.push_back(Rk4{dt});
  return methods;
}

inline Column column(std::vector<double> numbers) {
  return {std::make_shared<std::vector<double>>(std::move(numbers))};
}

template <class T>
bool same_bits(const std::vector<T>& a, const std::vector<T>& b) {
  return a.size() == b.size() && (a.empty() || std::memcmp(a.data(), b.data(), a.size() * sizeof(T)) == 0);
}

template <class Real>
testing::AssertionResult same_results(const Result<Real>& a, const Result<Real>& b) {
  const auto differ = [](const char* what) { return testing::AssertionFailure() << what << " differ"; };
  if (a.samples.status != b.samples.status) return differ("statuses");
  if (a.samples.steps != b.samples.steps) return differ("step counts");
  if (!std::ranges::equal(a.samples.states, b.samples.states, same_bits<Real>)) return differ("states");
  if (!std::ranges::equal(a.samples.parameters, b.samples.parameters, same_bits<Real>))
    return differ("parameters");
  if (!same_bits(a.samples.t, b.samples.t)) return differ("times");
  if (a.samples.rejected != b.samples.rejected) return differ("rejections");
  if (a.samples.stop != b.samples.stop) return differ("stops");
  if (!std::ranges::equal(a.samples.saved, b.samples.saved, same_bits<Real>)) return differ("saved states");
  if (!std::ranges::equal(a.samples.outputs, b.samples.outputs, same_bits<Real>)) return differ("outputs");
  if (!std::ranges::equal(a.samples.sensitivities, b.samples.sensitivities, same_bits<Real>))
    return differ("sensitivities");
  if (a.summary.checksum != b.summary.checksum) return differ("checksums");
  return testing::AssertionSuccess();
}

/// Checks that all loops agree, and that each counts its steps right. Returns their result.
template <class M, class Real>
Result<Real> run_all_loops(const Trial<M, Real>& trial, const LoopOptions& options = {}) {
  Result<Real> first = trial.run();
  for (const LoopChoice& loop : all_loops(options)) {
    if (trial.method.is_adaptive() && loop.options.variant == Variant::binned) continue;
    const Result<Real> result = trial.run(loop);
    EXPECT_TRUE(same_results(result, first)) << loop.name();
    EXPECT_TRUE(result.report.complete) << loop.name();
    EXPECT_EQ(result.report.sample_steps, result.summary.sample_steps) << loop.name();
    EXPECT_GE(result.report.executed_steps, result.report.sample_steps) << loop.name();
  }
  return first;
}

}  // namespace covey::test
