#pragma once

#include <filesystem>
#include <future>
#include <string>

namespace covey {

/// Makes one run the owner of a folder, across nodes. It uses no locks, which on NFS and Lustre may be local
/// to a node, and compares no clocks.
///
/// The folder `.covey-owner` holds one folder of the owner's, with a file that the owner keeps changing. A
/// claim is a rename onto `.covey-owner`, which the server grants only while that is absent or empty. A run
/// that sees no change for ten seconds removes the owner's folder. Every write goes through that folder, so
/// an owner that was only suspended can change nothing when it wakes.
class Claim {
 public:
  static constexpr const char* folder_name = ".covey-owner";

  /// Throws InputError, whose message says what is wrong but not where.
  explicit Claim(const std::filesystem::path& folder);
  ~Claim();
  Claim(const Claim&) = delete;
  Claim& operator=(const Claim&) = delete;

  /// From the claimed folder to the owner's own.
  std::filesystem::path staging() const { return std::filesystem::path(folder_name) / token_; }

 private:
  bool try_to_take() const;

  std::filesystem::path folder_;
  std::string token_;
  std::promise<void> released_;
  std::future<void> pulse_;
};

}  // namespace covey
