#pragma once

#include <memory>
#include <string>
#include <string_view>

namespace covey {

/// Turns a file's bytes into UTF-8, a block at a time, with ICU. A byte that is no character becomes U+FFFD.
class TextDecoder {
 public:
  /// `start` is the file's first block, whose byte order mark names the encoding. Without one it is UTF-8.
  explicit TextDecoder(std::string_view start);
  ~TextDecoder();
  TextDecoder(const TextDecoder&) = delete;
  TextDecoder& operator=(const TextDecoder&) = delete;

  std::string decode(std::string_view block, bool is_last);

 private:
  struct Converters;
  std::unique_ptr<Converters> converters_;
  int mark_bytes_ = 0;
};

}  // namespace covey
