#include "covey/detail/cluster/agreement.hpp"

#include <fmt/format.h>
#include <sys/stat.h>

#include <algorithm>
#include <fstream>

#include "covey/detail/base/error.hpp"
#include "covey/detail/base/hash.hpp"

namespace covey {
namespace {

void refuse_any(const Ranks& ranks, const std::string& own_difference) {
  const std::string difference = ranks.first_text(own_difference);
  if (difference.empty()) return;
  throw InputError(difference +
                   ". The ranks of a job share one ensemble; to run each by itself, set COVEY_MPI=0");
}

/// The same on every node that shares the file, as its device's number is not. Empty if it is no plain file.
std::string fingerprint_of(const std::filesystem::path& path) {
  struct stat about{};
  if (::stat(path.c_str(), &about) != 0 || !S_ISREG(about.st_mode)) return "";
  return fmt::format("{} {} {}.{}", about.st_ino, about.st_size, about.st_ctim.tv_sec, about.st_ctim.tv_nsec);
}

std::string hash_of_file(const std::filesystem::path& path) {
  std::ifstream file(path, std::ios::binary);
  std::string block(std::size_t{1} << 20, '\0');
  std::uint64_t hash = 0;
  while (file.read(block.data(), std::ssize(block)).gcount() > 0)
    hash = content_hash(std::string_view(block).substr(0, file.gcount()), hash);
  return std::to_string(hash);
}

}  // namespace

void require_same_arguments(const Ranks& ranks, const Names& arguments) {
  const Names roots = ranks.from_root(arguments);
  const auto [own, root] = std::ranges::mismatch(arguments, roots);
  const auto shown = [](auto word, const Names& words) {
    return word == words.end() ? "nothing" : in_quotes(*word);
  };
  refuse_any(ranks,
             arguments == roots
                 ? ""
                 : fmt::format("the ranks have different arguments: rank {} has {} where rank 0 has {}",
                               ranks.rank(), shown(own, arguments), shown(root, roots)));
}

void require_same_file(const Ranks& ranks, const std::filesystem::path& path) {
  if (ranks.size() == 1) return;
  // On a shared file system this settles it, and no rank reads a large file for the purpose.
  const std::string own = fingerprint_of(path);
  const std::string roots = ranks.broadcast(own);
  const bool is_another = !own.empty() && !roots.empty() && own != roots;
  if (!ranks.any(is_another)) return;
  const std::string hash = is_another || ranks.is_root() ? hash_of_file(path) : "";
  const bool differs = ranks.broadcast(hash) != hash && is_another;
  refuse_any(ranks, differs ? fmt::format("{}: rank {} on {} has another file of this name than rank 0",
                                          printable(path.string()), ranks.rank(), printable(host_name()))
                            : "");
}

}  // namespace covey
