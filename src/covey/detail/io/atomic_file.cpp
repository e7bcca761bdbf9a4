#include "covey/detail/io/atomic_file.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <random>
#include <system_error>
#include <utility>

#include "covey/detail/base/error.hpp"
#include "covey/detail/base/text.hpp"

namespace covey {
namespace {

/// A link is followed, even to a file that is not there yet, and stays a link.
std::filesystem::path behind_links(std::filesystem::path path) {
  constexpr int most_links = 40;
  std::error_code error;
  for (int link = 0; link < most_links && std::filesystem::is_symlink(path, error); ++link) {
    path = path.parent_path() / std::filesystem::read_symlink(path, error);
  }
  return path;
}

/// So that a rename outlasts a crash of the node. Not every file system can do it.
void sync_folder_of(const std::filesystem::path& file) {
  const int folder = ::open((file.parent_path() / ".").c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  if (folder < 0) return;
  ::fsync(folder);
  ::close(folder);
}

}  // namespace

AtomicFile::AtomicFile(const std::filesystem::path& target, const std::filesystem::path& staging)
    : name_(printable(target.string())) {
  const auto refuse = [&](int error) {
    throw InputError(fmt::format("{}: cannot write it: {}", name_, std::generic_category().message(error)));
  };
  struct stat existing{};
  const bool exists = ::stat(target.c_str(), &existing) == 0;
  if (!exists && (errno != ENOENT || !target.has_filename())) refuse(errno);
  if (exists && S_ISDIR(existing.st_mode)) refuse(EISDIR);
  if (exists && ::access(target.c_str(), W_OK) != 0) refuse(errno);

  if (exists && !S_ISREG(existing.st_mode)) {
    descriptor_ = ::open(target.c_str(), O_WRONLY | O_CLOEXEC);
  } else {
    target_ = behind_links(target);
    temporary_ = (staging.empty() ? target_.parent_path() : staging) /
                 fmt::format(".covey-{}-{:08x}.tmp", ::getpid(), std::random_device{}());
    descriptor_ = ::open(temporary_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
  }
  if (descriptor_ < 0) refuse(errno);
  if (exists && !temporary_.empty()) ::fchmod(descriptor_, existing.st_mode & 0777U);
}

AtomicFile::~AtomicFile() {
  if (descriptor_ >= 0) ::close(descriptor_);
  if (!temporary_.empty()) ::unlink(temporary_.c_str());
}

bool AtomicFile::is_temporary(std::string_view file_name) {
  return file_name.starts_with(".covey-") && file_name.ends_with(".tmp");
}

void AtomicFile::fail() const {
  throw std::system_error(errno, std::generic_category(), name_ + ": cannot write it");
}

void AtomicFile::write(std::string_view text) {
  while (!text.empty()) {
    const ssize_t written = ::write(descriptor_, text.data(), text.size());
    if (written < 0 && errno != EINTR) fail();
    if (written > 0) text.remove_prefix(written);
  }
}

void AtomicFile::finish() {
  if (descriptor_ < 0) return;
  if (!temporary_.empty() && ::fsync(descriptor_) != 0) fail();
  if (::close(std::exchange(descriptor_, -1)) != 0) fail();
}

void AtomicFile::commit() {
  finish();
  if (temporary_.empty()) return;
  if (::rename(temporary_.c_str(), target_.c_str()) != 0) fail();
  temporary_.clear();
  sync_folder_of(target_);
}

}  // namespace covey
