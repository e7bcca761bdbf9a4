#pragma once

#include <cstdint>
#include <string_view>

#include "covey/detail/base/text.hpp"

namespace covey::equations {

/// What an expression can do to its operands.
struct Operation {
  std::string_view name;  ///< as the user writes it
  /// The type of each operand and then of the result: `n` for a number and `t` for a boolean.
  std::string_view types;
  /// On constants, with 0 and 1 for the booleans.
  double (*value)(double a, double b, double c);
  /// Its rough time, in multiplies.
  int cost = 1;

  int arity() const { return static_cast<int>(types.size()) - 1; }
  bool takes_boolean(int operand) const { return types[operand] == 't'; }
  bool gives_boolean() const { return types.back() == 't'; }
};

/// An operator or a function; null if there is none. Negation is called "negative". Only a pass can
/// write "chain rule", which is covey::chain.
const Operation* find_operation(std::string_view name);
/// One that must exist.
const Operation& operation(std::string_view name);
/// The operations that equations call by name.
const Names& function_names();
/// What a call of this name means unless the model has a function or a table of that name; else null.
const Operation* overridable_function(std::string_view name);
/// Whether a call of this name always means covey's own function.
bool is_reserved_function(std::string_view name);

}  // namespace covey::equations
