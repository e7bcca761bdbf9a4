#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "covey/detail/base/error.hpp"
#include "covey/detail/base/limits.hpp"
#include "covey/detail/io/csv_fields.hpp"
#include "covey/detail/io/csv_header.hpp"
#include "covey/detail/io/csv_lines.hpp"
#include "covey/detail/io/csv_totals.hpp"
#include "covey/detail/io/data_table.hpp"
#include "covey/detail/io/sample_reader.hpp"
#include "covey/detail/io/spool.hpp"
#include "covey/detail/sampling/values.hpp"

namespace covey {
namespace {

/// A cell or a row, kept for a message.
struct Sighting {
  std::int64_t line = 0;
  std::string text;
};

/// Lines of one kind, counted for a message.
struct Lines {
  std::int64_t first = 0;
  std::int64_t count = 0;

  void add(std::int64_t line) { first = count++ == 0 ? line : first; }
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
  TableReader(const std::filesystem::path& path, const Names& known) : reader_(path), known_(known) {
    std::string line;
    for (std::size_t bytes = 0; !has_more_lines_ && reader_.next(line); bytes += line.size()) {
      has_more_lines_ = top_.size() == csv::header_search_lines || bytes >= csv::header_search_bytes;
      top_.push_back(line);
    }
    header_ = csv::find_header(reader_, std::span(top_).first(top_.size() - (has_more_lines_ ? 1 : 0)), known,
                               has_more_lines_);
    header_line_ = csv::cleaned(top_[header_.line]);
    lines_read_ = static_cast<std::int64_t>(header_.line) + 1;
  }

  std::unique_ptr<SampleReader> read() {
    auto table = std::make_unique<SpooledTable>();
    csv::TotalsFinder totals(header_);
    Sighting first_named;
    std::vector<double> numbers;
    while (next_row()) {
      check_width();
      numbers.clear();
      for (std::size_t k = 0; k < header_.titles.size(); ++k) {
        if (!header_.values[k].empty()) table->spool.append(numbers.emplace_back(number_in(k)));
      }
      ++table->rows;
      header_.fits_rows = true;
      if (totals.add(fields_, numbers)) refuse_summary({row_line_, row_});
      if (totals.is_first_named()) first_named = {row_line_, row_};
    }
    if (totals.is_first_named_a_summary()) refuse_summary(first_named);
    if (totals.ends_with_summary()) refuse_summary({row_line_, row_});
    check_decimal_commas();
    table->doubts = doubts();
    for (std::size_t k = 0; k < header_.titles.size(); ++k) {
      if (!header_.values[k].empty()) {
        table->values.push_back(header_.values[k]);
        table->titles.push_back(header_.titles[k]);
      } else if (!header_.titles[k].empty()) {
        table->ignored.push_back(header_.titles[k]);
      }
    }
    return table;
  }

  DataTable read_all_columns() {
    DataTable table{reader_.name()};
    for (const std::string& title : header_.titles) table.columns.push_back({title});
    while (next_row()) {
      check_width();
      if (table.lines.size() == limits::sample_rows)
        fail(fmt::format("this is beyond the limit of {} rows", count_text(limits::sample_rows)));
      for (std::size_t k = 0; k < table.columns.size(); ++k) add_cell(k, table.columns[k]);
      table.lines.push_back(row_line_);
      header_.fits_rows = true;
    }
    check_decimal_commas();
    std::erase_if(table.columns, [](const DataTable::Column& column) { return column.title.empty(); });
    table.doubts = doubts();
    return table;
  }

 private:
  void add_cell(std::size_t position, DataTable::Column& column) {
    const std::string_view text = position < fields_.size() ? fields_[position] : "";
    const std::optional<csv::Number> number = text == "." ? std::nullopt : csv::parse_number(text);
    if (!number) return column.add_text(text);
    note_decimal_mark(position, *number);
    column.numbers.push_back(number->value);
  }

  [[noreturn]] void fail(const std::string& message) const {
    // What was taken for the header may be a title, far above the real one.
    const bool may_lack_header = has_more_lines_ && !header_.fits_rows;
    reader_.fail(row_line_,
                 message + (may_lack_header ? fmt::format("; if line {} is not the header, {}",
                                                          header_.line + 1, csv::header_search_limit())
                                            : ""));
  }

  [[noreturn]] void fail_in(std::size_t column, const std::string& message) const {
    fail(fmt::format("column {}: {}", in_quotes(header_.titles[column]), message));
  }

  [[noreturn]] void refuse_summary(const Sighting& row) const {
    reader_.fail(
        row.line,
        fmt::format("the row {} looks like a total or an average of the others; remove it, start it with "
                    "\"# \", or if it is a row like the others, give it another name or place",
                    in_quotes(row.text)));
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
    while (next_line(line_)) {
      // A header comes again where files were joined.
      if (csv::cleaned(line_) == header_line_) continue;
      const csv::LineKind kind = csv::kind_of(line_, header_, known_);
      if (kind == csv::LineKind::other_header) {
        reader_.fail(
            lines_read_,
            fmt::format("{} looks like a header with other columns than line {}; give joined files the same "
                        "columns in the same order{}",
                        in_quotes(line_), header_.line + 1,
                        csv::is_comment(line_) ? ", or reword the comment" : ""));
      }
      if (kind == csv::LineKind::commented_row) commented_rows_.add(lines_read_);
      if (kind == csv::LineKind::row_with_hash) rows_with_hash_.add(lines_read_);
      if (kind != csv::LineKind::row && kind != csv::LineKind::row_with_hash) continue;
      row_.swap(line_);
      row_line_ = lines_read_;
      split_row();
      return true;
    }
    return false;
  }

  Names doubts() const {
    Names all;
    const auto tell = [&](const Lines& lines, const char* doubt) {
      if (lines.count == 0) return;
      all.push_back(fmt::format("{}:{}: this line{} {}", reader_.name(), lines.first,
                                lines.count > 1 ? fmt::format(", like {} more,", lines.count - 1) : "",
                                doubt));
    };
    tell(commented_rows_, "looks like a row, but starts with # and is left out as a comment");
    tell(rows_with_hash_,
         "is read as a row whose name starts with #; for a comment, put a space after the #");
    return all;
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
      if (text.starts_with('#')) {
        fail_in(column,
                fmt::format("{} is not a number: it looks like a spreadsheet's error{}", in_quotes(text),
                            column == 0 ? "; for a comment, put a space after the first #" : ""));
      }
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
  const Names& known_;
  std::vector<std::string> top_;  ///< the lines that were searched for the header, and the next
  bool has_more_lines_ = false;
  csv::Header header_;
  std::string_view header_line_;
  std::int64_t lines_read_ = 0;

  std::string line_;
  std::string row_;  ///< the latest line that was a row
  std::int64_t row_line_ = 0;
  csv::Fields fields_;

  Lines commented_rows_;
  Lines rows_with_hash_;
  Sighting first_point_;
  Sighting first_comma_;
  bool commas_are_decimal_ = false;
};

}  // namespace

std::unique_ptr<SampleReader> open_samples_csv(const std::filesystem::path& path, const Names& known) {
  if (const std::string objection = objection_to_kind(path); !objection.empty())
    throw InputError(
        fmt::format("{}: samples are read from CSV or HDF5, and {}", printable(path.string()), objection));
  return TableReader(path, known).read();
}

DataTable read_csv_table(const std::filesystem::path& path, const std::string& numeric_title) {
  if (const std::string objection = objection_to_kind(path); !objection.empty())
    throw InputError(
        fmt::format("{}: this table is read from CSV, and {}", printable(path.string()), objection));
  return TableReader(path, {numeric_title}).read_all_columns();
}

}  // namespace covey
