#pragma once

#include <memory>
#include <vector>

#include "covey/io/atomic_file.hpp"

namespace covey::app {

/// An AtomicFile whose temporary is also removed if a signal ends the process.
class OutputFile : public AtomicFile {
 public:
  explicit OutputFile(const std::filesystem::path& target);
  ~OutputFile();
  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;

 private:
  std::string leftover_;
};

/// Opens the files of one command, and refuses a target that is one of its inputs or another target.
class OutputFiles {
 public:
  explicit OutputFiles(std::vector<std::filesystem::path> inputs) : used_(std::move(inputs)) {}

  /// Null if `target` is empty.
  std::unique_ptr<OutputFile> open(std::string_view option, const std::filesystem::path& target);

 private:
  std::vector<std::filesystem::path> used_;
};

/// Commits the report of a failed run, beside an older report rather than over it.
void save_failed_report(std::unique_ptr<OutputFile> file, std::filesystem::path target,
                        const std::string& text);

}  // namespace covey::app
