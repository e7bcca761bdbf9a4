#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace covey {

using Names = std::vector<std::string>;

/// A user's text made safe for a terminal: control characters are escaped, and what could not be decoded
/// says so.
std::string printable(std::string_view text);

/// A user's text for a message: printable, in quotes, and cut short if it is long.
std::string in_quotes(std::string_view text);

/// The shortest text that reads back to the same number.
std::string number_text(double value);

/// Writes a count with commas between the thousands.
std::string count_text(std::int64_t count);

/// Whether a byte of UTF-8 is any but the first of its character.
constexpr bool continues_a_character(char byte) {
  return (static_cast<unsigned char>(byte) & 0xC0U) == 0x80U;
}

std::string lower_case(std::string_view text);
std::string_view trimmed(std::string_view text);
std::string joined(const Names& names);
bool contains(const Names& names, std::string_view name);

/// The entry of `known`, which must not be empty, that takes the fewest edits to reach.
std::string nearest_name(std::string_view name, const Names& known);

/// That entry if it is near enough to be what was meant, or one of which `name` is the start; otherwise
/// empty.
std::string near_name(std::string_view name, const Names& known);

/// "unknown KIND 'name'; did you mean 'near'? (known: ...)"
std::string unknown_name(std::string_view kind, std::string_view name, const Names& known);

}  // namespace covey
