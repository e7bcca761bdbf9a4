#pragma once

#include <nlohmann/json.hpp>

#include "engine/integrate.hpp"
#include "engine/runtime.hpp"

namespace covey::app {

using Json = nlohmann::ordered_json;

/// docs/reports.md describes the fields. Add to them, and never change or remove one.
inline constexpr int report_format = 1;

/// What every report starts with: its kind and format, the build and the machine.
Json report_heading(std::string_view kind, const Machine& machine);

/// Its four fields, with null for one that had no meaning.
Json shape_json(const LaunchShape& shape);

/// The fields of one variant's run. `ceiling` is in sample-steps a second.
Json outcome_json(const Deck& deck, const Machine& machine, const Outcome& outcome, double ceiling);

/// The deck with its defaults filled in, under the keys of the TOML form.
Json deck_json(const Deck& deck);

/// The text of a report. A path that is not UTF-8 does not make it fail.
std::string json_text(const Json& report);

/// Throws Json::exception, or InputError on nesting that could exhaust the stack.
Json parse_json(const std::string& text);
/// Its message without the library's code.
std::string cause_of(const Json::exception& error);

}  // namespace covey::app
