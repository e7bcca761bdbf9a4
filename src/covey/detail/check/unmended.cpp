#include "covey/detail/check/unmended.hpp"

#include <fmt/format.h>

#include "covey/detail/check/failures.hpp"
#include "covey/detail/check/tangent_growth.hpp"

namespace covey {
namespace {

/// The tangents of an orbit grow in step with time, and stay far below this.
constexpr double growth_of_chaos = 1e8;
/// Under chaos even the finest solutions lose each other.
constexpr double error_of_chaos = 0.05;

bool is_chaotic(RunSpec spec, Witness sample, CheckBudget& budget, const Observer& observer) {
  spec.drop_refinement();
  sample.result = repeat(spec, {sample.inputs}, observer, {{}, true})[0];
  const Yardstick yardstick(spec);
  Yardstick::Sizes sizes = yardstick.sizes_at_start(sample.inputs);
  yardstick.include(sample.inputs, sample.result, sizes);
  return tangents_grow(spec, {&sample}, {sizes}, growth_of_chaos, budget, observer).value_or(false);
}

}  // namespace

std::string count_of_unmended(const RunSpec& spec, std::int64_t count) {
  return fmt::format(
      "the accuracy of {} of {} samples is in doubt: they could not be brought within {:g} of their size, "
      "and "
      "the column 'global-error' marks them",
      count_text(count), count_text(spec.samples.size), spec.method.allowed_error);
}

Accuracy accuracy_of_refined(const RunSpec& spec, const Notables& notables, std::optional<Witness> worst,
                             CheckBudget budget, const Observer& observer) {
  if (notables.global_error.index == Notables::none) return {};
  Accuracy accuracy{.checked = spec.samples.size,
                    .doubtful = notables.unmended.count,
                    .worst = notables.global_error.value,
                    .worst_column = measured_names(spec.layout).at(notables.worst_column),
                    .worst_sample = notables.global_error.index,
                    .warnings = {}};
  for (const Status status : failures)
    accuracy.checked -= notables.by_status[static_cast<std::size_t>(status)].count;
  if (accuracy.doubtful == 0) return accuracy;
  std::string text =
      fmt::format("{}. The worst is {} of {}", count_of_unmended(spec, accuracy.doubtful),
                  in_quotes(accuracy.worst_column),
                  worst ? introduction_of(spec, *worst) : fmt::format("sample {}", accuracy.worst_sample));
  if (worst && accuracy.worst > error_of_chaos && is_chaotic(spec, *worst, budget, observer)) {
    accuracy.diverging = accuracy.doubtful;
    text +=
        ". That is chaos: nearby samples diverge, so one sample's values mean little, though their "
        "statistics "
        "may hold. If that is expected, set accuracy.chaotic = true, which also saves the finer solutions";
  } else if (spec.is_float32()) {
    text += "; try solver.precision = \"float64\"";
  }
  accuracy.warnings.push_back(std::move(text));
  return accuracy;
}

}  // namespace covey
