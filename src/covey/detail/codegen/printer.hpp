#pragma once

// Spells a program's instructions out as statements. The dialects differ only in how they call a function.
// Each defines the types V, for a register, and M, for the result of a comparison, and the macros that the
// statements use: ALL, SELECT, FMA, SQRT, ABS, ROW and ENTRY.

#include <map>
#include <string>

#include "covey/detail/codegen/program.hpp"

namespace covey::codegen {

enum class Dialect : std::uint8_t { c, kokkos };

/// The library's functions take a pack, which has so many registers.
inline constexpr int pack_registers = 2;

std::string number_literal(double exact, bool is_float32);

/// The rows of group k are `a<k>`, and the turn is `j`. Each instruction's result is a variable for each way,
/// which is a register that is worked on side by side.
class Printer {
 public:
  struct Style {
    Dialect dialect;
    bool is_float32;
    bool has_fma = true;  ///< otherwise that is a call too
    int registers = 1;    ///< in a row
    int ways = 1;
  };

  Printer(const Program& program, const Style& style);

  /// The instructions from `first` to `end`. What later ones need of them is left in the scratch rows.
  std::string statements(int first, int end);
  /// What is added to the address of a group's rows in the turn `j`.
  std::string slide_of(int group) const;

 private:
  struct Variable {
    int number;
    bool is_boolean;
  };

  Variable compute(const Instruction& instruction);
  Variable call(const Instruction& instruction, const std::array<Variable, 3>& operands);
  Variable read(Place place);
  template <class Code>
  Variable define(bool is_boolean, Code code);
  static std::string as(char type, Variable variable, int way);
  std::string memory(Place place, int way) const;

  const Program& program_;
  Style style_;
  /// For each instruction that writes a scratch row, the last that reads it.
  std::vector<int> last_reads_;
  std::map<std::pair<int, int>, Variable> variables_;
  int next_number_ = 0;
  std::string text_;
};

inline bool is_call(const Instruction& instruction, bool has_fma) {
  return instruction.opcode == Opcode::call || (instruction.opcode == Opcode::fma && !has_fma);
}

}  // namespace covey::codegen
