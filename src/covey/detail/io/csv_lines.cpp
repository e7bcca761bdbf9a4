#include "covey/detail/io/csv_lines.hpp"

#include <algorithm>

#include "covey/detail/io/csv_fields.hpp"

namespace covey::csv {
namespace {

/// In any language they are in capitals, as #NV, #WERT! and #N/D are. A narrow column gives #####.
bool is_spreadsheet_error(std::string_view cell) {
  const auto is_capital = [](char letter) { return letter >= 'A' && letter <= 'Z'; };
  const auto is_prose = [](char letter) { return letter == ' ' || (letter >= 'a' && letter <= 'z'); };
  if (cell.size() < 3 || cell.front() != '#' || std::ranges::any_of(cell, is_prose)) return false;
  if (cell.find_first_not_of('#') == std::string_view::npos) return true;
  if (parse_number(cell.substr(1))) return false;
  return std::ranges::any_of(cell, is_capital) || cell.find_first_of("!?/") != std::string_view::npos;
}

/// `no_row` for the same header, and `row` for what is no header.
LineKind kind_as_header(std::string_view line, char delimiter, const Header& header, const Names& known) {
  Fields cells;
  if (!split(without_comment_mark(line), delimiter, cells) || cells.size() != header.titles.size())
    return LineKind::row;
  Names values;
  std::size_t titles = 0;
  for (const std::string_view cell : cells) {
    values.push_back(value_named_by(cell, known));
    titles += !values.back().empty() || contains(header.titles, cell) ? 1 : 0;
  }
  if (values == header.values) return LineKind::no_row;
  // Under a plain header, a comment is more likely prose.
  const bool is_header = header.is_commented ? 2 * titles > cells.size() : titles == cells.size();
  return is_header ? LineKind::other_header : LineKind::row;
}

/// No title of a value starts with a digit, and nearly every row has a cell that does.
bool may_be_header(std::string_view line) {
  const auto is_digit = [](char letter) { return letter >= '0' && letter <= '9'; };
  const auto opens_number = [&](char before, char letter) {
    return is_digit(letter) && std::string_view(",;|\t .\"").find(before) != std::string_view::npos;
  };
  return !is_digit(line.front()) && std::ranges::adjacent_find(line, opens_number) == line.end();
}

/// Empty unless the line has a cell for each of the header's values, and none too many.
Fields cells_as_row(std::string_view line, const Header& header) {
  const std::size_t columns = header.titles.size();
  Fields cells;
  split(line, header.delimiter, cells);
  if (header.delimiter == blanks && !cells.empty() && cells.front() == "#") cells.erase(cells.begin());
  drop_trailing_comment(cells, columns);
  while (cells.size() > columns && cells.back().empty()) cells.pop_back();
  const auto is_value = [](const std::string& name) { return !name.empty(); };
  if (cells.size() > columns || std::ranges::any_of(std::span(header.values).subspan(cells.size()), is_value))
    return {};
  return cells;
}

/// What stands in the columns that give values. An empty cell and a spreadsheet's error are neither.
struct Contents {
  int numbers = 0;
  int words = 0;

  Contents(const Fields& cells, const Header& header) {
    for (std::size_t k = 0; k < cells.size(); ++k) {
      if (header.values[k].empty() || cells[k].empty() || is_spreadsheet_error(cells[k])) continue;
      ++(parse_number(k == 0 ? without_comment_mark(cells[k]) : cells[k]) ? numbers : words);
    }
  }
};

LineKind kind_as_row(std::string_view line, const Header& header) {
  const Fields cells = cells_as_row(line, header);
  if (cells.empty()) return LineKind::no_row;
  const auto [numbers, words] = Contents(cells, header);
  const std::string_view first = cells.front();
  const bool has_delimiters = header.delimiter != blanks && cells.size() > 1;
  if (!header.values[0].empty()) {
    if (is_spreadsheet_error(first) && (words == 0 || numbers > 0)) return LineKind::row;
  } else if (!header.titles[0].empty() && first.starts_with('#') && !first.starts_with("# ")) {
    if (words == 0 || (numbers > 0 && has_delimiters)) return LineKind::row_with_hash;
  }
  return words == 0 || (has_delimiters && !first.starts_with("# ")) ? LineKind::commented_row
                                                                    : LineKind::no_row;
}

}  // namespace

LineKind kind_of(std::string_view line, const Header& header, const Names& known) {
  if (!holds_no_row(line))
    return may_be_header(line) ? kind_as_header(line, header.title_delimiter, header, known) : LineKind::row;
  if (!is_comment(line)) return LineKind::no_row;
  for (const char delimiter : {header.delimiter, header.title_delimiter}) {
    if (const LineKind kind = kind_as_header(line, delimiter, header, known); kind != LineKind::row)
      return kind;
  }
  return kind_as_row(line, header);
}

}  // namespace covey::csv
