#include "covey/detail/io/line_reader.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cerrno>
#include <system_error>
#include <utility>

#include "covey/detail/base/error.hpp"
#include "covey/detail/base/interruption.hpp"
#include "covey/detail/base/limits.hpp"
#include "covey/detail/base/text.hpp"
#include "covey/detail/io/text_decoder.hpp"

namespace covey {
namespace {

constexpr std::size_t buffer_bytes = std::size_t{1} << 16;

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
    if (*stop == '\0')
      fail(line_number_ + 1,
           "this is not a text file: it holds a zero byte. If it is UTF-16, save it as UTF-8");
    after_carriage_return_ = *stop == '\r';
    ended = true;
    ++at_;
  }
  if (!ended && line.empty()) return false;
  ++line_number_;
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
  allow_interruption();
  buffer_.clear();
  at_ = 0;
  while (buffer_.empty() && file_.good()) {
    std::string block(buffer_bytes, '\0');
    block.resize(file_.read(block.data(), buffer_bytes).gcount());
    if (file_.bad()) fail(line_number_ + 1, "cannot read on: " + std::generic_category().message(errno));
    if (!decoder_) decoder_ = std::make_shared<TextDecoder>(block);
    buffer_ = decoder_->decode(block, file_.eof());
  }
  return !buffer_.empty();
}

}  // namespace covey
