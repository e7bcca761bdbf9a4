#pragma once

// The example decks and the reference results, which are installed beside the program.

#include <filesystem>
#include <vector>

namespace covey::app {

/// The installed copy of inputs/.
std::filesystem::path installed_inputs();

/// The files of a folder that have this extension, by name. Throws std::runtime_error if there are none.
std::vector<std::filesystem::path> installed_files(const std::filesystem::path& folder,
                                                   std::string_view extension);

/// Collective. The installed deck that a bare name such as "pendulum" stands for, unless a file has that
/// name. Any other argument is a path.
std::filesystem::path find_deck(const std::filesystem::path& argument);

}  // namespace covey::app
