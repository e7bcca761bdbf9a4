#include "covey/run/finer.hpp"

#include <fmt/format.h>

#include <cmath>

#include "covey/base/error.hpp"
#include "covey/base/limits.hpp"

namespace covey {
namespace {

RunSpec with_adaptive_method(RunSpec spec, Scheme scheme) {
  if (!spec.method.is_adaptive()) spec.method = {};
  spec.method.scheme = scheme;
  spec.method.dt = 0;
  spec.layout.fit_to(spec.method);
  spec.layout.has_t_end = true;
  return spec;
}

/// For each state, a size that must be resolved: its least start, or else its greatest end. 0 if it has
/// neither.
std::vector<double> least_sizes(const Layout& layout, const std::vector<Witness>& witnesses) {
  std::vector<double> sizes;
  for (std::size_t k = 0, input = 0; k < layout.states.size(); input += layout.is_derived(k++) ? 0 : 1) {
    double start = HUGE_VAL;
    double end = 0;
    for (const Witness& witness : witnesses) {
      if (!layout.is_derived(k) && witness.inputs[input] != 0)
        start = std::min(start, std::abs(witness.inputs[input]));
      end = std::max(end, std::abs(witness.result.values[k]));
    }
    sizes.push_back(std::isfinite(start) ? start : end);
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

/// `resolves_sizes` is for a state that lies below atol. It makes one that is mere rounding take endless
/// steps.
Alternative tighter(RunSpec spec, const std::vector<Witness>& witnesses, bool resolves_sizes) {
  Solver& method = spec.method;
  const std::vector<double> sizes = least_sizes(spec.layout, witnesses);
  std::vector<double> atols;
  for (std::size_t k = 0; k < sizes.size(); ++k) {
    const bool is_small = resolves_sizes && sizes[k] > 0 && 1e-6 * sizes[k] < method.atol_of(k) / 100;
    atols.push_back(is_small ? power_of_ten_below(std::max(1e-6 * sizes[k], 1e-300))
                             : method.atol_of(k) / 100);
  }
  method.atol_by_state = atols;
  method.atol /= 100;
  method.rtol = std::clamp(method.rtol / 100, 2e-14, 1e-6);
  method.dt = 0;
  double span = 0;
  std::int64_t steps = 0;
  for (const auto& [index, inputs, result] : witnesses) {
    span = std::max(span, std::abs(result.t - start_time(spec.layout, inputs)));
    steps = std::max<std::int64_t>(steps, result.steps);
  }
  // A few long steps can pass a bump in the right side by, at any tolerance.
  if (span > 0) method.max_dt = std::min(method.max_dt, span / 32);
  method.max_steps = std::min(30 * steps + 10'000, limits::steps);
  return {spec, fmt::format("solver.method = \"{}\" with rtol = {:.3g} and atol = {:.3g}",
                            name_of(method.scheme), method.rtol, std::ranges::min(atols))};
}

}  // namespace

double start_time(const Layout& layout, const Inputs& inputs) {
  return layout.has_t0 ? inputs[inputs.size() - 2] : 0;
}

std::vector<SampleResult> Alternative::repeat(const RunSpec& run, std::vector<Inputs> samples,
                                              const Observer& observer,
                                              const std::vector<std::int64_t>& indices) const try {
  for (Inputs& inputs : samples) {
    if (run.layout.has_t_end) break;
    const double span = inputs.back() * run.method.dt;
    inputs.back() =
        spec.layout.has_t_end ? start_time(run.layout, inputs) + span : std::round(span / spec.method.dt);
  }
  return covey::repeat(spec, samples, observer, indices);
} catch (const InputError&) {
  return std::vector<SampleResult>(samples.size());  // as for a Jacobian beyond its limit
}

std::vector<Alternative> finer_settings(const RunSpec& run, const std::vector<Witness>& witnesses) {
  RunSpec exact = run;
  exact.precision = Precision::float64;
  if (run.method.is_adaptive()) {
    return {tighter(exact, witnesses, true),
            tighter(with_adaptive_method(exact, Scheme::rodas4), witnesses, true),
            tighter(exact, witnesses, false)};
  }
  if (run.layout.switch_modes == 0 || !run.layout.processes.empty()) return {halved_step(exact)};
  // At any step, rk4 misses how a switch moves with the inputs, and its error at one falls erratically.
  Alternative adaptive = tighter(with_adaptive_method(exact, Scheme::dopri5), witnesses, false);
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
  const double atol = std::ranges::min(method.atol_by_state);
  change(fmt::format("a smaller solver.atol, such as {:.3g}", atol)).method.atol_by_state =
      method.atol_by_state;
  change(fmt::format("a smaller solver.rtol, such as {:.3g}", method.rtol)).method.rtol = method.rtol;
  if (method.max_dt < run.method.max_dt) {
    Solver& capped = change(fmt::format("a solver.max_dt such as {:.3g}", method.max_dt)).method;
    capped.max_dt = method.max_dt;
    capped.dt = 0;
  }
  return changes;
}

Alternative stiff_method(const RunSpec& run, std::int64_t max_steps) {
  RunSpec spec = with_adaptive_method(run, Scheme::rodas4);
  spec.precision = Precision::float64;
  spec.layout.sensitivities.clear();
  spec.method.max_steps = max_steps;
  return {spec, "solver.method = \"rodas4\""};
}

}  // namespace covey
