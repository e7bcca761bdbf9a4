#pragma once

// A function as a list of instructions on rows. The interpreter runs it and the C source spells it out, so
// the two do the same operations. A boolean in a row is 1 or 0.

#include <array>
#include <cstdint>
#include <vector>

#include "covey/detail/passes/function_graphs.hpp"

namespace covey::codegen {

// clang-format off
enum class Opcode : std::uint8_t {
  literal, copy, add, subtract, multiply, divide, negative, fma, abs, sqrt, min, max, chain,
  less, less_or_equal, greater, greater_or_equal, equal, unequal, both, either, opposite, choose, call,
  table_row, table_entry
};
// clang-format on

/// The groups of rows that follow a function's arguments.
enum ExtraGroup : std::uint8_t { scratch_group = most_arguments, turn_group, group_count };

struct Place {
  std::uint32_t group : 4;
  std::uint32_t row : 28;
};

struct Instruction {
  Opcode opcode;
  std::uint8_t arity;
  /// For a call, the function's position in equations::function_names().
  std::uint8_t function;
  Place result;
  /// A literal has its position among the program's as the row of the first.
  std::array<Place, 3> operands;
};

struct Program {
  std::vector<Instruction> instructions;
  std::vector<double> literals;
  bool reads_tables = false;
  /// How many rows of each group it may touch.
  std::array<int, group_count> rows{};
  bool turns_in_a_row = false;
  int sliding_group = -1;  ///< see FunctionGraph
};

/// It follows one result at a time to its end, so that few values wait, and reuses their rows.
Program program_of(const equations::Graph& graph, const passes::FunctionGraph& function);

/// A model's programs stand in the order of Function.
using Programs = std::vector<Program>;

}  // namespace covey::codegen
