#pragma once

#include <span>
#include <string>
#include <vector>

#include "covey/detail/io/csv_fields.hpp"
#include "covey/detail/io/csv_header.hpp"

namespace covey::csv {

/// Finds a row that sums up the others, as a spreadsheet's `Total` does. One sign alone is not enough, since
/// a sample may be called `max`, and 3 may follow 1 and 2. docs/reference/formats.md has the rules.
class TotalsFinder {
 public:
  explicit TotalsFinder(const Header& header);

  /// Takes the next row, with its numbers in the columns that give values. True if it is a summary whatever
  /// follows.
  bool add(const Fields& cells, std::span<const double> numbers);
  /// Whether the row that was added last is the first with a label such as `Total` or `Mean`.
  bool is_first_named() const { return named_rows_ == 1 && label_.is_named(); }

  // These two are for when no row follows.
  bool ends_with_summary() const;
  bool is_first_named_a_summary() const;

 private:
  /// What the cells that give no value say of a row.
  struct Label {
    bool is_total = false;
    bool is_statistic = false;
    bool is_doubtful = false;     ///< the statistic's word has other meanings
    bool is_first_text = false;   ///< in a column of numbers or empty cells
    bool is_first_blank = false;  ///< in a column that was full

    bool is_named() const { return is_total || is_statistic; }
  };

  struct LabelColumn {
    std::size_t position;
    std::string latest_text = {};
    bool has_had_blank = false;
  };

  struct ValueColumn {
    double sum_above = 0;
    double latest = 0;
    double in_first_named = 0;
    bool varies = false;
    bool doubles = false;  ///< the row before the latest was the sum of those above it, as in 1, 1, 2, 4

    bool matches_sum(double factor, double tolerance) const;
  };

  void read_label(const Fields& cells);
  /// Whether each number of the latest row is the sum of those above, times `factor`.
  bool matches_sums(double factor, double tolerance) const;
  bool adds_up() const;

  std::vector<LabelColumn> label_columns_;
  std::vector<ValueColumn> columns_;
  Label label_;
  std::int64_t rows_above_ = -1;
  std::int64_t named_rows_ = 0;
  std::int64_t total_rows_ = 0;
  std::int64_t rows_above_first_named_ = 0;
};

}  // namespace covey::csv
