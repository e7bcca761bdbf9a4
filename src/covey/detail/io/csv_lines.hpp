#pragma once

// What a line below the header is. A `#` at its start may open a comment, a name or a spreadsheet's error.

#include "covey/detail/io/csv_header.hpp"

namespace covey::csv {

enum class LineKind : std::uint8_t {
  row,
  row_with_hash,  ///< a row whose first cell is a name such as #1
  commented_row,  ///< a comment that has the shape of a row
  no_row,         ///< any other comment, an empty line, or the header again
  other_header,   ///< in a comment, as where NumPy's files with different columns were joined
};

LineKind kind_of(std::string_view line, const Header& header, const Names& known);

}  // namespace covey::csv
