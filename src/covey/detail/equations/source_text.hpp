#pragma once

#include <cstddef>
#include <functional>
#include <string>

namespace covey {

/// Equations or a stop condition as the user wrote them.
struct SourceText {
  std::string text;
  /// What a message about the byte at an offset opens with. If empty: `label`, with the line and the column.
  std::function<std::string(std::size_t offset)> locate = {};
  std::string label = "equations";

  std::string place(std::size_t offset) const;
  /// Throws InputError.
  [[noreturn]] void fail(std::size_t offset, const std::string& cause) const;
};

/// Both count from 1, and the column counts characters.
struct LineAndColumn {
  std::size_t line, column;
};

LineAndColumn line_and_column(std::string_view text, std::size_t offset);

}  // namespace covey
