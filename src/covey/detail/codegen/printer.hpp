#pragma once

// Spells a program's instructions out as statements, on the number type V. In C that is a register, and
// c_source.cpp defines the macros that the statements use. In Kokkos C++ it is a lone number or a Pack.

#include <map>
#include <set>
#include <string>

#include "covey/detail/codegen/program.hpp"

namespace covey::codegen {

enum class Dialect : std::uint8_t { c, kokkos };

/// The library's functions take a pack, which has so many registers.
inline constexpr int pack_registers = 2;

/// A compiler's time grows faster than the length of a function, so a longer program is cut into pieces.
inline constexpr int longest_whole = 1200;
inline constexpr int piece_length = 400;

/// Whether a program is cut into pieces, which hand values on in its scratch rows.
inline bool needs_scratch(const Program& program) { return program.instructions.size() > longest_whole; }

std::string number_literal(double exact, bool is_float32);

/// A C++ function that gives the address of a constant array, which is how a GPU can read one.
std::string constant_array(std::string_view type, std::string_view name, const Names& values);

/// The rows of group k are `a<k>`, the turn is `j`, and the TableNumbers are `tables`. Each instruction's
/// result is a variable for each way, which is a register that is worked on side by side.
class Printer {
 public:
  struct Style {
    Dialect dialect;
    bool is_float32;
    bool has_fma = true;  ///< otherwise that is a call too
    int registers = 1;    ///< in a row
    int ways = 1;
    /// In place of `registers`, the constant S of the code around the statements says how far apart rows lie.
    bool has_stride = false;
  };

  Printer(const Program& program, const Style& style);

  /// The instructions from `first` to `end`. What later ones need of them is left in the scratch rows.
  std::string statements(int first, int end);
  /// For the statements from now on. Unless `most_variables` is 0, at most so many values are in variables at
  /// a time, and the others wait in their rows. A compiler would copy those to its stack first.
  void set_ways(int ways, int most_variables) {
    style_.ways = ways;
    most_variables_ = most_variables;
  }
  /// What is added to the address of a group's rows in the turn `j`.
  std::string slide_of(int group) const;

 private:
  struct Variable {
    int number;
    bool is_boolean;
    int next_read = INT32_MAX;  ///< the instruction
    bool is_in_row = true;
  };
  using Key = std::pair<int, int>;  ///< a group and a row
  /// For an instruction's result and then each operand, the next instruction that reads that value.
  using NextReads = std::array<int, 4>;

  bool is_c() const { return style_.dialect == Dialect::c; }
  void print(int position, int end);
  void print_call_on_rows(int position);
  Variable compute(const Instruction& instruction);
  Variable call(const Instruction& instruction, const std::array<Variable, 3>& operands);
  Variable read(Place place);
  void store(Place place, Variable& variable);
  void keep_at_most(std::size_t count);
  template <class Code>
  Variable define(bool is_boolean, Code code);
  std::string as(char type, Variable variable, int way) const;
  std::string number(const std::string& text) const;
  std::string memory(Place place, int way) const;

  const Program& program_;
  Style style_;
  int most_variables_ = 0;
  std::vector<NextReads> next_reads_;
  std::map<Key, Variable> variables_;
  std::map<Key, double> literals_;  ///< the scratch rows that stand for one, and are never written
  std::set<Key> forgotten_;         ///< the rows whose values the compiler may still think of keeping
  int next_number_ = 0;
  std::string text_;
};

inline bool is_call(const Instruction& instruction, bool has_fma) {
  return instruction.opcode == Opcode::call || (instruction.opcode == Opcode::fma && !has_fma);
}

}  // namespace covey::codegen
