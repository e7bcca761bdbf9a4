#pragma once

#include <cstdint>
#include <fstream>
#include <string>
#include <vector>

namespace covey {

/// A list of numbers in bounded memory: all but its tail goes to a temporary file that has no name.
/// Throws std::system_error if that file fails, as on a full disk.
class Spool {
 public:
  void append(double number) {
    if (tail_.size() == most_in_memory) spill();
    tail_.push_back(number);
  }

  std::vector<double> read(std::int64_t first, std::int64_t count);

 private:
  static constexpr std::size_t most_in_memory = std::size_t{1} << 20U;

  void spill();
  void check() const;

  std::string folder_;
  std::fstream file_;
  std::int64_t in_file_ = 0;
  std::vector<double> tail_;
};

}  // namespace covey
