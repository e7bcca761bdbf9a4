#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "covey/detail/equations/source_text.hpp"

namespace covey::equations {

struct Token {
  enum class Kind : std::uint8_t { number, name, symbol, end_of_line, end_of_text };

  Kind kind;
  std::string_view text;  ///< of a symbol with several spellings, the first: `^` for `**`, `and` for `&&`
  std::size_t offset;
  double number = 0;

  bool is(std::string_view symbol) const { return kind == Kind::symbol && text == symbol; }
};

/// The last is `end_of_text`. A line goes on inside brackets and after an operator.
std::vector<Token> tokens_of(const SourceText& source);

/// Whether the equations can use this text as a name.
bool is_name(std::string_view text);

}  // namespace covey::equations
