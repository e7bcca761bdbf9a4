#include "flame/verification.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace covey::flame {
namespace {

struct KnownState {
  std::string_view name;
  double mean, maximum;
};

/// The same split steps with Cantera's reactor give these, as tests/python/test_flame.py confirms.
constexpr KnownState known_states[]{
    {"T", 515.284634, 2363.36175},         {"H2O", 0.0226020328, 0.175557411},
    {"OH", 0.00172263899, 0.026876864},    {"H", 0.000361059159, 0.00318263499},
    {"HO2", 6.00949105e-05, 0.0006867218}, {"H2O2", 7.39572972e-06, 8.52464206e-05}};

}  // namespace

Reference run_reference(Problem problem) {
  problem.cells = Reference::cells;
  problem.steps = Reference::steps;
  const Survey survey = survey_of(problem, simulate(problem, {}), {});
  Reference reference;
  for (const auto& [name, mean, maximum] : known_states) {
    const auto state = std::ranges::find(state_names, name) - state_names.begin();
    reference.values.push_back({fmt::format("mean({})", name), mean, survey.means[state]});
    reference.values.push_back({fmt::format("max({})", name), maximum, survey.maxima[state]});
  }
  return reference;
}

std::string first_failure(const Survey& survey, std::int64_t failed_cells, const Reference& reference) {
  for (const ReferenceValue& value : reference.values) {
    if (value.error() <= Reference::tolerance) continue;
    return fmt::format(
        "{} of the reference flame is {:.7g}, and should be within {:g} of {:.7g} in proportion", value.name,
        value.found, Reference::tolerance, value.expected);
  }
  if (failed_cells > 0) return fmt::format("a cell's chemistry failed {} times", count_text(failed_cells));
  if (survey.unphysical_cells > 0)
    return fmt::format("{} cells have a state that no gas has", count_text(survey.unphysical_cells));
  if (survey.element_drift > most_element_drift) {
    return fmt::format("an element's mass fraction in a cell has changed by {:.2g}, and may by {:g}",
                       survey.element_drift, most_element_drift);
  }
  return survey.checksum == survey.mirrored_checksum ? "" : "the flame is not its own mirror image";
}

}  // namespace covey::flame
