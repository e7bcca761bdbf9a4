#pragma once

#include <span>
#include <string>
#include <vector>

#include "covey/io/csv_fields.hpp"
#include "covey/io/csv_header.hpp"

namespace covey::csv {

/// Finds a row that sums up those above it, as a spreadsheet's `Total` does. One sign alone is not enough,
/// since a sample may be called `max`, and 3 may follow 1 and 2.
class TotalsFinder {
 public:
  explicit TotalsFinder(const Header& header);

  /// Takes the next row, with its numbers in the columns that give values. True if it is a summary wherever
  /// it stands.
  bool add(const Fields& cells, std::span<const double> numbers);
  /// Whether the row that was added last is a summary, given that no other follows.
  bool ends_with_summary() const;

 private:
  /// A column that gives no value.
  struct Labels {
    std::size_t column;
    std::string latest = {};
    bool has_had_text = false;  ///< above the latest row
  };

  /// Whether each number of the latest row is the sum of those above, times `factor`.
  bool matches_sums(double factor, double tolerance) const;
  bool adds_up() const;

  std::vector<Labels> labels_;
  std::vector<double> sums_, latest_;
  std::vector<bool> varies_;
  std::int64_t rows_above_ = -1;
  bool is_named_total_ = false;      ///< unlike the row before
  bool is_named_statistic_ = false;  ///< likewise
  bool has_had_total_ = false;
  bool has_first_text_ = false;  ///< in a column of numbers or empty cells
};

}  // namespace covey::csv
