#pragma once

#include "covey/detail/passes/model_graph.hpp"

namespace covey::passes {

/// A model as a user would have typed it.
struct EquationText {
  std::string equations;
  std::vector<StopText> stops;
};

/// For a graph that was recorded from a built-in model, whose names the layout has.
EquationText text_of(const ModelGraph& model, const Layout& layout);

}  // namespace covey::passes
