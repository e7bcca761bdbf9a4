#pragma once

// The cells of a CSV line, and the numbers in them.

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

namespace covey::csv {

/// This delimiter stands for any run of spaces and tabs.
inline constexpr char blanks = ' ';

using Fields = std::vector<std::string_view>;

/// Splits a line into trimmed fields without their quotes. False if a quote is still open at its end.
bool split(std::string_view line, char delimiter, Fields& fields);

/// Cuts a comment from the end of a row of this many columns. A `#` further left is part of a cell.
void drop_trailing_comment(Fields& fields, std::size_t columns);

enum class DecimalMark : std::uint8_t { none, point, comma };

struct Number {
  double value;
  DecimalMark mark;
  /// True if the decimal mark could as well separate thousands, as in 1,234.
  bool may_be_grouped;
};

/// Reads C's and Fortran's forms, with a decimal point or comma, and nan and inf.
std::optional<Number> parse_number(std::string_view text);

/// The field without the blanks and no-break spaces at its ends.
std::string_view cleaned(std::string_view field);

}  // namespace covey::csv
