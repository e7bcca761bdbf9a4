#include "covey/detail/equations/source_text.hpp"

#include <fmt/format.h>

#include "covey/detail/base/error.hpp"
#include "covey/detail/base/text.hpp"

namespace covey {

LineAndColumn line_and_column(std::string_view text, std::size_t offset) {
  LineAndColumn at{1, 1};
  for (const char byte : text.substr(0, offset)) {
    if (byte == '\n') {
      at = {at.line + 1, 1};
    } else if (!continues_a_character(byte)) {
      ++at.column;
    }
  }
  return at;
}

std::string SourceText::place(std::size_t offset) const {
  if (locate) return locate(offset);
  const auto [line, column] = line_and_column(text, offset);
  return fmt::format("{}, line {}, column {}", label, line, column);
}

void SourceText::fail(std::size_t offset, const std::string& cause) const {
  throw InputError(place(offset) + ": " + cause);
}

}  // namespace covey
