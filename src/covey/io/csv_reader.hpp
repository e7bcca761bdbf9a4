#pragma once

#include <cstdint>
#include <filesystem>

#include "covey/ensemble/values.hpp"

namespace covey {

struct SampleTable {
  std::int64_t rows = 0;
  Values columns;  ///< each a Column
  Names ignored;   ///< the titles of the other columns
};

/// Reads the columns of a CSV file that are among `known`, in any of the forms that docs/deck.md lists.
/// Throws InputError, with the line, the column and the cause.
SampleTable read_samples_csv(const std::filesystem::path& path, const Names& known);

}  // namespace covey
