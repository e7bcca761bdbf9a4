#include "covey/detail/deck/run_spec.hpp"

#include "covey/detail/ensemble/schema.hpp"
#include "covey/detail/equations/operation_counts.hpp"
#include "covey/detail/verify/verdict.hpp"

namespace covey {

bool RunSpec::needs_compiler() const {
  return equations || !cpp_model->has_kernels || method.linear || needs_graph(method.scheme) ||
         !layout.sensitivities.empty();
}

int RunSpec::derivative_instructions() const {
  return equations ? equations::derivative_instructions(*equations) : cpp_model->derivative_instructions;
}

int RunSpec::derivative_additions() const {
  return equations ? equations::derivative_additions(*equations) : cpp_model->derivative_additions;
}

double RunSpec::accuracy_tolerance() const {
  if (accuracy.tolerance > 0) return accuracy.tolerance;
  if (!layout.processes.empty()) return 0.01;
  return std::clamp(method.is_adaptive() ? 100 * method.rtol : 0, 1e-3, 0.1);
}

bool RunSpec::can_verify() const {
  return reference_of(model) != Reference::none && !takes_increments(method.scheme);
}

std::int64_t RunSpec::sample_bytes() const {
  return bytes_of_sample(layout, column_use::plane, is_float32());
}

bool RunSpec::keeps_values() const { return summary_options().keeps_values(layout.summarised_columns()); }

bool RunSpec::is_in_file(const std::string& value) const {
  return sample_file && std::holds_alternative<Column>(values.at(value));
}

void RunSpec::drop_refinement() {
  method.allowed_error = 0;
  layout.fit_to(method);
}

Round RunSpec::round(std::int64_t from, std::int64_t end) const {
  return Round::next({from, end - from}, ranks.size(), batch_size);
}

Values RunSpec::values_for(const Round& round) const {
  Values filled = values;
  if (sample_file) sample_file->read(round, filled);
  return filled;
}

Names unused_loop_keys(const RunSpec& spec) {
  const Variant variant = spec.loop.variant;
  const bool compacts = variant == Variant::compacted || variant == Variant::reordered;
  Names unused;
  // A deck that covey wrote back has every key, so a default is no wish.
  const auto check = [&](const char* key, int LoopOptions::* setting, bool used) {
    if (!used && spec.loop.*setting != LoopOptions().*setting) unused.emplace_back(key);
  };
  check("steps_per_launch", &LoopOptions::steps_per_launch, compacts || variant == Variant::fused);
  check("compact_every", &LoopOptions::compact_every, compacts);
  check("launches_per_graph", &LoopOptions::launches_per_graph,
        variant == Variant::graph || variant == Variant::graph_while);
  return unused;
}

Names unused_shape_keys(const RunSpec& spec, const LaunchShape& used) {
  const LoopOptions& wish = spec.loop;
  Names unused;
  if (wish.team_size > 0 && used.team_size == 0) unused.emplace_back("team_size");
  if (wish.vector_length > 0 && used.vector_length == 0) unused.emplace_back("vector_length");
  if (wish.chunk_size > 0 && used.chunk_size == 0) unused.emplace_back("chunk_size");
  if (wish.schedule != LoopSchedule::automatic && used.schedule != wish.schedule)
    unused.emplace_back("schedule");
  return unused;
}

}  // namespace covey
