#pragma once

// From a deck's file and the command line's overrides to one TOML table whose nodes know their origin.

#include <toml++/toml.h>

#include "covey/detail/deck/deck.hpp"

namespace covey {

inline constexpr std::size_t most_deck_bytes = std::size_t{1} << 24;
inline constexpr int deepest_nesting = 32;

std::string read_deck_text(const std::filesystem::path& path);
toml::table parse_toml(const std::string& text, const std::string& name);
/// Returns the key as a deck has it.
std::string apply_override(toml::table& deck, const Override& setting);

/// "file:line", or the option that set the node.
std::string origin_of(const toml::source_region& source, const std::string& fallback);
/// "origin: message", or the message alone if there is no origin.
std::string placed(const std::string& origin, const std::string& message);
/// Where in the deck's text a byte of a string's value was written. The string opens at `start`.
std::size_t offset_in_deck(std::string_view deck, const toml::source_position& start,
                           std::size_t offset_in_value);
bool is_override(const toml::node& node);

}  // namespace covey
