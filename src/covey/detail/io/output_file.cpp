#include "covey/detail/io/output_file.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <array>
#include <atomic>

#include "covey/detail/base/error.hpp"

namespace covey {
namespace {

// Plain atomics, because signal handlers use them. No run has more files open.
std::array<std::atomic<const char*>, 8> leftovers{};

void replace_leftover(const char* from, const char* to) {
  for (auto& leftover : leftovers) {
    const char* expected = from;
    if (leftover.compare_exchange_strong(expected, to)) return;
  }
}

bool same_file(const std::filesystem::path& a, const std::filesystem::path& b) {
  std::error_code error;
  if (std::filesystem::exists(a, error)) {
    return std::filesystem::is_regular_file(a, error) && std::filesystem::equivalent(a, b, error);
  }
  const auto resolved = [&](const auto& path) {
    return std::filesystem::weakly_canonical(std::filesystem::absolute(path, error), error);
  };
  return resolved(a) == resolved(b) && !error;
}

}  // namespace

OutputFile::OutputFile(const std::filesystem::path& target, const std::filesystem::path& staging)
    : AtomicFile(target, staging), leftover_(temporary()) {
  replace_leftover(nullptr, leftover_.c_str());
}

OutputFile::~OutputFile() { replace_leftover(leftover_.c_str(), nullptr); }

void remove_unfinished_files() noexcept {
  for (const auto& leftover : leftovers) {
    if (const char* path = leftover.load()) ::unlink(path);
  }
}

void check_writable(const std::filesystem::path& target) {
  std::error_code error;
  if (std::filesystem::is_other(target, error) && ::access(target.c_str(), W_OK) == 0) return;
  const OutputFile trial(target);
}

void Targets::check(std::string_view option, const std::filesystem::path& target) {
  if (target.empty()) return;
  ranks_.on_root([&] {
    for (const std::filesystem::path& used : used_) {
      if (!used.empty() && same_file(target, used)) {
        throw InputError(fmt::format("{} {}: this run already reads or writes that file", option,
                                     printable(target.string())));
      }
    }
    check_writable(target);
  });
  used_.push_back(target);
}

}  // namespace covey
