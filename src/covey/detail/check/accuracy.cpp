#include "covey/detail/check/accuracy.hpp"

#include <fmt/format.h>

#include <cmath>

#include "covey/detail/check/tangent_growth.hpp"

namespace covey {
namespace {

/// A sample may diverge if a nudge of its inputs grows by the factor between these two.
constexpr double nudge = 1e-11;
constexpr double grown_nudge = 1e-4;
/// Under an adaptive method a nudge also changes the steps, which moves a result by as much as its own error.
/// That is about a hundredth of the coarse run's, unless both have lost the path, as under chaos.
constexpr double least_share_of_error = 0.05;

/// How much the tangents must grow to confirm what a nudge has shown, and to show chaos by themselves. An
/// eccentric orbit, whose tangents grow in step with time, may reach the first.
constexpr double confirming_growth = 1e6;
constexpr double conclusive_growth = 1e10;
/// A nudged repeat leaves the rest of the budget to the tangents.
constexpr double share_for_nudges = 0.75;

/// How often fixed steps pause for the peaks: in a suspect's second repeat, and in the first if it may be the
/// only one.
constexpr int looks_at_suspect = 1024;
constexpr int looks_at_all = 256;

struct Case {
  const Witness* witness;
  const Alternative* finer = nullptr;  ///< that has ended it, well or not
  SampleResult fine = {};
  Yardstick::Sizes sizes = {};
  std::optional<SampleResult> nudged = std::nullopt;
  double error = 0;
  std::size_t column = 0;
  double unrest = 0;  ///< the largest change that a nudge makes, as an error
  bool diverges = false;
};

class Check {
 public:
  Check(const RunSpec& spec, const std::vector<Witness>& witnesses, CheckBudget& budget,
        const Observer& observer)
      : spec_(spec),
        budget_(budget),
        observer_(observer),
        yardstick_(spec),
        settings_(finer_settings(spec, witnesses, budget.is_tight())) {
    for (const Witness& witness : witnesses) cases_.push_back({&witness});
  }

  Accuracy run(std::size_t typical) {
    for (const Alternative& finer : settings_) refine(finer);
    for (const Alternative& finer : settings_) look_again(finer);
    if (!spec_.accuracy.chaotic) settle_chaos();
    Accuracy accuracy;
    for (const Case& one : cases_) {
      if (one.finer == nullptr) continue;
      ++accuracy.checked;
      accuracy.doubtful += is_doubtful(one) ? 1 : 0;
      accuracy.diverging += one.diverges ? 1 : 0;
    }
    const Case& worst = *std::ranges::max_element(cases_, {}, &Case::error);
    accuracy.worst = worst.error;
    accuracy.worst_column = worst.fine.has_ended_well() ? yardstick_.name(worst.column) : "status";
    accuracy.worst_sample = worst.witness->index;
    if (accuracy.doubtful > accuracy.diverging) accuracy.warnings.push_back(doubt(accuracy));
    if (const std::string text = divergence(accuracy, typical); !text.empty())
      accuracy.warnings.push_back(text);
    if (accuracy.checked < std::ssize(cases_)) {
      accuracy.leave_unchecked(std::ssize(cases_) - accuracy.checked,
                               std::ranges::find(cases_, nullptr, &Case::finer)->witness->index);
    }
    return accuracy;
  }

 private:
  bool is_doubtful(const Case& one) const { return one.error > spec_.accuracy_tolerance(); }

  /// The model decides this and not one sample, whose two runs may come close by chance.
  void settle_chaos() {
    const std::vector<Case*> unnudged = cases_where([&](const Case& one) {
      return is_doubtful(one) && one.error > least_share_of_error && one.fine.has_ended_well() && !one.nudged;
    });
    const std::vector<Case*> diverging = cases_where(&Case::diverges);
    const bool is_chaotic = unnudged.size() > diverging.size() ? tangents_grow(unnudged, conclusive_growth)
                                                               : nudges_show_chaos(diverging);
    for (Case& one : cases_) {
      const bool is_suspect = is_doubtful(one) && one.fine.has_ended_well() && !one.nudged;
      one.diverges = is_chaotic && (one.diverges || is_suspect);
    }
  }

  bool nudges_show_chaos(const std::vector<Case*>& diverging) {
    if (std::ranges::any_of(diverging,
                            [](const Case* one) { return !one->finer->spec.method.is_adaptive(); }))
      return true;
    const std::vector<Case*> lost = cases_where([](const Case& one) {
      return one.diverges && one.unrest > least_share_of_error * std::min(one.error, 1.0);
    });
    // Steps that pass a narrow feature by, now here and now there, also lose the path.
    return 2 * lost.size() > diverging.size() && tangents_grow(lost, confirming_growth);
  }

  bool tangents_grow(const std::vector<Case*>& suspects, double growth) {
    std::vector<const Witness*> witnesses;
    std::vector<Yardstick::Sizes> sizes;
    std::ranges::transform(suspects, std::back_inserter(witnesses), &Case::witness);
    std::ranges::transform(suspects, std::back_inserter(sizes), &Case::sizes);
    const std::optional<bool> grows =
        covey::tangents_grow(spec_, witnesses, sizes, growth, budget_, observer_);
    may_be_chaotic_ = !grows;
    return grows.value_or(false);
  }

  template <class Test>
  std::vector<Case*> cases_where(Test test) {
    std::vector<Case*> found;
    for (Case& one : cases_) {
      if (std::invoke(test, one)) found.push_back(&one);
    }
    return found;
  }

  void refine(const Alternative& finer) {
    std::vector<Inputs> samples;
    for (const Case& one : cases_) {
      if (one.finer == nullptr) samples.push_back(one.witness->inputs);
    }
    // The last settings are the likeliest to end a sample, so the others must leave enough for them.
    const double share = &finer == &settings_.back() ? 1 : 0.33;
    std::vector<SampleResult> results = finer.repeat_within(
        budget_, share, 1, spec_, samples, observer_, {{}, true, budget_.is_tight() ? looks_at_all : 0});
    for (auto result = results.begin(); Case & one : cases_) {
      if (one.finer != nullptr) continue;
      one.fine = std::move(*result++);
      // Only a singularity or the edge of the model's domain says something of the sample itself.
      const bool is_singular =
          one.fine.status == Status::non_finite || one.fine.status == Status::step_underflow;
      if (!one.fine.has_ended_well() && !(is_singular && &finer == &settings_.back())) continue;
      one.finer = &finer;
      one.sizes = yardstick_.sizes_at_start(one.witness->inputs);
      yardstick_.include(one.witness->inputs, one.fine, one.sizes);
      measure(one);
    }
  }

  void measure(Case& one) const {
    one.error = one.fine.has_ended_well() ? 0 : 1;
    const Witness refined{one.witness->index, one.witness->inputs, one.fine};
    const double noise = yardstick_.noise(one.sizes);
    const double rounding = yardstick_.rounding(one.sizes);
    for (std::size_t k = 0; k < yardstick_.columns() && one.fine.has_ended_well(); ++k) {
      const double error = yardstick_.error(k, *one.witness, one.fine, one.sizes);
      const double size = yardstick_.size(k, refined.inputs, one.sizes);
      const double unrest = one.nudged ? yardstick_.error(k, refined, *one.nudged, one.sizes) : 0;
      const double apart = std::abs(Yardstick::value(one.witness->result, k) - Yardstick::value(one.fine, k));
      const bool is_restless = one.nudged ? unrest > grown_nudge : apart <= rounding;
      if (apart <= noise && (size == 0 || is_restless)) continue;
      one.unrest = std::max(one.unrest, unrest);
      if (error <= one.error) continue;
      one.error = error;
      one.column = k;
      one.diverges = unrest > grown_nudge;
    }
    one.diverges = is_doubtful(one) && (one.diverges || spec_.accuracy.chaotic);
  }

  /// A whole number may be a count or a mode, and stays as it is unless there is nothing else.
  Inputs nudged(Inputs inputs) const {
    const auto values = std::span(inputs).first(inputs.size() - (spec_.layout.has_t0 ? 2 : 1));
    const auto is_whole = [](double value) { return value == std::round(value); };
    const bool moves_all = std::ranges::all_of(values, is_whole);
    for (int k = 0; double& value : values) {
      if (moves_all || !is_whole(value)) value *= 1 + nudge * std::cos(k);
      ++k;
    }
    return inputs;
  }

  /// Before a sample counts as doubtful it is nudged, and fixed steps get a closer look at its sizes on the
  /// way.
  void look_again(const Alternative& finer) {
    std::vector<Case*> suspects;
    std::vector<Inputs> samples;
    std::int64_t needed_steps = 0;
    for (Case& one : cases_) {
      if (one.finer != &finer || !is_doubtful(one) || !one.fine.has_ended_well()) continue;
      suspects.push_back(&one);
      samples.push_back(nudged(one.witness->inputs));
      needed_steps = std::max<std::int64_t>(needed_steps, one.fine.steps);
    }
    std::vector<SampleResult> results = finer.repeat_within(budget_, share_for_nudges, needed_steps, spec_,
                                                            samples, observer_, {{}, true, looks_at_suspect});
    for (auto result = results.begin(); Case * one : suspects) {
      yardstick_.include(one->witness->inputs, *result, one->sizes);
      if (result->has_ended_well()) one->nudged = std::move(*result);
      ++result;
      measure(*one);
    }
  }

  /// The first single change with which the sample comes right, or else all that the finer run has.
  std::string remedy_for(const Case& one) const {
    for (const Alternative& change : single_changes(spec_, *one.finer)) {
      const Witness trial{0, one.witness->inputs,
                          change.repeat_within(budget_, 0.5, one.witness->result.steps, spec_,
                                               {one.witness->inputs}, observer_)[0]};
      if (trial.result.has_ended_well() &&
          yardstick_.error(one.column, trial, one.fine, one.sizes) <= spec_.accuracy_tolerance())
        return change.advice;
    }
    return one.finer->advice + (spec_.is_float32() ? ", in float64" : "");
  }

  std::string doubt(const Accuracy& accuracy) const {
    const Case& one = *std::ranges::max_element(
        cases_, {}, [](const Case& each) { return each.diverges ? 0 : each.error; });
    const std::string opening = fmt::format("the accuracy of {} of {} checked samples is in doubt",
                                            accuracy.doubtful - accuracy.diverging, accuracy.checked);
    if (!one.fine.has_ended_well()) {
      return fmt::format(
          "{}: sample {} ends as {} at t = {:.6g} when it is repeated more finely, so a step may have "
          "passed a singularity; try {}",
          opening, one.witness->index, name_of(one.fine.status), one.fine.t, one.finer->advice);
    }
    return fmt::format(
        "{}: {} of sample {} is {:.6g}, but {:.6g} when it is repeated more finely, an error of {:.3g}% "
        "of its size; try {}{}",
        opening, in_quotes(yardstick_.name(one.column)), one.witness->index,
        Yardstick::value(one.witness->result, one.column), Yardstick::value(one.fine, one.column),
        100 * one.error, remedy_for(one),
        one.nudged && !may_be_chaotic_ ? "" : ". Whether any setting would mend it was left unchecked");
  }

  /// Whether a column's errors lean to one side, by more than chance and the tolerance allow.
  bool is_biased(std::size_t column, std::span<const Case> cases) const {
    double count = 0;
    double sum = 0;
    double squares = 0;
    double sizes = 0;
    for (const Case& one : cases) {
      if (one.finer == nullptr || !one.fine.has_ended_well()) continue;
      const double apart = Yardstick::value(one.witness->result, column) - Yardstick::value(one.fine, column);
      if (!std::isfinite(apart)) continue;
      count += 1;
      sum += apart;
      squares += apart * apart;
      sizes += yardstick_.size(column, one.witness->inputs, one.sizes);
    }
    const double standard_error_of_sum =
        std::sqrt(std::max(squares - sum * sum / count, 0.0) * count / (count - 1));
    return std::abs(sum) > 5 * standard_error_of_sum + spec_.accuracy_tolerance() * sizes;
  }

  std::string divergence(const Accuracy& accuracy, std::size_t typical) const {
    constexpr std::size_t fewest_for_statistics = 16;
    if (accuracy.diverging == 0) return "";
    std::string verdict = fmt::format("Their statistics still agree, as far as {} samples show", typical);
    bool is_expected = spec_.accuracy.chaotic;
    if (typical < fewest_for_statistics)
      verdict = "Too few samples were checked to say whether their statistics agree";
    for (std::size_t k = 0; k < yardstick_.columns() && typical >= fewest_for_statistics; ++k) {
      if (!is_biased(k, std::span(cases_).first(typical))) continue;
      verdict = fmt::format("Their statistics do not agree either: the mean of {} moves; try {}",
                            in_quotes(yardstick_.name(k)), settings_.front().advice);
      is_expected = false;
      break;
    }
    if (is_expected) return "";
    const Case& one = *std::ranges::find_if(cases_, &Case::diverges);
    return fmt::format(
        "{} of {} checked samples diverge when they are repeated more finely, as those of a chaotic model "
        "do, "
        "so one sample's {} means little. {}{}",
        accuracy.diverging, accuracy.checked, in_quotes(yardstick_.name(one.column)), verdict,
        spec_.accuracy.chaotic ? "" : ". If that is expected, set accuracy.chaotic = true");
  }

  const RunSpec& spec_;
  CheckBudget& budget_;
  const Observer& observer_;
  Yardstick yardstick_;
  std::vector<Alternative> settings_;
  std::vector<Case> cases_;
  bool may_be_chaotic_ = false;  ///< the test for it was wanted, and could not be made
};

}  // namespace

void Accuracy::leave_unchecked(std::int64_t count, std::int64_t first) {
  unchecked += count;
  warnings.push_back(fmt::format(
      "the accuracy of {} of the {} samples that were picked is not known, the first being sample {}: a "
      "finer repeat "
      "does not end within the check's budget. To know it, compare a run with smaller tolerances or steps",
      count, checked + unchecked, first));
}

Accuracy check_accuracy(const RunSpec& spec, const std::vector<Witness>& witnesses, std::size_t typical,
                        CheckBudget& budget, const Observer& observer) {
  return witnesses.empty() ? Accuracy{} : Check(spec, witnesses, budget, observer).run(typical);
}

}  // namespace covey
