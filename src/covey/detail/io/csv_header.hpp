#pragma once

#include <span>
#include <string>
#include <vector>

#include "covey/detail/base/text.hpp"
#include "covey/detail/io/line_reader.hpp"

namespace covey::csv {

/// The header must be among this many lines and bytes at the top.
inline constexpr std::size_t header_search_lines = 1000;
inline constexpr std::size_t header_search_bytes = std::size_t{2} << 20;

struct Header {
  std::size_t line = 0;  ///< from 0
  char delimiter = ',';  ///< of the rows, which NumPy lets differ from the header's
  Names titles;          ///< of each column of a row, as written
  Names values;          ///< the value that each column gives, or nothing
  char title_delimiter = ',';
  bool is_commented = false;
  bool fits_rows = false;  ///< whether the first row was seen, and has its columns
};

/// For a message, where the search has not reached the end of the file.
std::string header_search_limit();

/// Finds the header among the first lines of a file, below any title and comments: the line that names the
/// most of `known` and has rows under it. Fails through `reader` if there is none, or it is ambiguous.
Header find_header(const LineReader& reader, std::span<const std::string> lines, const Names& known,
                   bool has_more_lines = false);

bool is_comment(std::string_view line);
std::string_view without_comment_mark(std::string_view line);

/// Whether a line is a comment, or holds nothing but delimiters.
bool holds_no_row(std::string_view line);

/// The value that a title names, whatever its letter case and spaces; empty if none.
std::string value_named_by(std::string_view title, const Names& known);

}  // namespace covey::csv
