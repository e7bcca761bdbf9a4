#pragma once

#include <vector>

#include "covey/detail/cluster/ranks.hpp"
#include "covey/detail/io/atomic_file.hpp"

namespace covey {

/// An AtomicFile whose temporary `remove_unfinished_files` knows of.
class OutputFile : public AtomicFile {
 public:
  explicit OutputFile(const std::filesystem::path& target, const std::filesystem::path& staging = {});
  ~OutputFile();
  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;

 private:
  std::string leftover_;
};

/// For a program that is about to end on a signal. A signal handler may call it.
void remove_unfinished_files() noexcept;

/// Throws InputError unless a file could be written there. It leaves nothing behind, and opens no pipe.
void check_writable(const std::filesystem::path& target);

/// Checks the targets of one run before its work: each must be writable, and be neither one of its
/// inputs nor another target.
class Targets {
 public:
  Targets(Ranks ranks, std::vector<std::filesystem::path> inputs)
      : ranks_(std::move(ranks)), used_(std::move(inputs)) {}

  /// Collective. An empty target is none.
  void check(std::string_view option, const std::filesystem::path& target);

 private:
  Ranks ranks_;
  std::vector<std::filesystem::path> used_;
};

}  // namespace covey
