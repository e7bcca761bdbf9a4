#include "covey/detail/io/spool.hpp"

#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <system_error>

#include "covey/detail/base/text.hpp"

namespace covey {
namespace {

constexpr std::streamsize number_bytes = sizeof(double);

}  // namespace

void Spool::check() const {
  if (file_.is_open() && file_.good()) return;
  throw std::system_error(
      errno, std::generic_category(),
      "cannot keep the samples in " + printable(folder_) + " (TMPDIR names another folder)");
}

void Spool::spill() {
  if (!file_.is_open()) {
    const char* chosen = std::getenv("TMPDIR");
    folder_ = chosen != nullptr && *chosen != '\0' ? chosen : "/tmp";
    std::string path = folder_ + "/covey-samples-XXXXXX";
    if (const int descriptor = ::mkstemp(path.data()); descriptor >= 0) {
      file_.open(path, std::ios::in | std::ios::out | std::ios::binary);
      ::unlink(path.c_str());
      ::close(descriptor);
    }
    check();
  }
  file_.seekp(in_file_ * number_bytes);
  file_.write(reinterpret_cast<const char*>(tail_.data()), std::ssize(tail_) * number_bytes).flush();
  check();
  in_file_ += std::ssize(tail_);
  tail_.clear();
}

std::vector<double> Spool::read(std::int64_t first, std::int64_t count) {
  std::vector<double> numbers(count);
  const std::int64_t from_file = std::clamp<std::int64_t>(in_file_ - first, 0, count);
  if (from_file > 0) {
    file_.seekg(first * number_bytes).read(reinterpret_cast<char*>(numbers.data()), from_file * number_bytes);
    check();
  }
  for (std::int64_t k = from_file; k < count; ++k) numbers[k] = tail_.at(first + k - in_file_);
  return numbers;
}

}  // namespace covey
