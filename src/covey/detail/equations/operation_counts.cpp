#include "covey/detail/equations/operation_counts.hpp"

namespace covey::equations {
namespace {

int count_operations(const Equations& model, std::initializer_list<std::string_view> names) {
  const Graph& graph = model.graph();
  return static_cast<int>(
      std::ranges::count_if(needed_for(graph, model.derivatives(), Reach::moving_nodes),
                            [&](NodeId id) { return graph[id].moves && graph[id].is_any_of(names); }));
}

}  // namespace

int derivative_instructions(const Equations& model) {
  return count_operations(model, {"+", "-", "*", "fma"});
}
int derivative_additions(const Equations& model) { return count_operations(model, {"+", "-"}); }

}  // namespace covey::equations
