#include "covey/detail/io/csv_fields.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <string>

#include "covey/detail/base/text.hpp"

namespace covey::csv {
namespace {

/// The second has no width. It opens a line where files were joined.
constexpr std::array<std::string_view, 2> no_break_spaces{"\xC2\xA0", "\xEF\xBB\xBF"};
constexpr std::string_view minus_sign = "\xE2\x88\x92";

bool is_digit(char letter) { return letter >= '0' && letter <= '9'; }

/// The position of the quote that closes the one at `open`. Two in a row stand for one.
std::size_t closing_quote(std::string_view line, std::size_t open) {
  std::size_t at = line.find('"', open + 1);
  while (at != std::string_view::npos && line.substr(at).starts_with("\"\"")) at = line.find('"', at + 2);
  return at;
}

bool has_thousands_shape(std::string_view digits, std::size_t mark) {
  return mark >= 1 && mark <= 3 && digits.size() == mark + 4 && digits.front() != '0' &&
         std::ranges::all_of(digits.substr(mark + 1), is_digit);
}

/// Rewrites a decimal comma and Fortran's exponents (1.0D+00, and 1.0-100 with no letter) as C has them.
std::string in_c_form(std::string_view digits) {
  std::string text;
  const bool has_point = digits.find('.') != std::string_view::npos;
  for (std::size_t k = 0; k < digits.size(); ++k) {
    const char letter = digits[k];
    const bool is_sign = letter == '+' || letter == '-';
    if (is_sign && has_point && k > 0 && is_digit(digits[k - 1]) && digits.size() == k + 4) text += 'e';
    if (letter == 'd' || letter == 'D') {
      text += 'e';
    } else {
      text += letter == ',' ? '.' : letter;
    }
  }
  return text;
}

std::optional<double> parse_whole(std::string_view text) {
  const char* const begin = &text.front();
  const char* const end = begin + text.size();
  double value = 0;
  const auto [stop, error] = std::from_chars(begin, end, value);
  if (stop != end) return std::nullopt;
  if (error == std::errc{}) return value;
  // Too small for a double is zero; too large is a mistake.
  const bool underflows =
      text.find("e-") != std::string_view::npos || text.find("E-") != std::string_view::npos;
  return underflows ? std::optional(0.0) : std::nullopt;
}

}  // namespace

std::string_view cleaned(std::string_view field) {
  field = trimmed(field);
  for (const std::string_view space : no_break_spaces) {
    while (field.starts_with(space)) field = trimmed(field.substr(space.size()));
    while (field.ends_with(space)) field = trimmed(field.substr(0, field.size() - space.size()));
  }
  return field;
}

bool split(std::string_view line, char delimiter, Fields& fields) {
  const auto is_delimiter = [&](char letter) {
    return letter == delimiter || (delimiter == blanks && letter == '\t');
  };
  fields.clear();
  if (delimiter == blanks) line = trimmed(line);
  for (std::size_t at = 0; at <= line.size(); ++at) {
    while (at < line.size() && (line[at] == ' ' || (line[at] == '\t' && delimiter != '\t'))) ++at;
    const std::size_t begin = at;
    const bool quoted = at < line.size() && line[at] == '"';
    if (quoted) at = closing_quote(line, at);
    if (at == std::string_view::npos) return false;
    while (at < line.size() && !is_delimiter(line[at])) ++at;
    std::string_view field = cleaned(line.substr(begin, at - begin));
    if (field.size() >= 2 && field.front() == field.back() && (quoted || field.front() == '\'')) {
      field = cleaned(field.substr(1, field.size() - 2));
    }
    fields.push_back(field);
  }
  return true;
}

void drop_trailing_comment(Fields& fields, std::size_t columns) {
  for (std::size_t k = columns - 1; k < fields.size(); ++k) {
    const std::size_t mark = fields[k].find('#');
    if (mark == std::string_view::npos || (mark == 0 && k < columns)) continue;
    fields[k] = trimmed(fields[k].substr(0, mark));
    fields.resize(k + 1);
  }
}

std::optional<Number> parse_number(std::string_view text) {
  bool negative = true;
  if (text.starts_with(minus_sign)) {
    text.remove_prefix(minus_sign.size());
  } else {
    negative = text.starts_with('-');
    if (negative || text.starts_with('+')) text.remove_prefix(1);
  }
  if (text.empty() || text.front() == '-') return std::nullopt;

  std::optional<double> value = parse_whole(text);
  if (!value) value = parse_whole(in_c_form(text));
  if (!value) return std::nullopt;

  Number number{negative ? -*value : *value, DecimalMark::none, false};
  if (const std::size_t mark = text.find_first_of(".,"); mark != std::string_view::npos) {
    number.mark = text[mark] == '.' ? DecimalMark::point : DecimalMark::comma;
    number.may_be_grouped = has_thousands_shape(text, mark);
  }
  return number;
}

}  // namespace covey::csv
