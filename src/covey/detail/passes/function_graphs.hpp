#pragma once

#include <vector>

#include "covey/detail/methods/methods.hpp"
#include "covey/detail/methods/model_table.hpp"
#include "covey/detail/passes/model_graph.hpp"

namespace covey::passes {

/// One argument of a function: the node that each of its rows holds at the call, and after it. A row that is
/// not read, or not written, has `no_node` or lies beyond the end.
struct RowGroup {
  NodeIds reads, writes;
};

/// One of Function. It has no arguments if the run does not need it.
struct FunctionGraph {
  std::vector<RowGroup> arguments;
  /// The argument whose rows come after those of the model's constants, if it takes them.
  int with_constants = -1;
  NodeId turn = no_node;  ///< the number of the turn
  /// A turn is so short that a lane should take all of them while its rows are in registers.
  bool turns_in_a_row = false;
  /// The argument whose rows are read one further on in each turn, if there is one.
  int sliding_argument = -1;
  /// Its nodes were made in an order in which few values wait, as by an elimination that goes row by row.
  bool keeps_order = false;
};

/// What a run asks of its model: all of its settings that need functions of their own.
struct Purpose {
  Scheme scheme = Scheme::rk4;
  int taylor_order = 0;
  bool saves_times = false;
  bool linear = false;
  bool reverse = false;
  bool float32 = false;
  /// A GPU's kernels take their own RK4 steps, draw noise step by step, and have no blocks of events. All of
  /// a sparse LU must be among the functions.
  bool is_for_gpu = false;
  /// Whether a GPU gets the kernels of the plain loop and of graphs too. Each has a copy of the model's code,
  /// so they would double the time of compiling.
  bool has_every_loop = true;
};

struct FunctionGraphs {
  Graph graph;
  Outline shape;
  std::vector<FunctionGraph> functions = std::vector<FunctionGraph>(function_count);

  FunctionGraph& operator[](Function function) { return functions.at(static_cast<int>(function)); }
};

/// Throws InputError if the model is too large for its purpose.
FunctionGraphs functions_of(ModelGraph model, const Purpose& purpose);

}  // namespace covey::passes
