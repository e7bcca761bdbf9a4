#pragma once

#include <string_view>
#include <vector>

#include "covey/equations/operations.hpp"
#include "covey/equations/source_text.hpp"

namespace covey::equations {

/// An operation, or else a name, or else a number.
struct Term {
  std::size_t offset;
  const Operation* operation = nullptr;
  std::string_view name = {};
  double number = 0;
};

/// In postfix order, so that nothing after the parser needs recursion.
using Expression = std::vector<Term>;

struct Definition {
  std::string_view name;
  std::size_t offset;
  bool is_state;
  Expression expression;
};

/// The names in the results refer to `source`.
std::vector<Definition> parse_definitions(const SourceText& source);
Expression parse_expression(const SourceText& source);

}  // namespace covey::equations
