#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "covey/base/limits.hpp"
#include "covey/ensemble/values.hpp"
#include "covey/io/csv_fields.hpp"
#include "covey/io/csv_header.hpp"
#include "covey/io/sample_reader.hpp"
#include "covey/io/spool.hpp"

namespace covey {
namespace {

constexpr std::size_t most_header_search_bytes = 2 * limits::line_bytes;

/// A cell, kept for a message.
struct Sighting {
  std::int64_t line = 0;
  std::string text;
};

struct SpooledTable final : SampleReader {
  Spool spool;  ///< row by row

  std::vector<double> read(const Batch& batch) override {
    constexpr std::int64_t most_rows = 1 << 14;
    const std::int64_t width = std::ssize(values);
    std::vector<double> planes(batch.size * width);
    for (std::int64_t position = 0; position < batch.size;) {
      const std::int64_t count = std::min(batch.run_at(position), most_rows);
      const std::vector<double> cells = spool.read(batch.index_at(position) * width, count * width);
      for (std::int64_t row = 0; row < count; ++row, ++position) {
        for (std::int64_t k = 0; k < width; ++k) planes[k * batch.size + position] = cells[row * width + k];
      }
    }
    return planes;
  }
};

class TableReader {
 public:
  TableReader(const std::filesystem::path& path, const Names& known) : reader_(path) {
    std::string line;
    for (std::size_t bytes = 0;
         top_.size() < csv::header_search_lines && bytes < most_header_search_bytes && reader_.next(line);
         bytes += line.size()) {
      top_.push_back(line);
    }
    header_ = csv::find_header(reader_, top_, known);
    lines_read_ = static_cast<std::int64_t>(header_.line) + 1;
  }

  std::unique_ptr<SampleReader> read() {
    auto table = std::make_unique<SpooledTable>();
    while (next_row()) {
      ++table->rows;
      check_width();
      for (std::size_t k = 0; k < header_.titles.size(); ++k) {
        if (!header_.values[k].empty()) table->spool.append(number_in(k));
      }
    }
    check_decimal_commas();
    for (std::size_t k = 0; k < header_.titles.size(); ++k) {
      if (!header_.values[k].empty()) {
        table->values.push_back(header_.values[k]);
      } else if (!header_.titles[k].empty()) {
        table->ignored.push_back(header_.titles[k]);
      }
    }
    return table;
  }

 private:
  [[noreturn]] void fail(const std::string& message) const { reader_.fail(row_line_, message); }

  [[noreturn]] void fail_in(std::size_t column, const std::string& message) const {
    fail(fmt::format("column {}: {}", in_quotes(header_.titles[column]), message));
  }

  bool next_line(std::string& line) {
    if (lines_read_ < std::ssize(top_)) {
      line = top_[lines_read_++];
      return true;
    }
    ++lines_read_;
    return reader_.next(line);
  }

  bool next_row() {
    while (next_line(row_)) {
      // A header comes again where files were joined.
      if (csv::holds_no_row(row_) || row_ == top_[header_.line]) continue;
      row_line_ = lines_read_;
      split_row();
      return true;
    }
    return false;
  }

  // A quoted cell may hold line breaks.
  void split_row() {
    constexpr int most_lines_in_a_row = 1000;
    std::string more;
    for (int lines = 1; !csv::split(row_, header_.delimiter, fields_); ++lines) {
      if (lines == most_lines_in_a_row || row_.size() > limits::line_bytes || !next_line(more)) {
        fail("a quote opens here and is not closed");
      }
      row_ += '\n' + more;
    }
    csv::drop_trailing_comment(fields_, header_.titles.size());
  }

  void check_width() {
    const std::size_t columns = header_.titles.size();
    while (fields_.size() > columns && fields_.back().empty()) fields_.pop_back();
    // Between blanks, a missing cell would move its neighbours into the wrong columns.
    if (fields_.size() == columns || (fields_.size() < columns && header_.delimiter != csv::blanks)) return;
    const bool commas_may_be_decimal = header_.delimiter == ',' && fields_.size() > columns;
    fail(fmt::format("the row {} has {} cells, but the header has {}{}", in_quotes(row_), fields_.size(),
                     columns,
                     commas_may_be_decimal ? "; with decimal commas, separate the cells by semicolons" : ""));
  }

  double number_in(std::size_t column) {
    if (column >= fields_.size()) fail_in(column, fmt::format("the row {} ends before it", in_quotes(row_)));
    const std::string_view text = fields_[column];
    if (text.empty())
      fail_in(column, "the cell is empty; fill it, or write nan for an unknown state or parameter");
    const std::optional<csv::Number> number = csv::parse_number(text);
    if (!number) {
      const bool grouped = std::ranges::count_if(text, [](char c) { return c == ',' || c == '.'; }) > 1;
      fail_in(column,
              fmt::format("{} is not a number{}", in_quotes(text),
                          grouped ? "; write it without thousands separators" : ", or is beyond float64"));
    }
    note_decimal_mark(column, *number);
    if (number->value < 0 || !std::isfinite(number->value)) {
      const std::string objection = objection_to(header_.values[column], number->value);
      if (!objection.empty()) fail_in(column, objection);
    }
    return number->value;
  }

  void note_decimal_mark(std::size_t column, const csv::Number& number) {
    if (number.mark == csv::DecimalMark::none) return;
    const bool is_comma = number.mark == csv::DecimalMark::comma;
    Sighting& same = is_comma ? first_comma_ : first_point_;
    const Sighting& other = is_comma ? first_point_ : first_comma_;
    if (other.line != 0) {
      fail_in(column,
              fmt::format("{} and {} on line {} mix a point and a comma, so one may separate thousands; "
                          "use one decimal mark and no separator",
                          in_quotes(fields_[column]), other.text, other.line));
    }
    if (same.line == 0) {
      same = {row_line_,
              fmt::format("{} in column {}", in_quotes(fields_[column]), in_quotes(header_.titles[column]))};
    }
    if (is_comma && !number.may_be_grouped) commas_are_decimal_ = true;
  }

  // Semicolons between several columns are themselves the sign of decimal commas.
  void check_decimal_commas() const {
    if (first_comma_.line == 0 || commas_are_decimal_ ||
        (header_.delimiter == ';' && header_.titles.size() > 1))
      return;
    reader_.fail(first_comma_.line,
                 fmt::format("{} is ambiguous: the comma may be a decimal mark or separate "
                             "thousands; use a decimal point and no separator",
                             first_comma_.text));
  }

  LineReader reader_;
  std::vector<std::string> top_;
  csv::Header header_;
  std::int64_t lines_read_ = 0;

  std::string row_;
  std::int64_t row_line_ = 0;
  csv::Fields fields_;

  Sighting first_point_;
  Sighting first_comma_;
  bool commas_are_decimal_ = false;
};

}  // namespace

std::unique_ptr<SampleReader> open_samples_csv(const std::filesystem::path& path, const Names& known) {
  return TableReader(path, known).read();
}

}  // namespace covey
