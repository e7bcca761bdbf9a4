#pragma once

#include <filesystem>
#include <vector>

#include "covey/detail/base/text.hpp"
#include "covey/detail/cluster/ranks.hpp"

namespace covey {

/// A table that is held whole, and whose cells may be empty or hold text.
struct DataTable {
  struct Column {
    std::string title;
    std::vector<double> numbers = {};  ///< NaN where a cell is empty or holds text
    Names texts = {};                  ///< of those cells; it ends with the last that has one

    std::string_view text_in(std::size_t row) const {
      return row < texts.size() ? texts[row] : std::string_view();
    }
    /// Adds a cell that is no number. A point and the usual words for a missing value count as empty.
    void add_text(std::string_view text);
  };

  std::string name;
  std::vector<Column> columns = {};
  std::vector<std::int64_t> lines = {};  ///< of each row, if it comes from a file
  Names doubts = {};

  std::size_t rows() const { return columns.empty() ? 0 : columns[0].numbers.size(); }
  /// The column with this title, or else with it in another letter case; null if there is none. Throws
  /// InputError if several fit.
  const Column* find(std::string_view title) const;
  /// The number in a cell, or NaN if it is empty. Throws InputError if it holds text.
  double number(const Column& column, std::size_t row) const;
  /// Throws InputError, with the row's place.
  [[noreturn]] void fail(std::size_t row, const std::string& cause) const;
  /// A hash of the titles and cells.
  std::uint64_t digest() const;
};

/// Reads every column of a CSV file, in any of the forms that docs/reference/formats.md lists. Its header is
/// the line that names `numeric_title`. Throws InputError.
DataTable read_csv_table(const std::filesystem::path& path, const std::string& numeric_title);

/// Gives every rank the root's table. Collective.
void broadcast(const Ranks& ranks, DataTable& table);

}  // namespace covey
