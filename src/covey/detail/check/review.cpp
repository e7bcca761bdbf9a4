#include "covey/detail/check/review.hpp"

#include <fmt/format.h>

#include <cmath>
#include <numeric>

#include "covey/detail/base/limits.hpp"
#include "covey/detail/base/stopwatch.hpp"
#include "covey/detail/check/discrepancy.hpp"
#include "covey/detail/check/failures.hpp"
#include "covey/detail/check/noise_check.hpp"
#include "covey/detail/check/unmended.hpp"
#include "covey/detail/io/json.hpp"

namespace covey {
namespace {

/// Drops some of the first `typical` witnesses, evenly, until there are at most `most` in all.
void thin_out(std::vector<Witness>& all, std::size_t typical, std::size_t most) {
  if (all.size() <= most) return;
  const std::size_t kept = typical - (all.size() - most);
  std::vector<Witness> fewer;
  fewer.reserve(most);
  for (std::size_t k = 0; k < kept; ++k) fewer.push_back(std::move(all[k * typical / kept]));
  std::ranges::move(std::span(all).subspan(typical), std::back_inserter(fewer));
  all = std::move(fewer);
}

}  // namespace

std::string Findings::packed() const {
  const auto& [checked, doubtful, diverging, worst, column, sample, warnings, unchecked] = accuracy;
  return json_text(Json::array(
      {checked, doubtful, diverging, worst, column, sample, warnings, unchecked, failures, seconds}));
}

Findings Findings::unpack(const std::string& text) {
  const Json all = parse_json(text);
  return {{all[0], all[1], all[2], all[3], all[4], all[5], all[6], all[7]}, all[8], all[9]};
}

/// Evenly spread, by a stride that shares no factor with an axis of the grid.
Batch Review::typical_samples() const {
  constexpr std::int64_t most_bytes = 32 << 20;
  const Batch& all = spec_.samples;
  const std::int64_t fitting = std::max<std::int64_t>(most_bytes / spec_.sample_bytes(), 1);
  // With noise it takes more to tell an error from chance.
  const std::int64_t fewest = spec_.layout.processes.empty() ? 32 : 256;
  const std::int64_t count = std::min({all.size, std::clamp(all.size / 400, fewest, 4 * fewest), fitting});
  if (count == 0) return all;
  const std::int64_t points = grid_size(spec_.values, spec_.layout.value_names());
  std::int64_t stride = all.size / count;
  while (std::gcd(stride, points) > 1) --stride;
  return {all.first + (all.size - 1 - (count - 1) * stride) / 2, count, 1, stride - 1};
}

std::vector<Witness> Review::witnesses(const std::vector<Batch>& batches) const {
  std::vector<Inputs> inputs = inputs_of(spec_, batches, read_);
  std::vector<Witness> all;
  for (const Batch& batch : batches) {
    for (std::int64_t i = 0; i < batch.size; ++i)
      all.push_back({batch.index_at(i), std::move(inputs[all.size()])});
  }
  return all;
}

/// Alone they get the very bits that they had in the run.
void Review::integrate(std::vector<Witness>& witnesses, const Observer& observer,
                       std::int64_t most_steps) const {
  RunSpec spec = spec_;
  spec.method.max_steps = std::min(spec.method.max_steps, most_steps);
  std::vector<Inputs> inputs;
  std::ranges::transform(witnesses, std::back_inserter(inputs), &Witness::inputs);
  std::vector<std::int64_t> indices;
  std::ranges::transform(witnesses, std::back_inserter(indices), &Witness::index);
  std::vector<SampleResult> results = repeat(spec, inputs, observer, {indices, true});
  for (std::size_t k = 0; k < witnesses.size(); ++k) witnesses[k].result = std::move(results[k]);
}

void Review::keep_inputs() { kept_ = witnesses({typical_samples()}); }

CheckBudget Review::budget(const Notables& notables, std::int64_t sample_steps) const {
  // An old checkpoint has no notables, and the mean then stands for the longest.
  const std::int64_t mean = sample_steps / std::max<std::int64_t>(spec_.samples.size, 1);
  return {spec_, {sample_steps, notables.most_steps_or(mean + 1)}};
}

Accuracy Review::check(const Notables& notables, CheckBudget budget, const Observer& observer) const {
  if (!spec_.layout.is_refined) return check_some(notables, budget, observer);
  const std::int64_t worst = notables.unmended.count > 0 ? notables.global_error.index : Notables::none;
  Accuracy accuracy = accuracy_of_refined(spec_, notables, witness_of(worst), budget, observer);
  if (!spec_.is_float32() || accuracy.diverging > 0) return accuracy;
  // Two solutions in float32 share its rounding of the inputs and of the time.
  Accuracy in_float64 = check_some(notables, budget, observer);
  if (accuracy.doubtful == 0) return in_float64.doubtful > 0 ? in_float64 : accuracy;
  if (in_float64.doubtful > accuracy.doubtful)
    std::ranges::copy(in_float64.warnings, std::back_inserter(accuracy.warnings));
  return accuracy;
}

Accuracy Review::check_some(const Notables& notables, CheckBudget budget, const Observer& observer) const {
  const Batch typical = typical_samples();
  const auto is_typical = [&](std::int64_t index) {
    return index >= typical.first && index < typical.end() &&
           (index - typical.first) % (typical.gap + 1) == 0;
  };
  const bool is_noisy = !spec_.layout.processes.empty();
  std::vector<Batch> batches{typical};
  for (const Notables::Greatest& extreme : notables.extremes) {
    const Batch lone{extreme.index, 1};
    if (!is_noisy && extreme.index != Notables::none && !is_typical(extreme.index) &&
        std::ranges::count(batches, lone) == 0)
      batches.push_back(lone);
  }
  std::vector<Witness> all = kept_ ? *kept_ : witnesses(batches);
  thin_out(all, std::ranges::count_if(all, is_typical, &Witness::index), budget.most_samples());
  // A sample that failed may have taken far more steps than those that ended well, and is not checked anyway.
  integrate(all, observer, notables.most_steps_or(limits::steps) + 1);
  std::int64_t longest = 0;
  for (const Witness& one : all) longest = std::max<std::int64_t>(longest, one.result.steps);
  budget.spend(spec_, all.size(), longest);
  std::erase_if(all, [](const Witness& one) { return !one.result.has_ended_well(); });
  if (is_noisy) return check_noisy_run(spec_, all, budget, observer);
  return check_accuracy(spec_, all, std::ranges::count_if(all, is_typical, &Witness::index), budget,
                        observer);
}

std::optional<Witness> Review::witness_of(std::int64_t index) const {
  if (index == Notables::none) return std::nullopt;
  const std::vector<Witness> some = kept_ ? *kept_ : witnesses({{index, 1}});
  const auto found = std::ranges::find(some, index, &Witness::index);
  return found != some.end() ? std::optional(*found) : std::nullopt;
}

std::optional<Witness> Review::first_of(const Notables::Group& group, const Observer& observer) const {
  const std::optional<Witness> witness = witness_of(group.first);
  if (!witness) return std::nullopt;
  std::vector first{*witness};
  integrate(first, observer, limits::steps);
  return first[0];
}

std::string Review::way_to_rerun(std::int64_t index) const {
  if (command_.empty()) return "";
  const bool has_strata = spec_.sampling.design == Design::lhs;
  return fmt::format(". To rerun it alone: {} --set ensemble.first={} --set ensemble.samples=1{}", command_,
                     index,
                     has_strata ? fmt::format(" --set ensemble.strata={}", spec_.sampling.strata) : "");
}

std::string Review::failure(Status status, const Notables::Group& group, const Observer& observer) const {
  const std::string text = count_of_failures(status, group.count, spec_.samples.size, spec_.method.max_steps);
  const std::optional<Witness> first = first_of(group, observer);
  if (!first)
    return group.first == Notables::none ? text
                                         : fmt::format("{}. The first is sample {}", text, group.first);
  const std::string cause = cause_of_failure(spec_, *first, observer);
  return fmt::format("{}. The first is {}, at t = {:.6g}{}{}{}", text, introduction_of(spec_, *first),
                     first->result.t, cause.empty() ? "" : ": ", cause, way_to_rerun(first->index));
}

std::string Review::non_finite_sensitivity(const Notables::Group& group, const Observer& observer) const {
  std::string text = fmt::format("{} of {} samples have a sensitivity that is not finite, {}",
                                 count_text(group.count), count_text(spec_.samples.size), causes_of_infinity);
  const std::optional<Witness> first = first_of(group, observer);
  if (!first) return text;
  const Yardstick columns(spec_);
  for (std::size_t k = 0; k < columns.columns(); ++k) {
    if (columns.is_bad_sensitivity(k, first->result))
      return fmt::format("{}. The first is {} of {}{}", text, in_quotes(columns.name(k)),
                         introduction_of(spec_, *first), way_to_rerun(first->index));
  }
  return text;
}

Findings Review::run(const Notables& notables, std::int64_t sample_steps, const Observer& observer) const {
  const Stopwatch stopwatch;
  Findings findings;
  if (spec_.accuracy.check && spec_.samples.size > 0)
    findings.accuracy = check(notables, budget(notables, sample_steps), observer);
  if (notables.with_non_finite_sensitivity.count > 0)
    findings.accuracy.warnings.push_back(
        non_finite_sensitivity(notables.with_non_finite_sensitivity, observer));
  for (const Status status : failures) {
    const Notables::Group& group = notables.by_status[static_cast<std::size_t>(status)];
    if (group.count > 0) findings.failures.push_back(failure(status, group, observer));
  }
  findings.seconds = stopwatch.seconds();
  return findings;
}

}  // namespace covey
