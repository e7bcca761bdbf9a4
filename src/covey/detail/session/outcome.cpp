#include "covey/detail/session/outcome.hpp"

#include <algorithm>

#include "covey/detail/base/stopwatch.hpp"

namespace covey {
namespace {

double median(std::vector<double> values) {
  std::ranges::sort(values);
  return (values[(values.size() - 1) / 2] + values[values.size() / 2]) / 2;
}

Verdict sum_over_ranks(const Ranks& all_ranks, const Verdict& own) {
  const std::int64_t first = all_ranks.fold(own.first_failed_sample, std::ranges::min);
  return {all_ranks.sum(own.checked),
          all_ranks.sum(own.failed),
          all_ranks.max(own.worst_error),
          first,
          all_ranks.first_text(own.first_failed_sample == first ? own.first_failure : ""),
          all_ranks.sum(own.unchecked)};
}

std::vector<RankWork> gather_work(const Ranks& all_ranks, const RankWork& own) {
  std::vector<RankWork> all;
  for (std::string_view message : all_ranks.gather(std::string(bytes::of(&own))))
    all.push_back(bytes::take<RankWork>(message));
  return all;
}

}  // namespace

void add_counts(RunReport& whole, const RunReport& part) {
  if (whole.shape == LaunchShape{}) whole.shape = part.shape;
  whole.sample_steps += part.sample_steps;
  whole.executed_steps += part.executed_steps;
  whole.lu_fallbacks += part.lu_fallbacks;
  whole.launches += part.launches;
  whole.model_code = whole.model_code | part.model_code;
  if (whole.compiler_warning.empty()) whole.compiler_warning = part.compiler_warning;
}

void Outcome::add_batch(const RunReport& report, std::int64_t samples, BatchRunner& runner) {
  run.variant = report.variant;
  run.policy = report.policy;
  add_counts(run, report);
  ranks.front().samples += samples;
  const Stopwatch verifying;
  if (const std::optional<Verdict> found = runner.verify()) verdict = verdict.value_or(Verdict{}) += *found;
  verify_seconds += verifying.seconds();
  summary += runner.summarize();
}

Outcome Outcome::over(const Ranks& all_ranks) const {
  Outcome all = *this;
  all.ranks = gather_work(all_ranks, {ranks.front().samples, run.sample_steps, median(repeat_seconds),
                                      run.executed_steps, ranks.front().borrowed_samples});
  for (double& seconds : all.repeat_seconds) seconds = all_ranks.max(seconds);
  all.run.seconds = median(all.repeat_seconds);
  all.run.sample_steps = all_ranks.sum(run.sample_steps);
  all.run.executed_steps = all_ranks.sum(run.executed_steps);
  all.run.lu_fallbacks = all_ranks.sum(run.lu_fallbacks);
  all.run.launches = all_ranks.fold(run.launches, std::ranges::max);
  all.run.model_code = all_ranks.fold(run.model_code, std::bit_or<>());
  all.run.compiler_warning = all_ranks.first_text(run.compiler_warning);
  all.setup_seconds = all_ranks.max(setup_seconds);
  all.verify_seconds = all_ranks.max(verify_seconds);
  all.summary = all_ranks.sum_for_root(summary);
  all.notables =
      all_ranks.fold(notables, [](Notables lower, const Notables& upper) { return lower += upper; });
  if (all_ranks.any(verdict.has_value()))
    all.verdict = sum_over_ranks(all_ranks, verdict.value_or(Verdict{}));
  return all;
}

}  // namespace covey
