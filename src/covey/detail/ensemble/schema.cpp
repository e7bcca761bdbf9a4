#include "covey/detail/ensemble/schema.hpp"

#include "covey/detail/base/interruption.hpp"

namespace covey {
namespace {

constexpr std::size_t one_if(bool exists) { return exists ? 1 : 0; }
std::size_t always_one(const Layout& /*layout*/) { return 1; }
std::size_t if_adaptive(const Layout& layout) { return one_if(layout.adaptive); }
std::size_t if_refined(const Layout& layout) { return one_if(layout.is_refined); }
std::size_t scaled_states(const Layout& layout) { return layout.scales_atol ? layout.states.size() : 0; }
std::size_t peaks(const Layout& layout) { return layout.peak_count(); }

}  // namespace

std::span<const ColumnKind> column_kinds() {
  using namespace column_use;
  using enum ValueType;
  constexpr ValueType real = float32;
  constexpr unsigned working = plane | checkpointed;
  static constexpr ColumnKind kinds[]{
      {Role::index, "sample", int64, result | hashed, always_one},
      {Role::state, "state", real, working | result | summarised | hashed,
       [](const Layout& l) { return l.states.size(); }, [](const Layout& l) { return l.states; }},
      {Role::time, "t", float64, result | hashed, always_one},
      {Role::steps, "steps", int32, working | result | hashed, always_one},
      {Role::status, "status", uint8, working | result | hashed, always_one},
      {Role::parameter, "parameter", real, plane | result,
       [](const Layout& l) { return l.parameters.size(); }, [](const Layout& l) { return l.parameters; }},
      {Role::elapsed, "elapsed", float64, working,
       [](const Layout& l) { return one_if(l.adaptive || !l.stops.empty() || !l.events.empty()); }},
      {Role::rejected, "rejected", int32, working | result | hashed, if_adaptive},
      {Role::step_size, "step_size", real, working, if_adaptive},
      {Role::ideal_step, "ideal_step", real, working, if_adaptive},
      {Role::stop, "stop", uint8, working | result | hashed,
       [](const Layout& l) { return one_if(!l.stops.empty()); }},
      {Role::times_passed, "times_passed", int32, working,
       [](const Layout& l) { return one_if(!l.times.empty()); }},
      {Role::stop_value, "stop_value", real, working,
       [](const Layout& l) { return static_cast<std::size_t>(l.features().stops); }},
      {Role::saved, "saved", real, working | result | summarised | hashed,
       [](const Layout& l) { return l.saved_count(); }, [](const Layout& l) { return l.saved_names(); }},
      {Role::output, "output", real, working | result | summarised | hashed,
       [](const Layout& l) { return l.output_count(); }, [](const Layout& l) { return l.output_names(); }},
      // Asking for sensitivities does not change the checksum.
      {Role::sensitivity, "sensitivity", real, working | result | summarised,
       [](const Layout& l) { return l.sensitivity_count(); },
       [](const Layout& l) { return l.sensitivity_names(); }},
      {Role::objective, "objective", real, working | result | summarised | hashed,
       [](const Layout& l) { return l.objective_count(); },
       [](const Layout& l) { return l.objective_names(); }},
      // No model can have this name, so it takes none from a user.
      {Role::global_error, "global-error", real, working | result, if_refined},
      // From here on they are the last in a snapshot, since those of older formats lack them.
      {Role::memory, "memory", real, working,
       [](const Layout& l) { return static_cast<std::size_t>(l.memory_rows() - l.features().stops); }},
      {Role::stiffness, "stiffness", int32, working,
       [](const Layout& l) { return one_if(l.switches_method); }},
      {Role::peak, "peak", real, working, peaks},
      {Role::atol_share, "atol_share", real, working, scaled_states},
      {Role::atol_floor, "atol_floor", real, working, scaled_states},
      {Role::first_value, "first_value", real, working,
       [](const Layout& l) { return if_refined(l) * l.carried_count(); }},
      {Role::trial, "trial", real, working,
       [](const Layout& l) { return if_refined(l) * l.integrated_columns(); }},
      {Role::kept_peak, "kept_peak", real, working, [](const Layout& l) { return if_refined(l) * peaks(l); }},
      {Role::kept_elapsed, "kept_elapsed", float64, working, if_refined},
      {Role::ledger, "ledger", int32, working, [](const Layout& l) { return if_refined(l) * ledger_rows; }},
      {Role::settling, "settling", real, working, [](const Layout& l) { return l.settling_count(); }},
      {Role::path, "path", int64, plane, [](const Layout& l) { return one_if(!l.processes.empty()); }},
      {Role::start_time, "t0", float64, plane, [](const Layout& l) { return one_if(l.has_t0); }},
      {Role::end_time, "t_end", float64, plane, [](const Layout& l) { return one_if(l.has_t_end); }},
      {Role::requested_steps, "requested_steps", int32, plane, always_one}};
  return kinds;
}

Schema schema_of(const Layout& layout, unsigned use, bool float32) {
  allow_interruption();
  Schema schema;
  Names names;
  for_each_column(layout, use, [&](const ColumnKind& kind, std::size_t position) {
    if (kind.names != nullptr && position == 0) names = kind.names(layout);
    schema.push_back({kind.names != nullptr ? std::move(names[position]) : kind.label, kind.role, position,
                      kind.type_in(float32)});
  });
  return schema;
}

Schema differentiable_columns(const Layout& layout) {
  Schema schema = schema_of(layout);
  std::erase_if(schema, [&](const SchemaColumn& column) {
    if (column.role == Role::time) return layout.stops.empty();
    if (column.role != Role::output) return column.role != Role::state && column.role != Role::saved;
    return column.position < layout.events.size() ||
           column.position >= layout.events.size() + layout.outputs.size();
  });
  return schema;
}

std::int64_t bytes_of_sample(const Layout& layout, unsigned use, bool float32) {
  std::int64_t bytes = 0;
  for_each_column(layout, use, [&](const ColumnKind& kind, std::size_t /*position*/) {
    bytes += bytes_of(kind.type_in(float32));
  });
  return bytes;
}

}  // namespace covey
