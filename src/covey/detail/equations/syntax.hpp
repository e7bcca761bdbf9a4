#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "covey/detail/equations/operations.hpp"
#include "covey/detail/equations/source_text.hpp"

namespace covey::equations {

struct Term {
  enum class Kind : std::uint8_t {
    plain,       ///< an operation, or else a name, or else a number
    local,       ///< an index or a function's argument: the `count`-th of those that are in scope
    element,     ///< of the array `name`, after its index
    call,        ///< of the user's function `name`, after its `count` arguments
    sum,         ///< after the ends of its range, and before the `count` terms of its body
    end_of_sum,  ///< the last of those
    /// These two stand before the `count` terms of a side of a choice. A constant test skips the other side,
    /// whose indices then need not exist.
    if_true,
    if_false,
  };

  std::size_t offset;
  const Operation* operation = nullptr;
  std::string_view name = {};
  double number = 0;
  Kind kind = Kind::plain;
  int count = 0;
};

/// In postfix order, so that nothing after the parser needs recursion.
using Expression = std::vector<Term>;

struct Definition {
  std::string_view name;
  std::size_t offset;
  bool is_state = false;
  Expression expression = {};
  bool is_start = false;  ///< as in x(t0) = ...
  int arguments = 0;      ///< of a function
  /// The index of one element, or the ends of a range, whose index is then in scope.
  Expression first = {}, last = {};
  /// An algebraic state has no line of its own, and this algebraic equation stands for its derivative.
  int constraint = -1;

  /// True for an algebraic equation, such as 0 = x + y - 1.
  bool is_constraint() const { return name == "0"; }
  bool is_indexed() const { return !first.empty(); }
};

/// The names in the results refer to `source`.
std::vector<Definition> parse_definitions(const SourceText& source);
Expression parse_expression(const SourceText& source);

}  // namespace covey::equations
