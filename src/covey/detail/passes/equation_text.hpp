#pragma once

#include "covey/detail/passes/model_graph.hpp"

namespace covey::passes {

/// A model as a user would have typed it.
struct EquationText {
  std::string equations;
  std::vector<StopText> stops;
};

/// It serves only the recording of a built-in model, which has no events or tables.
EquationText text_of(const Equations& recording);

}  // namespace covey::passes
