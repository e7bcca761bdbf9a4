#pragma once

#include <sys/types.h>

#include <cstdio>
#include <optional>

#include "output/json_report.hpp"

namespace covey::app {

/// A child process that answers each line of JSON with one line: a peer, or covey itself where a
/// measurement needs a fresh process. docs/benchmark/card.md has the protocol. No shell is involved.
class Worker {
 public:
  /// Throws std::runtime_error if the program cannot be started.
  explicit Worker(Names command);
  ~Worker();
  Worker(const Worker&) = delete;
  Worker& operator=(const Worker&) = delete;

  /// Throws std::runtime_error with the worker's reason if it refuses, or if it dies.
  Json ask(const Json& request);

  /// Empty at the end of the worker's output.
  std::optional<std::string> read_line();

 private:
  pid_t process_ = 0;
  std::FILE* channel_ = nullptr;
};

}  // namespace covey::app
