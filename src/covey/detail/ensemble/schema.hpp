#pragma once

// The one list of what each sample has. Planes, snapshots, files, statistics, C and Python loop over it.
// A new kind of column needs a Role, a row in schema.cpp, and its plane in `visit_column`.

#include <span>

#include "covey/detail/ensemble/layout.hpp"

namespace covey {

/// Files and snapshots hold their columns in this order.
enum class Role : std::uint8_t {
  index,
  state,
  time,
  steps,
  status,
  parameter,
  elapsed,
  rejected,
  step_size,
  ideal_step,
  stop,
  times_passed,
  stop_value,
  saved,
  output,
  sensitivity,
  objective,
  global_error,
  memory,
  stiffness,
  peak,
  atol_share,
  atol_floor,
  first_value,
  trial,
  kept_peak,
  kept_elapsed,
  ledger,
  settling,
  path,
  start_time,
  end_time,
  requested_steps
};

/// The C interface has the same numbers.
enum class ValueType : std::uint8_t { float64, float32, int32, uint8, int64 };

constexpr int bytes_of(ValueType type) { return std::array{8, 4, 4, 1, 8}[static_cast<std::size_t>(type)]; }
constexpr std::string_view name_of(ValueType type) {
  return std::array{"float64", "float32", "int32", "uint8", "int64"}[static_cast<std::size_t>(type)];
}

/// Where a column goes. These combine as bits.
namespace column_use {
inline constexpr unsigned plane = 1;         ///< an Ensemble holds it; the others are worked out when needed
inline constexpr unsigned result = 2;        ///< files, C and Python give it
inline constexpr unsigned checkpointed = 4;  ///< a run changes it, so a Snapshot holds it
inline constexpr unsigned summarised = 8;    ///< it has statistics
inline constexpr unsigned hashed = 16;       ///< it enters the checksum
}  // namespace column_use

/// All the columns of one role.
struct ColumnKind {
  Role role;
  const char* label;  ///< the name of a lone column, and of planes that have none of their own
  ValueType type;     ///< float32 stands for the run's precision
  unsigned uses;
  std::size_t (*count)(const Layout&);
  Names (*names)(const Layout&) = nullptr;

  ValueType type_in(bool float32) const {
    return type == ValueType::float32 && !float32 ? ValueType::float64 : type;
  }
};

/// The kinds stand in the order of Role.
std::span<const ColumnKind> column_kinds();
inline const ColumnKind& kind_of(Role role) { return column_kinds()[static_cast<std::size_t>(role)]; }

/// Calls `visit(kind, position)` for each column that has this use. It makes no names, which can be many.
template <class Visit>
void for_each_column(const Layout& layout, unsigned use, Visit visit) {
  for (const ColumnKind& kind : column_kinds()) {
    const std::size_t count = (kind.uses & use) != 0 ? kind.count(layout) : 0;
    for (std::size_t position = 0; position < count; ++position) visit(kind, position);
  }
}

/// Calls `visit(role, position, input)` for each sensitivity in turn, with the column that it is the
/// derivative of. Those of the states and of a stop's time come first, since a kernel carries them as states.
template <class Visit>
void for_each_sensitivity(const Layout& layout, Visit visit) {
  const auto by_each_input = [&](Role role, std::size_t first, std::size_t count) {
    for (std::size_t input = 0; input < layout.sensitivities.size(); ++input) {
      for (std::size_t position = first; position < first + count; ++position) visit(role, position, input);
    }
  };
  by_each_input(Role::state, 0, layout.states.size());
  by_each_input(Role::time, 0, layout.stops.empty() ? 0 : 1);
  by_each_input(Role::output, layout.events.size(), layout.outputs.size());
  by_each_input(Role::saved, 0, layout.saves_sensitivities ? layout.saved_count() : 0);
}

struct SchemaColumn {
  std::string name;
  Role role;
  std::size_t position;  ///< among the columns of its role
  ValueType type;
};

using Schema = std::vector<SchemaColumn>;

Schema schema_of(const Layout& layout, unsigned use = column_use::result, bool float32 = false);

/// The results that can have weights and data: those that can have sensitivities.
Schema differentiable_columns(const Layout& layout);

/// What one sample takes in the columns that have this use.
std::int64_t bytes_of_sample(const Layout& layout, unsigned use, bool float32);

/// The part of `visit_column` for the planes that only an Ensemble has.
template <class Holder, class Visit>
void visit_working_column(Holder& holder, Role role, std::size_t position, Visit& visit) {
  if (role == Role::elapsed) visit(holder.elapsed);
  if (role == Role::step_size) visit(holder.step_size);
  if (role == Role::ideal_step) visit(holder.ideal_step);
  if (role == Role::times_passed) visit(holder.times_passed);
  if (role == Role::stop_value) visit(holder.stop_values[position]);
  if (role == Role::memory) visit(holder.memory[position]);
  if (role == Role::stiffness) visit(holder.stiffness);
  if (role == Role::peak) visit(holder.peaks[position]);
  if (role == Role::atol_share) visit(holder.atol_shares[position]);
  if (role == Role::atol_floor) visit(holder.atol_floors[position]);
  if (role == Role::first_value) visit(holder.first_values[position]);
  if (role == Role::trial) visit(holder.trial[position]);
  if (role == Role::kept_peak) visit(holder.kept_peaks[position]);
  if (role == Role::kept_elapsed) visit(holder.kept_elapsed);
  if (role == Role::ledger) visit(holder.ledger[position]);
  if (role == Role::settling) visit(holder.settling[position]);
  if (role == Role::path) visit(holder.paths);
}

/// Calls `visit` with a column's plane in an Ensemble, or with its array in HostSamples. It does nothing for
/// a column that the holder has no member for, such as the index.
template <class Holder, class Visit>
void visit_column(Holder& holder, Role role, std::size_t position, Visit&& visit) {
  if constexpr (requires { holder.t; }) {
    if (role == Role::time) visit(holder.t);
  } else {
    visit_working_column(holder, role, position, visit);
  }
  switch (role) {
    case Role::state:
      return visit(holder.states[position]);
    case Role::steps:
      return visit(holder.steps);
    case Role::status:
      return visit(holder.status);
    case Role::parameter:
      return visit(holder.parameters[position]);
    case Role::rejected:
      return visit(holder.rejected);
    case Role::stop:
      return visit(holder.stop);
    case Role::saved:
      return visit(holder.saved[position]);
    case Role::output:
      return visit(holder.outputs[position]);
    case Role::sensitivity:
      return visit(holder.sensitivities[position]);
    case Role::objective:
      return visit(holder.objective[position]);
    case Role::global_error:
      return visit(holder.global_error);
    case Role::start_time:
      return visit(holder.t0);
    case Role::end_time:
      return visit(holder.t_end);
    case Role::requested_steps:
      return visit(holder.requested_steps);
    default:
      return;
  }
}

}  // namespace covey
