#pragma once

#include <filesystem>
#include <memory>
#include <vector>

#include "covey/detail/ensemble/layout.hpp"

namespace covey {

using Paths = std::vector<std::filesystem::path>;

/// A file whose rows are samples. It is read a batch at a time.
class SampleReader {
 public:
  SampleReader() = default;
  SampleReader(const SampleReader&) = delete;
  SampleReader& operator=(const SampleReader&) = delete;
  virtual ~SampleReader() = default;

  /// The numbers of these rows, as a plane for each of `values` in turn.
  virtual std::vector<double> read(const Batch& batch) = 0;

  std::int64_t rows = 0;
  Names values;   ///< those that the file gives
  Names titles;   ///< of those values, as the file spells them
  Names ignored;  ///< the titles of its other columns
  Names doubts;   ///< warnings of what was read in one way, and may have been meant in another
  /// The other files that hold some of its numbers.
  Paths linked_files;
};

// These take the columns that are among `known`, in any of the forms that docs/reference/formats.md lists.
// They throw InputError, with the place and the cause.

/// Parses and checks the whole file, once. A large one is kept as numbers in a temporary file.
std::unique_ptr<SampleReader> open_samples_csv(const std::filesystem::path& path, const Names& known);

/// Looks only at the datasets' shapes.
std::unique_ptr<SampleReader> open_samples_hdf5(const std::filesystem::path& path, const Names& known);

/// By its name, or by its content, as NetCDF-4 and MATLAB 7.3 files are.
bool is_hdf5_file(const std::filesystem::path& path);

/// What to do with a file of a common binary kind that covey does not read; empty for any other.
std::string objection_to_kind(const std::filesystem::path& path);

inline bool has_hdf5_extension(const std::filesystem::path& path) {
  return contains({".h5", ".hdf5"}, lower_case(path.extension().string()));
}

}  // namespace covey
