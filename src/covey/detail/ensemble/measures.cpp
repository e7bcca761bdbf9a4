#include "covey/detail/ensemble/measures.hpp"

#include "covey/detail/ensemble/schema.hpp"

namespace covey {
namespace {

using Kind = Measure::Kind;

Measure measure_of_value(Kind kind, int row, const PeakRows& rows) {
  return {.kind = kind, .peak_row = row, .depth_row = rows.depth(row)};
}

Measure measure_of(const Output& output, const PeakRows& rows, const std::vector<int>& reduced) {
  if (output.reduction == Reduction::t_max || output.reduction == Reduction::t_min) return {Kind::none};
  if (output.reduction != Reduction::integral)
    return measure_of_value(Kind::output, rows.helper(output.helper), rows);
  const auto position = std::ranges::lower_bound(reduced, output.helper) - reduced.begin();
  return {Kind::output, rows.integral(static_cast<int>(position))};
}

/// No peak is noted of the tangent of an integral or of a time.
int row_of_tangent(const PeakRows& rows, int row, int direction) {
  if (row < 0 || row >= rows.integral(0)) return -1;
  return row < rows.states ? rows.state(row, direction) : rows.helper(row - rows.helper(0), direction);
}

}  // namespace

std::vector<Measure> measures_of(const Layout& layout) {
  const PeakRows rows = layout.peak_rows();
  const std::vector<int> reduced = layout.reduced_helpers();
  std::vector<Measure> all;
  all.reserve(layout.summarised_columns() + 1);
  const auto add_states = [&] {
    for (int k = 0; k < rows.states; ++k) all.push_back(measure_of_value(Kind::state, rows.state(k), rows));
  };
  add_states();
  std::map<Role, std::size_t> first{
      {Role::state, 0}, {Role::saved, all.size()}, {Role::time, layout.integrated_columns()}};
  for (std::size_t time = 0; time < layout.times.size(); ++time) {
    add_states();
    for (const Output& output : layout.outputs) {
      if (output.reduction == Reduction::none) all.push_back(measure_of(output, rows, reduced));
    }
  }
  first[Role::output] = all.size();
  all.insert(all.end(), layout.events.size(), {Kind::count});
  for (const Output& output : layout.outputs) all.push_back(measure_of(output, rows, reduced));
  for (const EventColumns& event : layout.events) {
    for (int firing = 0; firing < event.keep; ++firing) {
      all.push_back({Kind::time});
      add_states();
    }
  }
  for_each_sensitivity(layout, [&](Role role, std::size_t position, std::size_t input) {
    const auto column = static_cast<int>(first[role] + position);
    const auto direction = static_cast<int>(input);
    const Measure subject = role == Role::time ? Measure{Kind::time} : all[column];
    all.push_back({subject.kind == Kind::none ? Kind::none : Kind::sensitivity,
                   row_of_tangent(rows, subject.peak_row, direction), column, direction});
  });
  all.push_back({Kind::time});
  return all;
}

Names measured_names(const Layout& layout) {
  Names names;
  names.reserve(layout.summarised_columns() + 1);
  for (SchemaColumn& column : schema_of(layout, column_use::summarised))
    names.push_back(std::move(column.name));
  names.emplace_back("t");
  return names;
}

}  // namespace covey
