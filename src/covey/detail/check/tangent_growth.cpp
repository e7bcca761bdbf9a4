#include "covey/detail/check/tangent_growth.hpp"

#include <cmath>

#include "covey/detail/equations/suitability.hpp"

namespace covey {
namespace {

/// A few states that are spread over the model, since one alone may not drive the rest.
std::vector<std::size_t> states_to_perturb(const Layout& layout, std::size_t most) {
  const std::size_t differential = layout.states.size() - layout.algebraic_states;
  const std::size_t count = std::min(differential, most);
  std::vector<std::size_t> states(count);
  for (std::size_t k = 0; k < count; ++k) states[k] = k * differential / count;
  return states;
}

}  // namespace

std::optional<bool> tangents_grow(const RunSpec& run, const std::vector<const Witness*>& samples,
                                  const std::vector<Yardstick::Sizes>& sizes, double growth,
                                  CheckBudget& budget, const Observer& observer) {
  const std::vector<std::size_t> perturbed = states_to_perturb(run.layout, budget.is_tight() ? 2 : 4);
  Alternative with_tangents{run, ""};
  with_tangents.spec.drop_refinement();
  with_tangents.spec.precision = Precision::float64;
  Layout& layout = with_tangents.spec.layout;
  layout.times.clear();
  layout.sensitivities.clear();
  for (const std::size_t state : perturbed) layout.sensitivities.push_back(layout.states[state]);
  if (run.equations && !equations::objection_to_derivatives(*run.equations, layout.sensitivities).empty())
    return std::nullopt;

  std::vector<Inputs> inputs;
  std::ranges::transform(samples, std::back_inserter(inputs), &Witness::inputs);
  const std::vector<SampleResult> results = with_tangents.repeat_within(budget, 1, 1, run, inputs, observer);
  const std::size_t states = layout.states.size();
  std::size_t growing = 0;
  std::size_t steady = 0;
  for (std::size_t i = 0; i < results.size(); ++i) {
    if (!results[i].has_ended_well() && results[i].status != Status::max_steps) continue;
    const auto tangents = std::span(results[i].values).subspan(states + layout.output_count());
    bool grows = false;
    for (std::size_t k = 0; k < perturbed.size() * states; ++k) {
      const double change = std::abs(tangents[k]) * sizes[i][perturbed[k / states]];
      // A tangent that has overflowed may be NaN.
      grows = grows || (sizes[i][k % states] > 0 && !(change < growth * sizes[i][k % states]));
    }
    growing += grows ? 1 : 0;
    steady += !grows && results[i].has_ended_well() ? 1 : 0;
  }
  if (2 * growing > results.size()) return true;
  return 2 * steady >= results.size() ? std::optional(false) : std::nullopt;
}

}  // namespace covey
