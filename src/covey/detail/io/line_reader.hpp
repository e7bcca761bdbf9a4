#pragma once

#include <cstdint>
#include <filesystem>
#include <fstream>
#include <memory>
#include <string>

namespace covey {

class TextDecoder;

/// Reads a text file in UTF-8, or in the encoding that its byte order mark names, with LF, CRLF or CR. Lines
/// come out as UTF-8. Throws InputError on a file that is missing or not text.
class LineReader {
 public:
  explicit LineReader(const std::filesystem::path& path);

  /// False at the end of the file.
  bool next(std::string& line);

  /// All the lines that are left. Fails if they have more than `most_bytes`.
  std::string rest(std::size_t most_bytes);

  /// The number of the last line read, from 1.
  std::int64_t line_number() const { return line_number_; }
  const std::string& name() const { return name_; }

  /// Throws InputError with "file:line: message".
  [[noreturn]] void fail(std::int64_t line, const std::string& message) const;

 private:
  bool refill();

  std::string name_;
  std::ifstream file_;
  std::shared_ptr<TextDecoder> decoder_;
  std::string buffer_;
  std::size_t at_ = 0;
  std::int64_t line_number_ = 0;
  bool after_carriage_return_ = false;
};

}  // namespace covey
