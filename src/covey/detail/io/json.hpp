#pragma once

#include <nlohmann/json.hpp>

namespace covey {

using Json = nlohmann::ordered_json;

/// Indented, for a file. A path that is not UTF-8 does not make it fail.
std::string json_text(const Json& json);

/// Throws Json::exception, or InputError on nesting that could exhaust the stack.
Json parse_json(const std::string& text);
/// The error's message without the library's code.
std::string cause_of(const Json::exception& error);

}  // namespace covey
