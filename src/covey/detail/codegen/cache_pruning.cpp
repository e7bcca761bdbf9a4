#include "covey/detail/codegen/cache_pruning.hpp"

#include <algorithm>
#include <charconv>
#include <cstring>
#include <map>
#include <vector>

#include "covey/detail/base/error.hpp"
#include "covey/detail/base/text.hpp"

namespace covey::codegen {
namespace {

namespace fs = std::filesystem;

/// The files that share a key.
struct CacheEntry {
  std::vector<fs::path> files;
  std::uintmax_t bytes = 0;
  fs::file_time_type used = fs::file_time_type::min();
};

bool is_cache_file(const fs::path& path) {
  constexpr std::size_t key_length = 32;
  constexpr std::string_view endings[]{".so", ".lock", ".log", ".c", ".cpp"};
  const std::string key = path.stem().string();
  return key.size() == key_length && key.find_first_not_of("0123456789abcdef") == std::string::npos &&
         std::ranges::count(endings, path.extension().string()) > 0;
}

}  // namespace

std::uintmax_t cache_size_limit() {
  constexpr std::uintmax_t megabyte = 1'000'000;
  std::uint32_t megabytes = 500;
  const char* given = std::getenv("COVEY_CACHE_MEGABYTES");
  if (given != nullptr && *given != '\0') {
    const auto [end, error] = std::from_chars(given, given + std::strlen(given), megabytes);
    if (error != std::errc() || *end != '\0')
      throw InputError("COVEY_CACHE_MEGABYTES is a whole number, not " + printable(given));
  }
  return megabytes * megabyte;
}

void prune_cache(const fs::path& cache, std::string_view spared_key) {
  std::map<std::string, CacheEntry> by_key;
  std::uintmax_t total = 0;
  std::error_code error;
  for (const fs::directory_entry& file : fs::directory_iterator(cache, error)) {
    if (!is_cache_file(file.path())) continue;
    const std::uintmax_t bytes = file.file_size(error);
    if (error) continue;
    total += bytes;
    if (file.path().stem() == spared_key) continue;
    CacheEntry& entry = by_key[file.path().stem().string()];
    entry.files.push_back(file.path());
    entry.bytes += bytes;
    entry.used = std::max(entry.used, file.last_write_time(error));
  }
  std::vector<CacheEntry> entries;
  entries.reserve(by_key.size());
  for (auto& [key, entry] : by_key) entries.push_back(std::move(entry));
  std::ranges::sort(entries, {}, &CacheEntry::used);
  const std::uintmax_t limit = cache_size_limit();
  for (const CacheEntry& entry : entries) {
    if (total <= limit) return;
    for (const fs::path& file : entry.files) fs::remove(file, error);
    total -= entry.bytes;
  }
}

}  // namespace covey::codegen
