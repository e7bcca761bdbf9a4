#include "covey/io/line_reader.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cerrno>
#include <system_error>
#include <utility>

#include "covey/base/error.hpp"
#include "covey/base/limits.hpp"
#include "covey/base/text.hpp"

namespace covey {
namespace {

constexpr std::size_t buffer_bytes = std::size_t{1} << 16;
constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";

void append_utf8(std::string& text, char32_t code) {
  if (code < 0x80) {
    text += static_cast<char>(code);
    return;
  }
  const int trailing = 1 + (code >= 0x800 ? 1 : 0) + (code >= 0x10000 ? 1 : 0);
  text += static_cast<char>((0xFF80U >> trailing) | (code >> (6 * trailing)));
  for (int k = trailing - 1; k >= 0; --k) text += static_cast<char>(0x80U | ((code >> (6 * k)) & 0x3FU));
}

bool is_utf8(std::string_view text) {
  int owed = 0;
  for (const char letter : text) {
    const int ones = std::countl_one(static_cast<unsigned char>(letter));
    if ((ones == 1) != (owed > 0) || ones > 4) return false;
    owed = ones == 1 ? owed - 1 : std::max(ones - 1, 0);
  }
  return owed == 0;
}

std::string from_latin1(std::string_view text) {
  std::string result;
  for (const char letter : text) append_utf8(result, static_cast<unsigned char>(letter));
  return result;
}

}  // namespace

LineReader::LineReader(const std::filesystem::path& path) : name_(printable(path.string())) {
  std::error_code ignored;
  if (std::filesystem::is_directory(path, ignored))
    throw InputError(name_ + ": this is a folder, not a file");
  file_.open(path, std::ios::binary);
  if (!file_) {
    throw InputError(fmt::format("{}: cannot read it: {}", name_, std::generic_category().message(errno)));
  }
}

void LineReader::fail(std::int64_t line, const std::string& message) const {
  throw InputError(fmt::format("{}:{}: {}", name_, line, message));
}

bool LineReader::next(std::string& line) {
  line.clear();
  bool ended = false;
  while (!ended && (at_ < buffer_.size() || refill())) {
    if (std::exchange(after_carriage_return_, false) && buffer_[at_] == '\n') {
      ++at_;
      continue;
    }
    const std::string_view rest = std::string_view(buffer_).substr(at_);
    const auto* stop = std::ranges::find_if(rest, [](char c) { return c == '\n' || c == '\r' || c == '\0'; });
    line.append(rest.begin(), stop);
    at_ += stop - rest.begin();
    if (line.size() > limits::line_bytes) {
      fail(line_number_ + 1,
           fmt::format("the line is longer than the limit of {} bytes", limits::line_bytes));
    }
    if (stop == rest.end()) continue;
    if (*stop == '\0') fail(line_number_ + 1, "this is not a text file: it holds a zero byte");
    after_carriage_return_ = *stop == '\r';
    ended = true;
    ++at_;
  }
  if (!ended && line.empty()) return false;
  ++line_number_;
  // A mark can stand further down too, where files were joined.
  while (line.starts_with(byte_order_mark)) line.erase(0, byte_order_mark.size());
  if (line == "\x1A") line.clear();  // the end mark of DOS
  if (!is_utf8(line)) line = from_latin1(line);
  return true;
}

std::string LineReader::rest(std::size_t most_bytes) {
  std::string text;
  for (std::string line; next(line);) {
    text += line + '\n';
    if (text.size() > most_bytes)
      fail(line_number_, fmt::format("the file is larger than the limit of {} bytes", most_bytes));
  }
  return text;
}

bool LineReader::refill() {
  do {
    buffer_.resize(buffer_bytes);
    file_.read(buffer_.data(), buffer_bytes);
    if (file_.bad()) fail(line_number_ + 1, "cannot read on: " + std::generic_category().message(errno));
    buffer_.resize(file_.gcount());
    at_ = 0;
    if (std::exchange(at_start_, false)) detect_encoding();
    if (encoding_ != Encoding::bytes) decode_utf16();
  } while (buffer_.empty() && file_.good());
  return !buffer_.empty();
}

void LineReader::detect_encoding() {
  if (buffer_.starts_with("\xFF\xFE")) encoding_ = Encoding::utf16_little;
  if (buffer_.starts_with("\xFE\xFF")) encoding_ = Encoding::utf16_big;
}

void LineReader::decode_utf16() {
  const std::size_t high_byte = encoding_ == Encoding::utf16_little ? 1 : 0;
  const auto byte = [&](std::size_t k) -> char32_t { return static_cast<unsigned char>(buffer_[k]); };
  std::string decoded;
  for (std::size_t k = 0; k + 1 < buffer_.size(); k += 2) {
    const char32_t unit = byte(k + high_byte) << 8U | byte(k + 1 - high_byte);
    if (unit >= 0xD800 && unit < 0xDC00) {
      high_surrogate_ = unit & 0x3FFU;
    } else if (unit >= 0xDC00 && unit < 0xE000) {
      append_utf8(decoded, 0x10000 + (high_surrogate_ << 10U | (unit & 0x3FFU)));
    } else {
      append_utf8(decoded, unit);
    }
  }
  buffer_ = std::move(decoded);
}

}  // namespace covey
