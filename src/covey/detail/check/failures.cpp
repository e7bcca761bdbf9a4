#include "covey/detail/check/failures.hpp"

#include <fmt/format.h>

#include <cmath>

#include "covey/detail/equations/non_finite.hpp"

namespace covey {
namespace {

std::string bad_input(const Layout& layout, const Inputs& inputs) {
  const Names names = layout.value_names();
  for (std::size_t k = 0; k < names.size(); ++k) {
    const bool may_be_infinite = contains(layout.parameters, names[k]) || names[k] == "t_end";
    if (std::isnan(inputs[k]) || (std::isinf(inputs[k]) && !may_be_infinite) ||
        (names[k] == "steps" && inputs[k] < 0))
      return fmt::format("its input {} is {}", in_quotes(names[k]), inputs[k]);
  }
  return "";
}

std::string bad_operation(const RunSpec& spec, const Witness& sample) {
  if (!spec.equations) return "";
  const Layout& layout = spec.layout;
  const auto parameters_end = sample.inputs.end() - (layout.has_t0 ? 2 : 1);
  const double t0 = start_time(layout, sample.inputs);
  const double span = layout.has_t_end ? sample.inputs.back() - t0 : 1;
  const double reach = 1e-4 * (std::abs(span) < 1e20 ? std::abs(span) : std::abs(sample.result.t - t0));
  const std::vector<double>& values = sample.result.values;
  return explain_non_finite(
      *spec.equations,
      equations::LastPoint{sample.result.t,
                           {values.begin(), values.begin() + std::ssize(layout.states)},
                           {parameters_end - std::ssize(layout.parameters), parameters_end},
                           std::copysign(spec.method.is_adaptive() ? reach : spec.method.dt, span),
                           spec.method.is_adaptive(),
                           spec.is_float32()});
}

/// A model is stiff if a method for such models needs far fewer steps.
std::string stiffness(const RunSpec& spec, const Witness& sample, const Observer& observer) {
  const Status status = sample.result.status;
  const bool is_adaptive = spec.method.is_adaptive();
  if (needs_jacobian(spec.method.scheme) || status == Status::chattering || status == Status::unsteady)
    return "";
  if (!spec.layout.processes.empty())
    return status == Status::non_finite ? "a smaller solver.dt may help" : "";
  if (status == (is_adaptive ? Status::non_finite : Status::max_steps)) return "";
  constexpr std::int64_t most_steps = 20'000;
  const Alternative stiff = stiff_method(spec, is_adaptive && status == Status::max_steps
                                                   ? std::min<std::int64_t>(sample.result.steps, most_steps)
                                                   : most_steps);
  const SampleResult result = stiff.repeat(spec, {sample.inputs}, observer)[0];
  if (!result.has_ended_well()) return "";
  const double t0 = start_time(spec.layout, sample.inputs);
  const double span = std::abs(result.t - t0);
  const double own_steps =
      is_adaptive ? sample.result.steps * span / std::abs(sample.result.t - t0) : span / spec.method.dt;
  const std::string remedy = fmt::format("{} ends it in {} steps", stiff.advice, count_text(result.steps));
  if (!is_adaptive) return "solver.dt is too long for it, or it is stiff: " + remedy;
  if (spec.method.scheme == Scheme::taylor && status == Status::step_underflow)
    return "the equations may have no series there, and " + remedy;
  return own_steps > 10.0 * result.steps ? "it is stiff, and " + remedy : "";
}

std::string meaning_of(Status status, std::int64_t max_steps) {
  switch (status) {
    case Status::non_finite:
      return "an input was NaN, or the state overflowed or left the model's domain";
    case Status::step_underflow:
      return "their step became too small to move the time, as it does at a singularity";
    case Status::chattering:
      return "their events or switches piled up at one time, as those of a ball that comes to rest do; end "
             "them "
             "with a stop, or give the model a mode for what comes next";
    case Status::inconsistent:
      return "no solution of their algebraic equations was found, at the start or after an event. There may "
             "be "
             "none, or the equations may be singular at the first guess, which is 0 unless a value gives "
             "another";
    case Status::unsteady:
      return "they reach no stable steady state: they drift, grow or oscillate for ever, fail on the way "
             "there, "
             "or rest where a small push drives them away";
    default:
      return fmt::format("they need more than {} steps", count_text(max_steps));
  }
}

}  // namespace

std::string count_of_failures(Status status, std::int64_t count, std::int64_t samples,
                              std::int64_t max_steps) {
  return fmt::format("{} of {} samples ended with status {}: {}; the statistics leave them out",
                     count_text(count), count_text(samples), name_of(status), meaning_of(status, max_steps));
}

std::string introduction_of(const RunSpec& spec, const Witness& sample) {
  constexpr std::size_t most_shown = 12;
  // Those that differ from sample to sample come first.
  Names varying;
  Names constant;
  for (std::size_t k = 0; const std::string& name : spec.layout.value_names()) {
    const double value = sample.inputs[k++];
    (std::holds_alternative<Constant>(spec.values.at(name)) ? constant : varying)
        .push_back(spec.is_float32() && !contains(own_names(), name)
                       ? fmt::format("{} = {}", name, static_cast<float>(value))
                       : fmt::format("{} = {}", name, value));
  }
  varying.insert(varying.end(), constant.begin(), constant.end());
  if (varying.size() > most_shown) {
    varying.resize(most_shown);
    varying.emplace_back("...");
  }
  return fmt::format("sample {} ({})", sample.index, joined(varying));
}

std::string cause_of_failure(const RunSpec& spec, const Witness& sample, const Observer& observer) {
  const bool is_non_finite = sample.result.status == Status::non_finite;
  std::string cause = is_non_finite ? bad_input(spec.layout, sample.inputs) : "";
  if (!cause.empty()) return cause;
  if (is_non_finite) cause = bad_operation(spec, sample);
  const std::string stiff = stiffness(spec, sample, observer);
  return cause + (cause.empty() || stiff.empty() ? "" : "; ") + stiff;
}

}  // namespace covey
