#include "covey/detail/check/finer.hpp"

#include <fmt/format.h>

#include <cmath>

#include "covey/detail/base/error.hpp"
#include "covey/detail/base/limits.hpp"

namespace covey {
namespace {

RunSpec with_adaptive_method(RunSpec spec, Scheme scheme) {
  if (!spec.method.is_adaptive()) spec.method = {};
  spec.method.scheme = scheme;
  spec.method.dt = 0;
  spec.drop_refinement();
  spec.layout.has_t_end = true;
  return spec;
}

/// For each state, a size that must be resolved: its least start, or else its greatest peak. 0 if it has
/// neither.
std::vector<double> least_sizes(const Layout& layout, const std::vector<Witness>& witnesses) {
  std::vector<double> sizes;
  for (std::size_t k = 0, input = 0; k < layout.states.size(); input += layout.is_derived(k++) ? 0 : 1) {
    double start = HUGE_VAL;
    double peak = 0;
    for (const Witness& witness : witnesses) {
      if (!layout.is_derived(k) && witness.inputs[input] != 0)
        start = std::min(start, std::abs(witness.inputs[input]));
      peak = std::max({peak, std::abs(witness.result.values[k]), witness.result.peaks[k]});
    }
    sizes.push_back(std::isfinite(start) ? start : peak);
  }
  return sizes;
}

double power_of_ten_below(double number) { return std::pow(10, std::floor(std::log10(number))); }

Alternative halved_step(RunSpec spec) {
  spec.method.dt /= 2;
  spec.method.refines_paths = true;
  spec.method.max_steps = std::min(2 * spec.method.max_steps, limits::steps);
  return {spec, fmt::format("a smaller solver.dt, such as {:.3g} or less", spec.method.dt)};
}

/// How much finer an adaptive repeat is.
struct Refinement {
  double factor;  ///< by which the tolerances shrink
  double loosest_rtol;
  /// A state's atol is at most this share of its size, so that one below atol is resolved. That makes a state
  /// that is mere rounding take endless steps, so a later try has 0 for no such rule.
  double share_of_size;
  double steps_per_step;  ///< bounds the steps that max_dt may force, beside those of the run
  /// A state's atol stays above this share of the given one, or traces would use a tight budget up.
  double least_share_of_atol;
};

constexpr Refinement thorough{100, 1e-6, 1e-6, HUGE_VAL, 0};
constexpr Refinement heedless_of_sizes{100, 1e-6, 0, HUGE_VAL, 0};
/// This takes under twice the run's steps, and still shows nine tenths of its error.
constexpr Refinement frugal{10, HUGE_VAL, 1e-3, 1.5, 1e-4};

Alternative tighter(RunSpec spec, const std::vector<Witness>& witnesses, const Refinement& by) {
  Solver& method = spec.method;
  const std::vector<double> sizes = least_sizes(spec.layout, witnesses);
  std::vector<double> atols;
  for (std::size_t k = 0; k < sizes.size(); ++k) {
    const double usual = method.atol_of(k) / by.factor;
    const double resolving = by.share_of_size * sizes[k];
    const double least = by.least_share_of_atol * method.atol_of(k);
    const bool is_small = resolving > 0 && resolving < usual;
    atols.push_back(is_small ? power_of_ten_below(std::max({resolving, least, 1e-300})) : usual);
  }
  if (!method.scales_atol) method.atol_by_state = atols;
  method.atol /= by.factor;
  method.rtol = std::clamp(method.rtol / by.factor, 2e-14, by.loosest_rtol);
  method.dt = 0;
  double span = 0;
  std::int64_t steps = 0;
  for (const auto& [index, inputs, result] : witnesses) {
    span = std::max(span, std::abs(result.t - start_time(spec.layout, inputs)));
    steps = std::max<std::int64_t>(steps, result.steps);
  }
  // A few long steps can pass a bump in the right side by, at any tolerance.
  const double fewest_steps = std::min(32.0, by.steps_per_step * static_cast<double>(steps + 1));
  // The way to a steady state may be far longer than the span.
  if (span > 0 && !spec.layout.steady.exist()) method.max_dt = std::min(method.max_dt, span / fewest_steps);
  method.max_steps = std::min(30 * steps + 10'000, limits::steps);
  const std::string atol =
      method.scales_atol ? "" : fmt::format(" and atol = {:.3g}", std::ranges::min(atols));
  return {spec, fmt::format("solver.method = \"{}\" with rtol = {:.3g}{}", name_of(method.scheme),
                            method.rtol, atol)};
}

}  // namespace

std::vector<SampleResult> Alternative::repeat(const RunSpec& run, std::vector<Inputs> samples,
                                              const Observer& observer, const RepeatOptions& options) const
    try {
  for (Inputs& inputs : samples) {
    if (run.layout.has_t_end) break;
    const double span = inputs.back() * run.method.dt;
    inputs.back() =
        spec.layout.has_t_end ? start_time(run.layout, inputs) + span : std::round(span / spec.method.dt);
  }
  return covey::repeat(spec, samples, observer, options);
} catch (const InputError&) {
  return std::vector<SampleResult>(samples.size());  // as for a Jacobian beyond its limit
}

std::vector<SampleResult> Alternative::repeat_within(CheckBudget& budget, double share,
                                                     std::int64_t needed_steps, const RunSpec& run,
                                                     std::vector<Inputs> samples, const Observer& observer,
                                                     const RepeatOptions& options) const {
  const std::size_t count = samples.size();
  const auto allowed = static_cast<std::int64_t>(share * static_cast<double>(budget.steps_for(spec, count)));
  if (count == 0 || allowed < std::max<std::int64_t>(needed_steps, 1))
    return std::vector<SampleResult>(count);
  Alternative capped = *this;
  capped.spec.method.max_steps = std::min(spec.method.max_steps, allowed);
  std::vector<SampleResult> results = capped.repeat(run, std::move(samples), observer, options);
  budget.spend(spec, count, std::ranges::max_element(results, {}, &SampleResult::steps)->steps);
  return results;
}

std::vector<Alternative> finer_settings(const RunSpec& run, const std::vector<Witness>& witnesses,
                                        bool is_tight) {
  RunSpec exact = run;
  exact.precision = Precision::float64;
  exact.drop_refinement();
  if (run.method.is_adaptive()) {
    if (is_tight) return {tighter(exact, witnesses, frugal)};
    std::vector settings{tighter(exact, witnesses, thorough)};
    if (!needs_jacobian(run.method.scheme))
      settings.push_back(tighter(with_adaptive_method(exact, Scheme::rodas5p), witnesses, thorough));
    settings.push_back(tighter(exact, witnesses, heedless_of_sizes));
    return settings;
  }
  if (run.layout.switch_modes == 0 || !run.layout.processes.empty()) return {halved_step(exact)};
  // At any step, rk4 misses how a switch moves with the inputs, and its error at one falls erratically.
  Alternative adaptive = tighter(with_adaptive_method(exact, Scheme::dopri5), witnesses, heedless_of_sizes);
  adaptive.advice = "solver.method = \"dopri5\", which steps onto the switches";
  return {adaptive, halved_step(exact)};
}

std::vector<Alternative> single_changes(const RunSpec& run, const Alternative& finer) {
  std::vector<Alternative> changes;
  const auto change = [&](std::string advice) -> RunSpec& {
    changes.push_back({run, std::move(advice)});
    return changes.back().spec;
  };
  if (run.is_float32()) change("solver.precision = \"float64\"").precision = Precision::float64;
  const Solver& method = finer.spec.method;
  if (!run.method.is_adaptive() || method.scheme != run.method.scheme) return changes;
  if (!method.scales_atol) {
    change(fmt::format("a smaller solver.atol, such as {:.3g}", std::ranges::min(method.atol_by_state)))
        .method.atol_by_state = method.atol_by_state;
  }
  change(fmt::format("a smaller solver.rtol, such as {:.3g}", method.rtol)).method.rtol = method.rtol;
  if (method.max_dt < run.method.max_dt) {
    Solver& capped = change(fmt::format("a solver.max_dt such as {:.3g}", method.max_dt)).method;
    capped.max_dt = method.max_dt;
    capped.dt = 0;
  }
  return changes;
}

Alternative stiff_method(const RunSpec& run, std::int64_t max_steps) {
  RunSpec spec = with_adaptive_method(run, Scheme::rodas5p);
  spec.precision = Precision::float64;
  spec.layout.sensitivities.clear();
  spec.method.max_steps = max_steps;
  return {spec, "solver.method = \"rodas5p\""};
}

}  // namespace covey
