#pragma once

#include <filesystem>
#include <string>
#include <string_view>

namespace covey {

/// A file that is written beside its target and renamed when complete. Unless it is committed, the target
/// stays as it was. A pipe or a device is written directly.
class AtomicFile {
 public:
  /// Throws InputError if the target cannot be written, so make it before the work.
  /// A `staging` folder, on the same file system, holds the file until then in place of the target's own.
  explicit AtomicFile(const std::filesystem::path& target, const std::filesystem::path& staging = {});
  ~AtomicFile();
  AtomicFile(const AtomicFile&) = delete;
  AtomicFile& operator=(const AtomicFile&) = delete;

  /// These three throw std::system_error, as on a full disk.
  void write(std::string_view text);
  /// Puts all the data on the disk. With several files, finish each before committing any.
  void finish();
  void commit();

  /// Empty for a pipe or a device.
  const std::filesystem::path& temporary() const { return temporary_; }
  /// A process that is killed leaves such a file behind.
  static bool is_temporary(std::string_view file_name);

 private:
  [[noreturn]] void fail() const;

  std::string name_;
  std::filesystem::path target_;
  std::filesystem::path temporary_;
  int descriptor_ = -1;
};

}  // namespace covey
