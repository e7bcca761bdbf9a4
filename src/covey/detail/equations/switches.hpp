#pragma once

#include "covey/detail/equations/model_functions.hpp"

namespace covey::equations {

/// The model as an adaptive method runs it. Each switch in the right sides and in the `reduced` helpers reads
/// a mode in place of its test, and adds conditions that are above zero where that mode is wrong.
///
/// A switch is an inequality, `floor`, `ceil` or a table with steps. Where they depend on the time alone, the
/// corners of `abs`, `min`, `max` and any table are switches too, since they can make a pulse.
ModelFunctions with_held_switches(Graph& graph, const ModelFunctions& model, const std::vector<int>& reduced);

/// Whether a right side has a comparison or a whole number that both moves and depends on an input.
bool has_moving_switch(const Graph& graph, const NodeIds& derivatives);

}  // namespace covey::equations
