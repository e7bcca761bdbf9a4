#pragma once

#include "covey/detail/cluster/ranks.hpp"
#include "covey/detail/cluster/round.hpp"
#include "covey/detail/io/sample_reader.hpp"
#include "covey/detail/sampling/values.hpp"

namespace covey {

/// A deck's file of samples, as all ranks use it. Each reads its own rows of an HDF5 file. A CSV file is
/// parsed by the root alone, which hands the rows out. Every call that reads is collective.
class SampleFile {
 public:
  /// Throws InputError, as `survey` does.
  SampleFile(Ranks ranks, const std::filesystem::path& path, const Names& known);

  std::int64_t rows() const { return rows_; }
  const Names& values() const { return values_; }
  const Names& ignored() const { return ignored_; }
  /// On the root alone.
  const Names& doubts() const { return doubts_; }
  Paths linked_files() const { return reader_ ? reader_->linked_files : Paths{}; }

  /// Checks these values of these rows, and finds their bounds and their digest.
  void survey(const Batch& samples, const Names& used);
  Uniform bounds(const std::string& name) const { return bounds_.at(name); }
  /// A hash of the numbers, so it is the same for any form of the file and any number of ranks.
  std::uint64_t digest() const { return digest_; }

  /// Puts this rank's share of a round in place of each surveyed value.
  void read(const Round& round, Values& values) const;
  /// On the root alone, and not collective.
  double number(const std::string& name, std::int64_t row) const;

 private:
  Ranks ranks_;
  std::string name_;
  bool every_rank_reads_ = false;
  std::unique_ptr<SampleReader> reader_;
  std::int64_t rows_ = 0;
  Names values_;
  Names ignored_;
  Names doubts_;
  std::map<std::string, Uniform> bounds_;
  std::uint64_t digest_ = 0;
  mutable std::pair<std::int64_t, std::vector<double>> last_row_{-1, {}};
};

}  // namespace covey
