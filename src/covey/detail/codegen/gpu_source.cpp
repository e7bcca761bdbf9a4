#include "covey/detail/codegen/gpu_source.hpp"

#include <fmt/format.h>

#include "covey/detail/base/build.hpp"
#include "covey/detail/base/error.hpp"
#include "covey/detail/base/hash.hpp"
#include "covey/detail/codegen/printer.hpp"
#include "covey/detail/codegen/toolchain.hpp"
#include "covey/detail/methods/tableaux.hpp"

namespace covey::codegen {
namespace {

/// Beyond this a call costs little, and a copy at each place that needs the function would be slow to
/// compile.
constexpr std::size_t longest_inlined = 1200;

std::string shape_text(const Shape& shape) {
  const auto& [stops, conditions, modes, events, helpers, algebraic, processes, step_inputs,
               condition_diffusion, has_hazards] = shape.features;
  const auto& [states, own_states, directions, parameters, constants, features, derivative_cost, uses_time,
               has_steps, has_quiet_steps, has_event_blocks, step_constants, weighted_constants,
               jacobian_entries, factor_entries, sparse_work, has_lu, hubs, taylor_order, taylor_values] =
      shape;
  const auto listed = [](const auto&... values) { return joined(Names{fmt::to_string(values)...}); };
  return listed(states, own_states, directions, parameters, constants,
                '{' +
                    listed(stops, conditions, modes, events, helpers, algebraic, processes, step_inputs,
                           condition_diffusion, has_hazards) +
                    '}',
                derivative_cost, uses_time, has_steps, has_quiet_steps, has_event_blocks, step_constants,
                weighted_constants, jacobian_entries, factor_entries, sparse_work, has_lu, hubs, taylor_order,
                taylor_values);
}

/// The members of a Code that say what it is for.
std::string facts_text(const ModelPrograms& model, const passes::Purpose& purpose) {
  Names entries;
  if (model.outline.pattern) {
    for (const auto& [row, column] : model.outline.pattern->jacobian)
      entries.push_back(fmt::format("{{{}, {}}}", row, column));
  }
  return fmt::format(
             "static constexpr covey::Shape shape{{{}}};\n"
             "static constexpr auto scheme = covey::Scheme({});\n"
             "[[maybe_unused]] static constexpr bool saves_times = {}, is_linear = {}, has_every_loop = {};\n"
             "[[maybe_unused]] static constexpr int started = {};\n",
             shape_text(model.outline), static_cast<int>(purpose.scheme), purpose.saves_times, purpose.linear,
             purpose.has_every_loop ||
                 has_unwatched_steps(purpose.scheme, purpose.saves_times, model.outline.features),
             model.outline.started.size()) +
         constant_array("covey::MatrixEntry", "jacobian_entries", entries);
}

/// The model's Functions as C++, and `call`, which picks one.
std::string functions_text(const Programs& programs, bool float32) {
  std::string text;
  std::string calls;
  for (int number = 0; number < std::ssize(programs); ++number) {
    const Program& program = programs[number];
    if (program.instructions.empty()) continue;
    Names parameters;
    Names arguments;
    for (int group = 0; group < most_arguments; ++group) {
      if (program.rows.at(group) == 0) continue;
      parameters.push_back(fmt::format("[[maybe_unused]] V* a{}", group));
      arguments.push_back(fmt::format("(V*)a[{}]", group));
    }
    if (program.reads_tables) {
      parameters.emplace_back("covey::TableNumbers<V> tables");
      arguments.emplace_back("tables");
    }
    text += fmt::format("{} static void f{}({}, [[maybe_unused]] int j) {{\n{}}}\n",
                        program.instructions.size() > longest_inlined ? "COVEY_NOT_INLINED KOKKOS_FUNCTION"
                                                                      : "KOKKOS_FORCEINLINE_FUNCTION",
                        number, joined(parameters),
                        Printer(program, {Dialect::kokkos, float32})
                            .statements(0, static_cast<int>(program.instructions.size())));
    calls +=
        fmt::format("if constexpr (F == covey::Function({0})) f{0}({1}, j);\n", number, joined(arguments));
  }
  return text + fmt::format(
                    "covey::TableNumbers<V> tables;\n"
                    "template <covey::Function F, class Real>\n"
                    "KOKKOS_FORCEINLINE_FUNCTION void call(const covey::Arguments& a, const "
                    "covey::Turns& turns) const {{\n"
                    "for (int j = turns.from; j < turns.to; ++j) {{\n{}}}\n}}\n",
                    calls);
}

/// The rows for each state that the parts of WatchedStepper need for a model's features.
int rows_of_features(const Shape& shape) {
  const Features& features = shape.features;
  const bool has_noise = features.processes > 0;
  const int of_quiet_steps = shape.has_quiet_steps ? 2 : 0;
  const int of_tangents = shape.directions > 0 ? 3 : 0;
  const int of_roots = features.conditions > 0 ? (has_noise ? 2 : 1) : 0;
  const int of_events = features.events > 0 ? 2 : 0;
  const int of_helpers = features.helpers > 0 ? 1 : 0;
  const int of_algebraic_states = features.algebraic > 0 ? 4 : 0;
  const int of_noise = has_noise ? 2 : 0;
  const int of_walls = has_noise && features.events > 0 ? 7 : 0;
  return of_quiet_steps + of_tangents + of_roots + of_events + of_helpers + of_algebraic_states + of_noise +
         of_walls;
}

void refuse_large_stack(const Shape& shape, const passes::Purpose& purpose) {
  const std::int64_t stack = gpu_stack_bytes(shape, purpose);
  const StackLimit limit = gpu_stack_limit();
  if (stack <= limit.bytes) return;
  throw InputError(fmt::format(
      "on a GPU, {} needs a stack of about {} bytes a thread for this model of {} states, and {} "
      "{}; run it on a CPU, or with fewer states or sensitivities",
      name_of(purpose.scheme), count_text(stack), shape.own_states, limit.reason, count_text(limit.bytes)));
}

void refuse_long_programs(const Programs& programs) {
  std::int64_t instructions = 0;
  for (const Program& program : programs) instructions += std::ssize(program.instructions);
  if (instructions <= limits::operations_on_gpu) return;
  throw InputError(
      fmt::format("with all that this run needs of them, the equations have {} operations, beyond a GPU's "
                  "limit of {}; a CPU's "
                  "build takes more",
                  count_text(instructions), count_text(limits::operations_on_gpu)));
}

}  // namespace

std::int64_t gpu_stack_bytes(const Shape& shape, const passes::Purpose& purpose) {
  // These count the rows of WatchedStepper and its parts. A test on the simulated GPU holds them to its size.
  constexpr int rows_beside_stages = 6;
  constexpr int rows_beside_interpolant = 2;
  constexpr int rows_of_condition = 12;
  constexpr int rows_of_event = 4;
  constexpr int fixed_bytes = 1024;
  const Features& features = shape.features;
  const ExplicitTableau<double> tableau = explicit_tableau<double>(purpose.scheme);
  const std::int64_t own = shape.own_states;
  std::int64_t rows = rows_beside_stages + tableau.stages + tableau.dense_stages;
  if (purpose.saves_times || features.looks_within_steps())
    rows += rows_beside_interpolant + dense_rows_of(purpose.scheme);
  rows += rows_of_features(shape);
  if (purpose.scheme == Scheme::automatic) rows += dense_rows_of(purpose.scheme);
  std::int64_t others =
      shape.parameters + shape.constants + features.memory_rows(features.helpers, shape.directions) +
      std::int64_t{rows_of_condition} * features.conditions + std::int64_t{rows_of_event} * features.events;
  rows += shape.taylor_order;
  others += 2 * shape.taylor_values + shape.hubs;
  if (needs_jacobian(purpose.scheme)) {
    // Two derivatives and a sum go with the stages.
    rows += rosenbrock_tableau<double>(purpose.scheme).stage_count + 3;
    others += shape.jacobian_entries > 0 ? shape.jacobian_entries + shape.factor_entries
                                         : own * (shape.states + own);
  }
  return (rows * shape.states + others) * (purpose.float32 ? 4 : 8) + fixed_bytes;
}

std::string gpu_class(const ModelPrograms& model, const passes::Purpose& purpose) {
  return fmt::format("struct Code {{\nusing V = {};\n{}{}}};\n", purpose.float32 ? "float" : "double",
                     facts_text(model, purpose), functions_text(model.programs, purpose.float32));
}

GpuSource gpu_source(Request request) {
  passes::Purpose& purpose = request.purpose;
  purpose.is_for_gpu = true;
  ModelPrograms model = programs_for(request);
  refuse_large_stack(model.outline, purpose);
  refuse_long_programs(model.programs);
  const std::string code = gpu_class(model, purpose);
  // SYCL knows a kernel by its type's name in the whole process, so each model needs a name of its own.
  std::string text = fmt::format(
      "#include \"covey/detail/kernels/gpu/printed_kernels.hpp\"\n"
      "namespace {{\ninline namespace model_{4:016x} {{\n{1}}}\n}}\n"
      "extern \"C\" covey::Kernels* {2}(const covey::Space& space, const covey::Outline& outline,\n"
      "    const covey::Solver& solver, const covey::Ensemble<{0}>& ensemble, const {3}& last,\n"
      "    covey::TableNumbers<{0}> tables) {{\n"
      "  return covey::make_printed_kernels(space, Code{{tables}}, outline, solver, ensemble, "
      "last).release();\n}}\n",
      purpose.float32 ? "float" : "double", code, entry_point,
      purpose.reverse ? "covey::Gradient<Code::V>" : "int", content_hash(code));
  return {std::move(text), std::move(model.outline), content_hash(code)};
}

}  // namespace covey::codegen
