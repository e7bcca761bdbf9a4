#pragma once

// What the commands' options share. CLI11 is slow to compile, so main.cpp is the only file that includes
// this.

#include <fmt/format.h>

#include <CLI/CLI.hpp>
#include <algorithm>
#include <charconv>
#include <cmath>

#include "covey/detail/base/error.hpp"
#include "covey/detail/base/text.hpp"
#include "covey/detail/loops/options.hpp"

namespace covey::app {

inline const CLI::Validator not_empty(
    [](const std::string& text) { return text.empty() ? "the value is empty" : ""; }, "");

inline void add_option(CLI::App& command, const std::string& name, std::string& value,
                       const std::string& kind, const std::string& help) {
  command.add_option(name, value, help)->type_name(kind)->check(not_empty)->take_last();
}

inline void refuse_extras(const CLI::App& command) {
  Names extras = command.remaining();
  std::erase(extras, "--");
  if (extras.empty()) return;
  const auto option =
      std::ranges::find_if(extras, [](const std::string& word) { return word.starts_with('-'); });
  Names known;
  if (option != extras.end()) {
    for (const CLI::Option* candidate : command.get_options()) {
      for (const std::string& name : candidate->get_lnames()) known.push_back("--" + name);
    }
    throw InputError(unknown_name("option", option->substr(0, option->find('=')), known));
  }
  const std::string& word = extras.front();
  for (const CLI::App* candidate : command.get_subcommands({})) {
    if (!candidate->get_group().empty()) known.push_back(candidate->get_name());
  }
  if (known.empty()) throw InputError(fmt::format("unexpected argument {}", in_quotes(word)));
  if (word.ends_with(".toml"))
    throw InputError(fmt::format("to run a deck, type: covey run {}", printable(word)));
  throw InputError(unknown_name("command", word, known));
}

/// 1e6 is accepted too.
inline int parse_count(std::string_view option, const std::string& text, int most) {
  double count = 0;
  const auto [stop, error] = std::from_chars(text.data(), text.data() + text.size(), count);
  if (error != std::errc{} || stop != text.data() + text.size() || !(count >= 1 && count <= most) ||
      count != std::floor(count)) {
    throw InputError(
        fmt::format("{} {}: it must be a whole number from 1 to {}", option, in_quotes(text), most));
  }
  return static_cast<int>(count);
}

inline double parse_seconds(std::string_view option, const std::string& text) {
  double seconds = 0;
  const auto [stop, error] = std::from_chars(text.data(), text.data() + text.size(), seconds);
  if (error != std::errc{} || stop != text.data() + text.size() || !(seconds > 0)) {
    throw InputError(fmt::format("{} {}: it must be a number of seconds above 0", option, in_quotes(text)));
  }
  return seconds;
}

/// The entries of a comma list, as their positions in `names`.
template <class Enum, std::size_t N>
std::vector<Enum> parse_list(std::string_view kind, const std::string& list,
                             const std::array<std::string_view, N>& names) {
  std::vector<Enum> chosen;
  for (const std::string& entry : CLI::detail::split(list, ',')) {
    const auto* found = std::ranges::find(names, trimmed(entry));
    if (found == names.end()) throw InputError(unknown_name(kind, entry, Names(names.begin(), names.end())));
    chosen.push_back(static_cast<Enum>(found - names.begin()));
  }
  return chosen;
}

/// Refuses one that this build's back end cannot run.
inline std::vector<Variant> parse_variants(const std::string& list) {
  std::vector<Variant> variants = parse_list<Variant>("variant", list, all_variant_names);
  for (const Variant variant : variants) {
    if (const std::string objection = objection_to(variant); !objection.empty())
      throw InputError("--variant: " + objection);
  }
  return variants;
}

}  // namespace covey::app
