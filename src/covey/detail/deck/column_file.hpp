#pragma once

#include "covey/detail/deck/section.hpp"
#include "covey/detail/io/sample_reader.hpp"

namespace covey {

/// Where the files that a deck names are, and who reads them.
struct DeckFolder {
  std::filesystem::path path;
  Ranks ranks;

  /// The existing file that a section's key `file` names. Collective.
  std::filesystem::path file_of(const Section& section) const;
};

/// A small file of numbers, which every rank holds whole.
struct ColumnFile {
  std::string name;
  std::map<std::string, std::vector<double>> columns;
  std::map<std::string, std::string> titles;  ///< of those columns, as the file spells them
  Paths paths;                                ///< its own, and those of the files that it links to
  Names ignored;                              ///< the titles of the others
  Names doubts;

  /// Reads those of the `known` columns that the section's `file` has. Collective.
  ColumnFile(const Section& section, const DeckFolder& folder, const Names& known, std::size_t most_rows);

  /// The column that the section's `key` names.
  const std::vector<double>& named_by(const Section& section, std::string_view key) const;
};

}  // namespace covey
