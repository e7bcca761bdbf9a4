#include "problems/installed_files.hpp"

#include <algorithm>

#include "build_info.hpp"
#include "cluster/job.hpp"
#include "covey/detail/base/error.hpp"
#include "covey/detail/base/text.hpp"

namespace covey::app {

std::filesystem::path installed_inputs() {
  const std::filesystem::path program = std::filesystem::read_symlink("/proc/self/exe");
  return (program.parent_path() / build_info::inputs_from_program).lexically_normal();
}

std::vector<std::filesystem::path> installed_files(const std::filesystem::path& folder,
                                                   std::string_view extension) {
  std::vector<std::filesystem::path> files;
  std::error_code absent;
  for (const auto& entry : std::filesystem::directory_iterator(folder, absent)) {
    if (entry.path().extension() == extension) files.push_back(entry.path());
  }
  if (files.empty())
    throw std::runtime_error("this installation lacks its files in " + printable(folder.string()));
  std::ranges::sort(files);
  return files;
}

std::filesystem::path find_deck(const std::filesystem::path& argument) {
  if (argument.empty() || argument.has_parent_path() || argument.has_extension()) return argument;
  std::filesystem::path installed = installed_inputs() / (argument.string() + ".toml");
  std::error_code absent;
  // A folder of that name may well hold the results of an earlier run.
  const bool is_own_file =
      std::filesystem::exists(argument, absent) && !std::filesystem::is_directory(argument, absent);
  if (world().any(is_own_file) || argument == "flame") return argument;
  if (!world().any(!std::filesystem::exists(installed, absent))) return installed;
  if (world().any(std::filesystem::exists(argument, absent))) return argument;
  throw InputError(printable(argument.string()) +
                   ": there is no such file, and covey decks lists no deck of that name");
}

}  // namespace covey::app
