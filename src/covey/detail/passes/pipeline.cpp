#include "covey/detail/passes/pipeline.hpp"

#include "covey/detail/passes/hazards.hpp"
#include "covey/detail/passes/increments.hpp"
#include "covey/detail/passes/removable_zeros.hpp"
#include "covey/detail/passes/sliding.hpp"

namespace covey::passes {

void fit_to_method(equations::Graph& graph, equations::ModelFunctions& model, const std::vector<int>& reduced,
                   Scheme scheme, bool float32) {
  if (facts_of(scheme).is_adaptive) guard_hazards(graph, model, reduced);
  fill_removable_zeros(graph, model, float32);
  allow_sliding(graph, model, float32);
  use_increments(graph, model, scheme, reduced);
}

}  // namespace covey::passes
