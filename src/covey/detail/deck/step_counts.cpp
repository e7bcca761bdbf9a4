#include "covey/detail/deck/step_counts.hpp"

#include <algorithm>

namespace covey {

Uniform bounds_of_value(const std::string& name, const CallerValues& given, const RunSpec& spec) {
  const Distribution& value = spec.values.at(name);
  if (!std::holds_alternative<Column>(value)) return bounds_of(value);
  return given.values.contains(name) ? given.bounds(name) : spec.sample_file->bounds(name);
}

double most_steps_asked_for(const CallerValues& given, const RunSpec& spec) {
  if (!spec.layout.has_t_end) return bounds_of_value("steps", given, spec).high;
  const Uniform end = bounds_of_value("t_end", given, spec);
  const Uniform start = spec.layout.has_t0 ? bounds_of_value("t0", given, spec) : Uniform{0, 0};
  return std::max(end.high - start.low, start.high - end.low) / spec.method.dt;
}

bool asks_for_endless_samples(const CallerValues& given, const RunSpec& spec) {
  if (spec.gives("solver.max_steps") || spec.method.is_adaptive() || !spec.layout.stops.empty()) return false;
  return most_steps_asked_for(given, spec) > static_cast<double>(spec.method.max_steps);
}

}  // namespace covey
