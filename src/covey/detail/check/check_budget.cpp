#include "covey/detail/check/check_budget.hpp"

#include <algorithm>

#include "covey/detail/base/limits.hpp"
#include "covey/detail/methods/tableaux.hpp"

namespace covey {
namespace {

/// This is some hundredths of a second. Without it a run of microseconds, which no one waits for, could not
/// be checked.
constexpr double least_budget = 1 << 29;

/// An implicit step is counted with a dense matrix, so that a change to one is never costlier than it looks.
double instructions_of_step(const RunSpec& spec) {
  constexpr int of_step_control = 100;
  const double own = step_instructions(spec.method.scheme, static_cast<int>(spec.layout.states.size()),
                                       spec.derivative_instructions(), -1);
  return own * static_cast<double>(1 + spec.layout.sensitivities.size()) + of_step_control +
         condition_instructions * spec.layout.features().conditions;
}

}  // namespace

// With noise it takes more samples to tell an error from chance, and there is only one repeat, at half the
// step.
CheckBudget::CheckBudget(const RunSpec& run, const RunSteps& steps)
    : width_(run.layout.processes.empty() ? 64 : 256), usual_repeats_(run.layout.processes.empty() ? 12 : 3) {
  const double of_step = instructions_of_step(run);
  of_longest_ = of_step * static_cast<double>(std::max<std::int64_t>(steps.longest, 1));
  const double of_bank = static_cast<double>(width_) * of_longest_;
  left_ = std::max({of_step * static_cast<double>(steps.total) / 10, 4 * of_bank, least_budget});
  is_tight_ = left_ < usual_repeats_ * of_bank;
}

std::size_t CheckBudget::most_samples() const {
  constexpr double plenty = 1e6;
  return std::max(width_, static_cast<std::size_t>(std::min(left_ / (usual_repeats_ * of_longest_), plenty)));
}

double CheckBudget::work_of_step(const RunSpec& settings, std::size_t samples) const {
  return instructions_of_step(settings) * static_cast<double>(std::max(samples, width_));
}

std::int64_t CheckBudget::steps_for(const RunSpec& settings, std::size_t samples) const {
  return static_cast<std::int64_t>(
      std::clamp(left_ / work_of_step(settings, samples), 0.0, double{limits::steps}));
}

void CheckBudget::spend(const RunSpec& settings, std::size_t samples, std::int64_t steps_of_longest) {
  left_ -= work_of_step(settings, samples) * static_cast<double>(steps_of_longest);
}

}  // namespace covey
