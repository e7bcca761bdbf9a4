#pragma once

#include "covey/detail/passes/model_graph.hpp"

namespace covey::passes {

/// The values that would fill a Jacobian, as methods/sparse_pattern.hpp describes them. Each comes after the
/// hubs that it depends on.
struct Hubs {
  NodeIds nodes;
  /// The first so many are those of the model's own right sides. They are the same with any tangents.
  int own = 0;
};

Hubs hubs_of(const ModelGraph& model);

}  // namespace covey::passes
