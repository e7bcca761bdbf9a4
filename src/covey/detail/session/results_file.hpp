#pragma once

#include "covey/detail/io/hdf5_results.hpp"
#include "covey/detail/io/output_file.hpp"
#include "covey/detail/run/sink.hpp"

namespace covey {

/// A file of every sample's results, CSV or HDF5 by its name.
class ResultsFile final : public Sink {
 public:
  /// Why this build cannot write a file of this name from so many ranks; empty if it can.
  static std::string objection_to(const std::filesystem::path& path, int ranks);
  static double expected_bytes(const std::filesystem::path& path, const RunSpec& spec);

  ResultsFile(std::filesystem::path path, const RunSpec& spec) : path_(std::move(path)), spec_(spec) {}

  void begin() override;
  bool take(const Round& round, BatchRunner& runner, const std::function<bool()>& is_wanted) override;
  void finish() override;
  void commit() override;

 private:
  void write_csv(const Round& round, std::string rows);

  std::filesystem::path path_;
  const RunSpec& spec_;
  std::unique_ptr<OutputFile> file_;  ///< on the root
  std::unique_ptr<Hdf5Results> hdf5_;
};

}  // namespace covey
