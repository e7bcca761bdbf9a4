#pragma once

#include "covey/detail/deck/deck.hpp"

namespace covey::app {

/// Collective. A deck of inputs/ that the program holds, with these keys set.
RunSpec read_builtin_deck(std::string_view name, const std::vector<Override>& overrides = {});
/// Collective. The deck of a file, with these keys set.
RunSpec read_deck(const std::filesystem::path& path, const std::vector<Override>& overrides = {});

}  // namespace covey::app
