#include "covey/detail/io/csv_header.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <optional>
#include <tuple>

#include "covey/detail/io/csv_fields.hpp"

namespace covey::csv {
namespace {

// A comma comes late, because beside another delimiter it is a decimal mark.
constexpr std::array delimiters{';', '\t', '|', ',', blanks};
constexpr std::size_t most_columns = 10'000;

std::string normal_form(std::string_view title) {
  std::string text = lower_case(title);
  std::erase_if(text, [](char letter) { return letter == ' ' || letter == '_' || letter == '-'; });
  return text;
}

std::size_t without_empty_tail(const Fields& fields) {
  std::size_t count = fields.size();
  while (count > 0 && fields[count - 1].empty()) --count;
  return count;
}

/// One line, read as a header with one delimiter.
struct Candidate {
  Header header;
  int named = 0;

  auto merit() const {
    return std::tuple(header.fits_rows, named, !header.is_commented, named - std::ssize(header.titles));
  }

  /// Whether `row` has this header's columns, with numbers in those that matter.
  bool fits(Fields row) const {
    drop_trailing_comment(row, header.titles.size());
    if (without_empty_tail(row) > header.titles.size()) return false;
    for (std::size_t k = 0; k < header.values.size(); ++k) {
      if (!header.values[k].empty() && (k >= row.size() || !parse_number(row[k]))) return false;
    }
    return true;
  }

  void match_rows(std::string_view first_row) {
    Fields row;
    const auto try_delimiter = [&](char delimiter) {
      split(first_row, delimiter, row);
      if (!fits(row)) return false;
      header.delimiter = delimiter;
      return true;
    };
    header.fits_rows = try_delimiter(header.delimiter) || std::ranges::any_of(delimiters, try_delimiter);
    if (header.fits_rows || header.delimiter == ',') return;
    // R and pandas, printing a table, give the index column no title at all.
    split(first_row, header.delimiter, row);
    if (row.size() == header.titles.size() + 1 && (row[0] == "0" || row[0] == "1")) {
      header.titles.emplace(header.titles.begin());
      header.values.emplace(header.values.begin());
      header.fits_rows = fits(row);
    }
  }
};

/// Whether the blanks of a line lie within its titles, as in `Time (h),Dose` or `Time (h)  Dose`.
bool has_titles_of_several_words(std::string_view line, std::string_view first_row) {
  Fields titles;
  Fields row;
  split(without_comment_mark(line), blanks, titles);
  split(first_row, blanks, row);
  if (titles.size() == row.size()) return false;
  const auto is_unit = [](std::string_view title) {
    return title.starts_with('(') || title.starts_with('[');
  };
  if (std::ranges::any_of(titles, is_unit)) return true;
  return std::ranges::any_of(delimiters, [&](char delimiter) {
    split(line, delimiter, titles);
    split(first_row, delimiter, row);
    return titles.size() > 1 && titles.size() == row.size() && delimiter != blanks;
  });
}

std::optional<Candidate> read_as_header(std::string_view line, char delimiter, const Names& known) {
  Candidate candidate;
  candidate.header.is_commented = is_comment(line);
  if (candidate.header.is_commented) line = without_comment_mark(line);
  Fields fields;
  if (!split(line, delimiter, fields)) return std::nullopt;
  candidate.header.delimiter = candidate.header.title_delimiter = delimiter;
  candidate.header.titles.assign(fields.begin(), fields.end());
  for (const std::string_view title : fields) {
    // Most cells are numbers, which need no search: no name starts with a digit.
    const bool is_number = !title.empty() && title.front() >= '0' && title.front() <= '9';
    candidate.header.values.push_back(is_number ? "" : value_named_by(title, known));
  }
  for (const std::string& name : known) candidate.named += contains(candidate.header.values, name) ? 1 : 0;
  return candidate.named > 0 ? std::optional(candidate) : std::nullopt;
}

std::optional<Candidate> best_candidate(std::span<const std::string> lines, const Names& known) {
  std::optional<Candidate> best;
  for (std::size_t line = 0; line < lines.size(); ++line) {
    for (const char delimiter : delimiters) {
      std::optional<Candidate> candidate = read_as_header(lines[line], delimiter, known);
      if (!candidate) continue;
      candidate->header.line = line;
      const auto below = lines.subspan(line + 1);
      if (const auto row = std::ranges::find_if_not(below, holds_no_row); row != below.end()) {
        if (delimiter == blanks && has_titles_of_several_words(lines[line], *row)) continue;
        candidate->match_rows(*row);
      }
      if (!best || candidate->merit() > best->merit()) best = candidate;
    }
    // Whatever comes later is among the rows.
    if (best && best->header.fits_rows && !holds_no_row(lines[line])) break;
  }
  return best;
}

/// Names the first known value that is only one word of a title; empty if there is none.
std::string advice_on_titles(std::span<const std::string> lines, const Names& known) {
  Fields words;
  for (std::string line : lines) {
    std::ranges::replace_if(line, [](char letter) { return std::strchr(",;|\"(", letter) != nullptr; }, ' ');
    split(line, blanks, words);
    for (const std::string& name : known) {
      if (std::ranges::any_of(words,
                              [&](std::string_view word) { return normal_form(word) == normal_form(name); }))
        return fmt::format("; there is no column {}: a title is the name alone, without a unit",
                           in_quotes(name));
    }
    if (std::ranges::any_of(words, [](std::string_view word) { return parse_number(word).has_value(); }))
      break;
  }
  return "";
}

[[noreturn]] void fail_without_header(const LineReader& reader, std::span<const std::string> lines,
                                      const Names& known, bool has_more_lines) {
  const auto first = std::ranges::find_if_not(lines, holds_no_row);
  if (first == lines.end() && has_more_lines)
    reader.fail(std::ssize(lines), "there is no header up to here; " + header_search_limit());
  if (first == lines.end()) reader.fail(1, "the file is empty: it needs a header and a row for each sample");
  reader.fail(first - lines.begin() + 1,
              fmt::format("found {} where a header should name some of the values {}{}{}", in_quotes(*first),
                          joined(known), advice_on_titles(lines, known),
                          has_more_lines ? "; " + header_search_limit() : ""));
}

void refuse_ambiguity(const LineReader& reader, std::span<const std::string> lines, const Candidate& best) {
  const Header& header = best.header;
  const auto line_number = static_cast<std::int64_t>(header.line) + 1;
  if (header.titles.size() > most_columns) {
    reader.fail(line_number, fmt::format("the header has {} columns, beyond the limit of {}",
                                         header.titles.size(), most_columns));
  }
  for (const std::string& value : header.values) {
    if (!value.empty() && std::ranges::count(header.values, value) > 1) {
      reader.fail(line_number, fmt::format("two columns give {}; remove or rename one", in_quotes(value)));
    }
  }
  Fields row;
  for (std::size_t line = 0; line < header.line; ++line) {
    if (!holds_no_row(lines[line]) && split(lines[line], header.delimiter, row) && best.fits(row)) {
      reader.fail(static_cast<std::int64_t>(line) + 1,
                  fmt::format("{} looks like a row, but the header is on line {}; move it or start it with #",
                              in_quotes(lines[line]), line_number));
    }
  }
}

}  // namespace

bool is_comment(std::string_view line) {
  line = cleaned(line);
  if (line.starts_with("\"#")) line.remove_prefix(1);  // as a spreadsheet saves one
  // A spreadsheet's error in the first column is a bad row, which must not vanish as a comment.
  constexpr std::array errors{"#N/A", "#DIV/0!", "#VALUE!", "#REF!", "#NUM!", "#NAME?", "#NULL!"};
  const auto opens_line = [&](const char* error) { return line.starts_with(error); };
  return line.starts_with('#') && std::ranges::none_of(errors, opens_line);
}

std::string_view without_comment_mark(std::string_view line) {
  line = cleaned(line);
  return line.substr(std::min(line.find_first_not_of("# \t"), line.size()));
}

std::string header_search_limit() {
  return fmt::format("the header must lie within the limit of the first {} lines and {} bytes",
                     header_search_lines, header_search_bytes);
}

bool holds_no_row(std::string_view line) {
  return line.find_first_not_of(",;|\" \t") == std::string_view::npos || is_comment(line);
}

std::string value_named_by(std::string_view title, const Names& known) {
  if (contains(known, title)) return std::string(title);
  if (title == "t") return "";  // the time of a result, and not a temperature T
  const std::string wanted = normal_form(title);
  const auto alike = [&](const std::string& name) { return normal_form(name) == wanted; };
  return std::ranges::count_if(known, alike) == 1 ? *std::ranges::find_if(known, alike) : "";
}

Header find_header(const LineReader& reader, std::span<const std::string> lines, const Names& known,
                   bool has_more_lines) {
  const std::optional<Candidate> best = best_candidate(lines, known);
  if (!best) fail_without_header(reader, lines, known, has_more_lines);
  refuse_ambiguity(reader, lines, *best);
  return best->header;
}

}  // namespace covey::csv
