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
  if (argument.empty() || argument.has_parent_path()) return argument;
  std::error_code absent;
  // A folder of that name may well hold the results of an earlier run.
  const bool exists = std::filesystem::exists(argument, absent);
  if (world().any(exists && !std::filesystem::is_directory(argument, absent))) return argument;
  const std::string name = argument.stem().string();
  std::filesystem::path installed = installed_inputs() / (name + ".toml");
  const bool is_installed = !world().any(!std::filesystem::exists(installed, absent));
  if (is_installed && !argument.has_extension()) return installed;
  if (world().any(exists)) return argument;
  const std::string no_file = printable(argument.string()) + ": there is no such file";
  if (is_installed) throw InputError(no_file + "; an installed deck goes by its name alone, as in " + name);
  if (argument.has_extension()) return argument;
  if (argument == "flame")
    throw InputError("the flame is no deck: run it by covey flame, or under Slurm by flame.sbatch");
  throw InputError(no_file + ", and covey decks lists no deck of that name");
}

}  // namespace covey::app
