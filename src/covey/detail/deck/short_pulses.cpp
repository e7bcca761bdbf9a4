#include "covey/detail/deck/short_pulses.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <random>

#include "covey/detail/deck/step_counts.hpp"
#include "covey/detail/equations/pulses.hpp"

namespace covey {
namespace {

/// Without the far tails of a bell, which no sample is likely to reach.
Uniform likely_bounds(const std::string& name, const CallerValues& given, const RunSpec& spec) {
  const Uniform bounds = bounds_of_value(name, given, spec);
  const auto inner_third = [](double low, double high) {
    return Uniform{low + (high - low) / 3, high - (high - low) / 3};
  };
  const Distribution& value = spec.values.at(name);
  if (std::holds_alternative<Normal>(value)) return inner_third(bounds.low, bounds.high);
  if (!std::holds_alternative<LogNormal>(value)) return bounds;
  const Uniform logarithms = inner_third(std::log(bounds.low), std::log(bounds.high));
  return {std::exp(logarithms.low), std::exp(logarithms.high)};
}

Uniform times_of_run(const CallerValues& given, const RunSpec& spec) {
  const Uniform start = spec.layout.has_t0 ? likely_bounds("t0", given, spec) : Uniform{0, 0};
  if (!spec.layout.has_t_end)
    return {start.low, start.high + likely_bounds("steps", given, spec).high * spec.method.dt};
  const Uniform end = likely_bounds("t_end", given, spec);
  return {std::min(start.low, end.low), std::max(start.high, end.high)};
}

}  // namespace

std::string short_pulse_warning(const CallerValues& given, const RunSpec& spec) {
  if (!spec.equations || spec.method.is_adaptive() || spec.layout.switch_modes == 0) return "";
  // Steps with noise land on every switch in time.
  if (!spec.layout.processes.empty()) return "";
  equations::PulseFinder finder(*spec.equations);
  const Uniform times = times_of_run(given, spec);
  if (!finder.has_switches() || !std::isfinite(times.low)) return "";
  std::map<int, Uniform> bounds;
  for (const int k : finder.parameters()) bounds[k] = likely_bounds(spec.layout.parameters[k], given, spec);
  const bool varies =
      std::ranges::any_of(bounds, [](const auto& one) { return one.second.low < one.second.high; });

  // All at their least, all at their greatest, and then points in between.
  constexpr std::int64_t operations = 2'000'000;
  const int trials = varies ? 64 : 1;
  std::minstd_rand random;  // NOLINT(cert-msc32-c,cert-msc51-cpp): the same deck must get the same warning
  std::vector<double> parameters(spec.layout.parameters.size());
  for (int trial = 0; trial < trials; ++trial) {
    for (const auto& [k, range] : bounds) {
      const double share = trial < 2 ? trial : static_cast<double>(random()) / std::minstd_rand::max();
      parameters[k] = std::lerp(range.low, range.high, share);
    }
    const auto pulse = finder.find(parameters, times.low, times.high, spec.method.dt, operations / trials);
    if (!pulse) continue;
    return fmt::format(
        "the equations {} at t = {:.6g} and again {:.3g} later, within one step of {}, so {} may miss that "
        "pulse or count it too long; use {}an [[event]], or a smaller dt",
        varies ? "can switch" : "switch", pulse->start, pulse->length, spec.method.dt,
        name_of(spec.method.scheme),
        spec.layout.processes.empty() ? "an adaptive method such as dopri5, " : "");
  }
  return "";
}

}  // namespace covey
