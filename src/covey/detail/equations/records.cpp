#include "covey/detail/equations/records.hpp"

#include <fmt/format.h>

#include <cmath>
#include <set>

#include "covey/detail/base/error.hpp"
#include "covey/detail/base/interruption.hpp"
#include "covey/detail/base/limits.hpp"
#include "covey/detail/equations/course.hpp"

namespace covey {
namespace {

using Route = RecordRow::Route;

const Names& dose_titles() {
  static const Names titles{"amt", "rate", "ii", "addl", "ss", "evid", "cmt"};
  return titles;
}

std::string cell_text(const DataTable::Column& column, std::size_t row) {
  if (!column.text_in(row).empty()) return std::string(column.text_in(row));
  return std::isnan(column.numbers[row]) ? "" : fmt::format("{}", column.numbers[row]);
}

const DataTable::Column& required_column(const DataTable& table, const std::string& title) {
  if (const DataTable::Column* column = table.find(title)) return *column;
  Names titles;
  for (const DataTable::Column& column : table.columns) titles.push_back(column.title);
  throw InputError(fmt::format("{}: there is no column {}; it has {}", table.name, in_quotes(title),
                               printable(joined(titles))));
}

/// Reads the codes of one row after another.
class RowReader {
 public:
  RowReader(const DataTable& table, const DataTable::Column& time) : table_(table), time_(time) {}

  RecordRow read(std::size_t position) {
    row_ = position;
    RecordRow row{number_in(&time_), or_zero(amount_), or_zero(rate_), or_zero(interval_)};
    if (std::isnan(row.time)) fail(&time_, "every row needs its time");
    row.repeats = whole_in(repeats_, limits::sample_rows, "it counts further doses");
    row.steady = whole_in(steady_, 2, "the codes are 0, 1 for a steady state, and 2 for one that is added");
    const int code = whole_in(kind_, 4,
                              "the codes are 0 for an observation, 1 for a dose, 2 for any other row, "
                              "3 for a reset, and 4 for a reset with a dose");
    const bool gives_dose = row.amount != 0 || row.steady > 0;
    row.is_dose = std::isnan(number_in(kind_)) ? gives_dose : code == 1 || code == 4;
    row.resets = code >= 3;
    if (!row.is_dose && gives_dose)
      fail(kind_, "that is no dose, and yet the row has an amount or a steady state");
    if (row.is_dose) check_dose(row);
    return row;
  }

  /// The entry of CMT in the last row.
  std::string compartment() const {
    if (compartment_ == nullptr) return "1";
    const double number = compartment_->numbers[row_];
    if (compartment_->text_in(row_).empty() && !(number >= 1 && number == std::floor(number)))
      fail(compartment_, "a dose needs a compartment, by a whole number from 1 or by a name");
    return cell_text(*compartment_, row_);
  }

 private:
  using Column = const DataTable::Column*;

  [[noreturn]] void fail(Column column, const std::string& cause) const {
    const std::string cell = cell_text(*column, row_);
    table_.fail(row_, fmt::format("{} is {}: {}", printable(column->title),
                                  cell.empty() ? "empty" : printable(cell), cause));
  }

  double number_in(Column column) const {
    const double number = column != nullptr ? table_.number(*column, row_) : NAN;
    if (std::isinf(number)) fail(column, "it must be finite");
    return number;
  }

  double or_zero(Column column) const {
    const double number = number_in(column);
    return std::isnan(number) ? 0 : number;
  }

  int whole_in(Column column, std::size_t most, const char* meaning) const {
    const double number = or_zero(column);
    if (number < 0 || number > static_cast<double>(most) || number != std::floor(number))
      fail(column, meaning);
    return static_cast<int>(number);
  }

  void check_dose(RecordRow& row) const {
    if (row.amount < 0) fail(amount_, "an amount is 0 or more");
    if (row.interval < 0) fail(interval_, "an interval is above 0");
    if (row.rate < 0 && row.rate != -1 && row.rate != -2)
      fail(rate_,
           "a rate is above 0, or 0 for a bolus, -1 for a modelled rate, or -2 for a modelled duration");
    if (row.rate != 0)
      row.route = row.rate > 0     ? Route::infusion
                  : row.rate == -1 ? Route::modelled_rate
                                   : Route::modelled_duration;
    if (row.repeats > 0 && row.interval == 0) fail(repeats_, "further doses need their interval, in II");
    if (!row.is_steady_infusion()) {
      if (amount_ == nullptr) table_.fail(row_, "this is a dose, and there is no column AMT");
      if (std::isnan(number_in(amount_))) fail(amount_, "a dose needs its amount");
    } else if (row.amount != 0 || row.route == Route::bolus || row.route == Route::modelled_duration) {
      fail(steady_,
           "a steady-state dose needs its interval, in II; a steady infusion has a rate, and the amount 0");
    }
  }

  const DataTable& table_;
  const DataTable::Column& time_;
  Column amount_ = table_.find("AMT"), rate_ = table_.find("RATE"), interval_ = table_.find("II"),
         repeats_ = table_.find("ADDL"), steady_ = table_.find("SS"), kind_ = table_.find("EVID"),
         compartment_ = table_.find("CMT");
  std::size_t row_ = 0;
};

/// NONMEM's tables may mark a row as a comment, which only a control file says to ignore.
void refuse_marked_rows(const DataTable& table) {
  const DataTable::Column& first = table.columns.front();
  const auto mark = std::ranges::find(first.texts, "C");
  if (first.title != "C" || mark == first.texts.end()) return;
  table.fail(mark - first.texts.begin(),
             "the C in its first column may mark it as a comment; remove the row, or the mark");
}

/// A subject's key is its ID, or if any ID is text, its place in the table from 1.
std::vector<Course> courses_of(const DataTable& table, const DataTable::Column* id) {
  if (id == nullptr) return {{1, 0, table.rows()}};
  std::vector<Course> courses;
  std::set<std::string> seen;
  for (std::size_t row = 0; row < table.rows(); ++row) {
    const std::string_view text = id->text_in(row);
    if (text.empty() && !std::isfinite(id->numbers[row]))
      table.fail(row, fmt::format("{} is empty: every row needs its subject", printable(id->title)));
    if (row == 0 || text != id->text_in(row - 1) ||
        (text.empty() && id->numbers[row] != id->numbers[row - 1])) {
      if (!seen.insert(cell_text(*id, row)).second) {
        table.fail(
            row,
            fmt::format("{} {} is out of order: it has rows further up, and a subject's rows stand together",
                        printable(id->title), printable(cell_text(*id, row))));
      }
      courses.push_back({id->texts.empty() ? id->numbers[row] : static_cast<double>(seen.size()), row});
    }
    courses.back().end_row = row + 1;
  }
  return courses;
}

}  // namespace

Records::Records(DataTable given, const std::string& id_title, const std::string& time_title)
    : table(std::move(given)), digest(table.digest()) {
  const DataTable::Column& times = required_column(table, time_title);
  const DataTable::Column* ids = id_title.empty() ? table.find("ID") : &required_column(table, id_title);
  id = ids != nullptr ? ids->title : "";
  time = times.title;
  if (table.rows() == 0) throw InputError(table.name + ": it has no rows");
  refuse_marked_rows(table);

  RowReader reader(table, times);
  std::map<std::string, int> first_seen;
  rows.reserve(table.rows());
  for (std::size_t k = 0; k < table.rows(); ++k) {
    RecordRow& row = rows.emplace_back(reader.read(k));
    if (row.is_dose)
      row.compartment = first_seen.try_emplace(reader.compartment(), first_seen.size()).first->second;
  }
  // In their own order, so that the order of the rows does not change the model's code.
  std::vector<int> places(first_seen.size());
  for (const auto& [label, first] : first_seen) {
    places[first] = static_cast<int>(compartments.size());
    compartments.push_back(label);
  }
  for (RecordRow& row : rows) row.compartment = row.is_dose ? places[row.compartment] : 0;

  courses = courses_of(table, ids);
  clock.resize(rows.size());
  std::size_t doses = 0;
  for (Course& course : courses) {
    allow_interruption();
    lay_out_course(*this, course, limits::sample_rows - doses);
    doses += course.doses.size();
  }
}

bool Records::is_standard(const DataTable::Column& column) const {
  return column.title == id || column.title == time || contains(dose_titles(), lower_case(column.title));
}

}  // namespace covey
