#include "covey/detail/codegen/gpu_source.hpp"

#include <fmt/format.h>

#include "covey/detail/base/build.hpp"
#include "covey/detail/base/error.hpp"
#include "covey/detail/passes/pipeline.hpp"

namespace covey::codegen {

std::int64_t gpu_stack_bytes(const Layout& layout, Scheme scheme, bool float32) {
  // These count the rows of WatchedStepper and its parts. A test on the simulated GPU holds them to its size.
  constexpr int explicit_rows = 41;
  constexpr int stiff_rows = 54;
  constexpr int rows_of_condition = 12;
  constexpr int rows_of_event = 4;
  constexpr int fixed_bytes = 1024;
  const Features features = layout.features();
  const std::int64_t own = std::ssize(layout.states);
  const std::int64_t states = own * (1 + std::ssize(layout.sensitivities));
  const std::int64_t of_stepper =
      needs_jacobian(scheme) ? (stiff_rows + own) * states + own * own : explicit_rows * states;
  const std::int64_t others = 2 * std::ssize(layout.parameters) + layout.memory_rows() +
                              std::int64_t{rows_of_condition} * features.conditions +
                              std::int64_t{rows_of_event} * features.events;
  return (of_stepper + others) * (float32 ? 4 : 8) + fixed_bytes;
}

std::string gpu_source(const Request& request, const Layout& layout) {
  const Scheme scheme = request.choice.scheme;
  const bool is_watched = scheme != Scheme::rk4 || layout.watches_steps() || layout.watches_times();
  const std::int64_t stack = gpu_stack_bytes(layout, scheme, request.choice.float32);
  if (const StackLimit limit = gpu_stack_limit(); is_watched && stack > limit.bytes) {
    throw InputError(fmt::format(
        "on a GPU, {} needs a stack of about {} bytes a thread for this model of {} states, and {} "
        "{}; run it on a CPU, or with fewer states or sensitivities",
        name_of(scheme), count_text(stack), layout.states.size(), limit.reason, count_text(limit.bytes)));
  }
  if (request.equations == nullptr) {
    if (takes_increments(scheme))
      throw InputError("on a GPU, " + std::string(name_of(scheme)) + " needs the model as model.equations");
    return builtin_source(request.builtin, layout, request.choice);
  }
  equations::Graph graph = request.equations->graph();
  equations::ModelFunctions functions = request.equations->functions(facts_of(scheme).is_adaptive);
  passes::fit_to_method(graph, functions, layout.reduced_helpers(), scheme, request.choice.float32);
  return model_source(*request.equations, graph, functions, request.choice);
}

}  // namespace covey::codegen
