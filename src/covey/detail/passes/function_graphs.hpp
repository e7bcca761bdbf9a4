#pragma once

#include <vector>

#include "covey/detail/kernels/table/function_table.hpp"
#include "covey/detail/methods/methods.hpp"
#include "covey/detail/passes/model_graph.hpp"

namespace covey::passes {

/// One argument of a function: the node that each of its rows holds at the call, and after it. A row that is
/// not read, or not written, has `no_node` or lies beyond the end.
struct RowGroup {
  NodeIds reads, writes;
};

/// One of table::Function. It has no arguments if the run does not need it.
struct FunctionGraph {
  std::vector<RowGroup> arguments;
  /// The argument whose rows come after those of the model's constants, if it takes them.
  int with_constants = -1;
  NodeId turn = no_node;  ///< the number of the turn
  /// A turn is so short that a lane should take all of them while its rows are in registers.
  bool turns_in_a_row = false;
  /// The argument whose rows are read one further on in each turn, if there is one.
  int sliding_argument = -1;
};

/// What a run asks of its model.
struct Purpose {
  Scheme scheme = Scheme::rk4;
  bool saves_times = false;
  bool linear = false;
  bool reverse = false;
};

struct FunctionGraphs {
  Graph graph;
  table::Shape shape;
  std::vector<FunctionGraph> functions = std::vector<FunctionGraph>(table::function_count);

  FunctionGraph& operator[](table::Function function) { return functions.at(static_cast<int>(function)); }
};

/// Throws InputError if the model is too large for its purpose.
FunctionGraphs functions_of(ModelGraph model, const Purpose& purpose);

}  // namespace covey::passes
