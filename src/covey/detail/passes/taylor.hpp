#pragma once

#include "covey/detail/passes/model_graph.hpp"

namespace covey::passes {

/// The two functions of a Taylor step, as Function describes them.
struct TaylorSeries {
  NodeIds values;
  NodeIds coefficients;
};

/// Expands the states in the time over `length`. A length near the step's keeps the coefficients from
/// overflowing, whatever the model's unit of time.
TaylorSeries taylor_series_of(ModelGraph& model, NodeId length, int order);

}  // namespace covey::passes
