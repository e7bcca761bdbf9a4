#include "covey/detail/check/noise_check.hpp"

#include <fmt/format.h>

#include <cmath>
#include <numeric>

#include "covey/detail/check/discrepancy.hpp"

namespace covey {
namespace {

constexpr std::size_t fewest_for_means = 16;
/// How often the finer repeat pauses for the peaks.
constexpr int looks = 16;
/// Where there are fewer, a path may be off by this many tolerances.
constexpr double slack_of_a_path = 20;

double mean_of(const std::vector<double>& numbers) {
  return std::reduce(numbers.begin(), numbers.end()) / static_cast<double>(numbers.size());
}

/// The part of the differences' mean that chance does not explain.
double shift_beyond_chance(const std::vector<double>& differences) {
  const double mean = mean_of(differences);
  double squares = 0;
  for (const double difference : differences) squares += (difference - mean) * (difference - mean);
  const auto count = static_cast<double>(differences.size());
  return std::max(std::abs(mean) - 5 * std::sqrt(squares / (count - 1) / count), 0.0);
}

struct Pair {
  const Witness* coarse;
  SampleResult fine;
  Yardstick::Sizes sizes;
};

struct Doubt {
  double error = 0;  ///< as a share of the column's size
  std::size_t column = 0;
  std::string_view subject = {};
};

Doubt doubt_of(const Yardstick& yardstick, const std::vector<Pair>& pairs, std::size_t column) {
  std::vector<double> coarse;
  std::vector<double> fine;
  std::vector<double> sizes;
  for (const Pair& pair : pairs) {
    const double first = Yardstick::value(pair.coarse->result, column);
    const double second = Yardstick::value(pair.fine, column);
    if (!std::isfinite(first - second) || !yardstick.is_compared(column)) continue;
    coarse.push_back(first);
    fine.push_back(second);
    sizes.push_back(
        std::max(yardstick.size(column, pair.coarse->inputs, pair.sizes), yardstick.noise(pair.sizes)));
  }
  if (coarse.size() < fewest_for_means) return {};
  const double centre = mean_of(fine);
  std::vector<double> of_values;
  std::vector<double> of_distances;
  for (std::size_t k = 0; k < fine.size(); ++k) {
    of_values.push_back(coarse[k] - fine[k]);
    of_distances.push_back(std::abs(coarse[k] - centre) - std::abs(fine[k] - centre));
  }
  const double of_mean = shift_beyond_chance(of_values);
  const double of_spread = shift_beyond_chance(of_distances);
  // Half the step leaves half of an error of the first order.
  const double error = 2 * std::max(of_mean, of_spread);
  return {error > 0 ? std::min(error / mean_of(sizes), 1e300) : 0, column,
          of_mean >= of_spread ? "mean" : "spread"};
}

/// A path that ends near zero is no less accurate for that, so it is measured against the largest state too.
Doubt doubt_of_path(const Yardstick& yardstick, const Pair& pair, std::size_t states) {
  const double largest = std::ranges::max(std::span(pair.sizes).first(states));
  Doubt worst;
  for (std::size_t k = 0; k < states; ++k) {
    const double apart = std::abs(pair.coarse->result.values[k] - pair.fine.values[k]);
    if (apart > worst.error * largest && apart > yardstick.noise(pair.sizes))
      worst = {std::min(apart / largest, 1e300), k, "path"};
  }
  return worst;
}

}  // namespace

Accuracy check_noisy_run(const RunSpec& spec, const std::vector<Witness>& witnesses, CheckBudget& budget,
                         const Observer& observer) {
  const Yardstick yardstick(spec);
  const Alternative finer = finer_settings(spec, witnesses, budget.is_tight()).front();
  std::vector<Inputs> inputs;
  std::vector<std::int64_t> indices;
  std::ranges::transform(witnesses, std::back_inserter(inputs), &Witness::inputs);
  std::ranges::transform(witnesses, std::back_inserter(indices), &Witness::index);
  const std::vector<SampleResult> results =
      finer.repeat_within(budget, 1, 1, spec, inputs, observer, {indices, true, looks});
  std::vector<Pair> pairs;
  for (std::size_t k = 0; k < results.size(); ++k) {
    if (!results[k].has_ended_well()) continue;
    Pair& pair = pairs.emplace_back(Pair{&witnesses[k], results[k], yardstick.sizes_at_start(inputs[k])});
    yardstick.include(inputs[k], pair.fine, pair.sizes);
  }
  Accuracy accuracy;
  accuracy.checked = std::ssize(pairs);
  const auto is_cut_short = [](const SampleResult& result) {
    return result.status == Status::running || result.status == Status::max_steps;
  };
  if (const auto first = std::ranges::find_if(results, is_cut_short); first != results.end())
    accuracy.leave_unchecked(std::ranges::count_if(results, is_cut_short), indices[first - results.begin()]);
  const bool has_few = pairs.size() < fewest_for_means;
  const double tolerance = spec.accuracy_tolerance() * (has_few ? slack_of_a_path : 1);
  Doubt worst;
  for (std::size_t k = 0; k < (has_few ? pairs.size() : yardstick.columns()); ++k) {
    const Doubt doubt = has_few ? doubt_of_path(yardstick, pairs[k], spec.layout.states.size())
                                : doubt_of(yardstick, pairs, k);
    if (doubt.error > tolerance) accuracy.doubtful = has_few ? accuracy.doubtful + 1 : accuracy.checked;
    if (doubt.error <= worst.error) continue;
    worst = doubt;
    accuracy.worst_sample = pairs[has_few ? k : 0].coarse->index;
  }
  accuracy.worst = worst.error;
  accuracy.worst_column = yardstick.name(worst.column);
  if (accuracy.doubtful == 0 || (has_few && spec.accuracy.chaotic)) return accuracy;
  accuracy.warnings.push_back(
      fmt::format("the accuracy of {} of {} checked samples is in doubt: with half the step and the same "
                  "noise, the {} of "
                  "{} shows an error of at least {:.3g}% of its size; try {}",
                  accuracy.doubtful, accuracy.checked, worst.subject, in_quotes(accuracy.worst_column),
                  100 * worst.error, finer.advice));
  return accuracy;
}

}  // namespace covey
