#pragma once

#include <filesystem>
#include <string>

#include "covey/detail/base/error.hpp"
#include "covey/detail/cluster/ranks.hpp"
#include "covey/detail/codegen/toolchain.hpp"

namespace covey::codegen {

/// The cache's folder cannot be made or written to.
class CacheIsUnavailable : public InputError {
 public:
  using InputError::InputError;
};

struct Language {
  /// What the compiled code depends on beside its source.
  std::string identity;
  const char* entry_point;
  std::function<decltype(compile)> compile_source;
};

/// A compiled model's place in the user's cache. docs/reference/equations.md describes the cache.
class CachedModel {
 public:
  /// Makes the cache's folder if need be. Throws InputError if it cannot be made, or is not the user's own.
  CachedModel(std::string source, Language language);
  /// The source is in Kokkos C++, for a GPU.
  explicit CachedModel(std::string source);

  const std::filesystem::path& path() const { return path_; }
  /// False if it is absent or damaged.
  bool is_ready() const { return !contents().empty(); }

  /// Compiles it unless it is ready, or another process does so meanwhile.
  void prepare(const Waiting& waiting = {}) const;

  /// Collective. The root compiles, and shares the result.
  void prepare(const Ranks& ranks, const Waiting& waiting = {}) const;
  /// Collective. The root, which has it ready, sends it to ranks that do not see its cache.
  void share(const Ranks& ranks) const;

  /// The address of its entry point. It is prepared if need be, and stays loaded.
  void* load(const Waiting& waiting = {}) const;

 private:
  /// Empty unless it is ready.
  std::string contents() const;
  std::string seal_of(std::string_view library) const;
  void store(std::string_view sealed) const;

  std::string source_;
  Language language_;
  std::string key_;
  std::filesystem::path path_;
};

}  // namespace covey::codegen
