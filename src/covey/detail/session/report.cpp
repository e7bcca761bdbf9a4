#include "covey/detail/session/report.hpp"

#include <fmt/format.h>

#include <numeric>

#include "covey/detail/check/failures.hpp"
#include "covey/detail/deck/deck.hpp"
#include "covey/detail/session/run_rules.hpp"

namespace covey {
namespace {

Json verification_json(const std::optional<Verdict>& verdict) {
  if (!verdict) return {{"passed", nullptr}, {"checked", 0}};
  Json json{{"passed", verdict->says_nothing() ? Json() : Json(verdict->passed())},
            {"checked", verdict->checked},
            {"unchecked", verdict->unchecked},
            {"failed", verdict->failed},
            {"worst_error_over_tolerance", verdict->worst_error}};
  if (!verdict->passed()) json["first_failure"] = verdict->first_failure;
  return json;
}

Json accuracy_json(const Accuracy& accuracy) {
  const auto if_checked = [&](Json value) { return accuracy.checked > 0 ? std::move(value) : Json(); };
  return {{"checked", accuracy.checked},
          {"unchecked", accuracy.unchecked},
          {"doubtful", accuracy.doubtful},
          {"diverging", accuracy.diverging},
          {"worst", if_checked(accuracy.worst)},
          {"worst_column", if_checked(accuracy.worst_column)},
          {"worst_sample", if_checked(accuracy.worst_sample)}};
}

}  // namespace

std::string checksum_text(std::uint64_t checksum) { return fmt::format("{:016x}", checksum); }

Json shape_json(const LaunchShape& shape) {
  const auto if_used = [](int count) { return count > 0 ? Json(count) : Json(); };
  return {{"team_size", if_used(shape.team_size)},
          {"vector_length", if_used(shape.vector_length)},
          {"chunk_size", if_used(shape.chunk_size)},
          {"schedule", shape.schedule != LoopSchedule::automatic ? Json(name_of(shape.schedule)) : Json()}};
}

Json outcome_json(const RunSpec& spec, const Outcome& outcome) {
  const std::optional<double> figure_of_merit = outcome.figure_of_merit();
  Json json{{"variant", name_of(outcome.run.variant)},
            {"policy", name_of(outcome.run.policy)},
            {"model_code", name_of(outcome.run.model_code)},
            {"samples", spec.samples.size},
            {"sample_steps", outcome.summary.sample_steps},
            {"resumed_sample_steps", outcome.resumed_steps()},
            {"rejected_steps", outcome.summary.rejected_steps},
            {"launches", outcome.run.launches},
            {"lu_fallbacks", outcome.run.lu_fallbacks},
            {"slot_fill", outcome.run.slot_fill()},
            {"checksum", checksum_text(outcome.summary.checksum)},
            {"verification", verification_json(outcome.verdict)},
            {"sample_steps_per_second", outcome.valid() ? Json(outcome.rate()) : Json()},
            {"figure_of_merit", figure_of_merit ? Json(*figure_of_merit) : Json()},
            {"seconds",
             {{"setup", outcome.setup_seconds},
              {"integrate", outcome.run.seconds},
              {"repeats", outcome.repeat_seconds},
              {"verify", outcome.verify_seconds}}}};
  if (figure_of_merit) json["run_rules"] = run_rules_json(broken_run_rules(spec, outcome));
  json.update(shape_json(outcome.run.shape));
  for (std::size_t k = 1; k < status_count; ++k) {
    json["status_counts"][std::string(status_names[k])] = outcome.summary.status_counts[k];
  }
  if (outcome.findings) {
    json["accuracy"] = accuracy_json(outcome.findings->accuracy);
    json["seconds"]["accuracy"] = outcome.findings->seconds;
  }
  json["stop_counts"] = Json::object();
  for (std::size_t k = 0; k < spec.layout.stops.size(); ++k) {
    json["stop_counts"][spec.layout.stops[k]] = outcome.summary.stop_counts[k];
  }
  json["statistics"] = Json::object();
  return json;
}

Json deck_json(const RunSpec& spec) { return parse_json(resolved_deck_text(spec)); }

Names failure_warnings(const Summary& summary, std::int64_t max_steps) {
  const std::int64_t samples = std::reduce(summary.status_counts.begin(), summary.status_counts.end());
  Names warnings;
  for (const Status status : failures) {
    if (summary.count_of(status) > 0)
      warnings.push_back(count_of_failures(status, summary.count_of(status), samples, max_steps));
  }
  return warnings;
}

Names result_warnings(const RunSpec& spec, const Outcome& outcome, const Names& of_statistics) {
  Names all = spec.warnings;
  const Findings findings =
      outcome.findings.value_or(Findings{{}, failure_warnings(outcome.summary, spec.method.max_steps)});
  for (const Names& more : {findings.failures, findings.accuracy.warnings, of_statistics})
    all.insert(all.end(), more.begin(), more.end());
  if (!outcome.run.compiler_warning.empty()) all.push_back(outcome.run.compiler_warning);
  return all;
}

Names unused_key_warnings(const Names& keys, Variant variant, Policy policy) {
  Names warnings;
  for (const std::string& key : keys) {
    warnings.push_back(fmt::format("loop.{} is not used by variant {} with policy {}", key, name_of(variant),
                                   name_of(policy)));
  }
  return warnings;
}

}  // namespace covey
