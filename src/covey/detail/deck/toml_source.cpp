#include "covey/detail/deck/toml_source.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "covey/detail/base/error.hpp"
#include "covey/detail/io/line_reader.hpp"

namespace covey {
namespace {

/// Starts the source path of an override. A file's name is `printable`, and so cannot.
constexpr char override_mark = '\x01';

/// The position after the comment or string that opens at `at`, or `at` if none does.
std::size_t after_comment_or_string(std::string_view text, std::size_t at) {
  const char opener = text[at];
  if (opener == '#') return std::min(text.find('\n', at), text.size());
  if (opener != '"' && opener != '\'') return at;
  const std::string triple(3, opener);
  const std::string_view closer =
      std::string_view(triple).substr(0, text.substr(at).starts_with(triple) ? 3 : 1);
  for (at += closer.size(); at < text.size() && !text.substr(at).starts_with(closer); ++at) {
    if (opener == '"' && text[at] == '\\') ++at;
  }
  at += closer.size();
  while (closer.size() == 3 && at < text.size() && text[at] == opener) ++at;
  return at;
}

/// The line on which brackets or a dotted key go too deep, or 0. toml++ would overflow the stack there.
std::int64_t line_nested_too_deep(std::string_view text) {
  int brackets = 0;
  int dots = 0;
  for (std::size_t at = 0; at < text.size();) {
    if (const std::size_t after = after_comment_or_string(text, at); after != at) {
      at = after;
      continue;
    }
    const char letter = text[at++];
    if (letter == '[' || letter == '{') ++brackets;
    if (letter == ']' || letter == '}') brackets = std::max(brackets - 1, 0);
    if (letter == '.') ++dots;
    if (letter == '\n' || letter == ',' || letter == '=') dots = 0;
    if (std::max(brackets, dots) > deepest_nesting) return std::ranges::count(text.substr(0, at), '\n') + 1;
  }
  return 0;
}

std::string_view line_of(std::string_view text, std::size_t number) {
  for (; number > 1 && text.find('\n') != std::string_view::npos; --number)
    text.remove_prefix(text.find('\n') + 1);
  return trimmed(text.substr(0, text.find('\n')));
}

std::size_t offset_of(std::string_view text, const toml::source_position& position) {
  std::size_t at = 0;
  for (std::size_t line = 1; line < position.line; ++line) at = text.find('\n', at) + 1;
  for (std::size_t column = 1; column < position.column && at < text.size(); ++column) {
    for (++at; at < text.size() && continues_a_character(text[at]);) ++at;
  }
  return at;
}

struct TextPiece {
  std::size_t written, meant;  ///< in bytes
};

/// The escape that opens `text`.
TextPiece escape_at(std::string_view text) {
  if (const std::size_t end = text.find_first_not_of(" \t\n", 1); end > 1)
    return {std::min(end, text.size()), 0};
  if (text[1] != 'u' && text[1] != 'U') return {2, 1};
  const std::size_t digits = text[1] == 'u' ? 4 : 8;
  const unsigned long code = std::stoul(std::string(text.substr(2, digits)), nullptr, 16);
  return {2 + digits, 1U + (code >= 0x80 ? 1 : 0) + (code >= 0x800 ? 1 : 0) + (code >= 0x10000 ? 1 : 0)};
}

std::string as_toml_string(std::string_view text) {
  std::string result = "\"";
  for (const char letter : printable(text)) {
    if (letter == '"' || letter == '\\') result += '\\';
    result += letter;
  }
  return result + '"';
}

Names parts_of_key(const Override& setting) {
  Names parts(1);
  for (const char letter : setting.key) {
    if (letter == '.') {
      parts.emplace_back();
    } else if (letter != ' ' && letter != '"') {  // values."th[3]" is values.th[3]
      parts.back() += letter;
    }
  }
  if ((parts.size() < 2 && !contains({"correlation", "event", "records", "steady_start"}, parts[0])) ||
      parts.size() > 3 || contains(parts, "")) {
    throw InputError(placed(
        printable(setting.origin),
        in_quotes(setting.key) + " is no deck key; give its section and name, as in ensemble.samples"));
  }
  return parts;
}

/// A table of the one setting. What is no TOML value is a string, so that names and paths need no quotes.
toml::table parse_override(const Override& setting, const Names& parts) {
  std::string key;
  for (const std::string& part : parts) key += (key.empty() ? "" : ".") + as_toml_string(part);
  const std::string source = override_mark + printable(setting.origin);
  const std::string_view value = trimmed(setting.value);
  const bool meant_as_toml = value.find_first_of("[{\"'") == 0;
  std::string cause = "it is nested too deep or has several lines";
  for (const std::string& form : {std::string(value), as_toml_string(value)}) {
    const bool safe = line_nested_too_deep(form) == 0 && form.find('\n') == std::string::npos;
    try {
      if (safe) return toml::parse(fmt::format("{} = {}", key, form), source);
    } catch (const toml::parse_error& error) {
      cause = printable(error.description());
    }
    if (meant_as_toml) break;
  }
  throw InputError(fmt::format("{}{}: {} is no TOML value: {}", setting.origin.empty() ? "" : "--set ",
                               printable(setting.key), in_quotes(value), cause));
}

void refuse_part_of_list(const Override& setting, const Names& parts) {
  const auto refuse = [&](const char* cause) { throw InputError(placed(printable(setting.origin), cause)); };
  if (parts[0] == "stop") refuse("a [[stop]] can only be set in the deck");
  if (parts.size() == 1) return;
  if (parts[0] == "correlation")
    refuse(R"(correlations are set all at once, as in correlation=[{between=["a","b"],rho=0.5}])");
  if (parts[0] == "event")
    refuse(R"(events are set all at once, as in event=[{name="dose",at=[0,12],do="x = x + 1"}])");
}

void insert_override(toml::table& deck, const Names& parts, toml::table parsed) {
  // Nodes are moved, because a copy forgets its origin.
  auto [section_key, given] = *parsed.begin();
  toml::table* section = deck[parts[0]].as_table();
  if (section == nullptr || parts.size() == 1) {
    deck.erase(parts[0]);
    deck.insert(section_key, std::move(given));
    return;
  }
  // There is no other way to remove a key from the command line, and these two exclude each other.
  if (parts[0] == "values" && (parts[1] == "steps" || parts[1] == "t_end")) {
    const char* other = parts[1] == "steps" ? "t_end" : "steps";
    if (const toml::node* node = section->get(other); node != nullptr && !is_override(*node))
      section->erase(other);
  }
  auto [key, value] = *given.as_table()->begin();
  // A truncation is added to the distribution that is there, and a key to its table.
  if (toml::table* shape = (*section)[parts[1]].as_table();
      shape != nullptr && parts.size() == 3 &&
      (parts[2] == "within" || contains({"tables", "records", "steady_start"}, parts[0]) ||
       parts[1] == "atol")) {
    auto [inner_key, range] = *value.as_table()->begin();
    shape->insert_or_assign(inner_key, std::move(range));
    return;
  }
  section->erase(parts[1]);
  section->insert(key, std::move(value));
}

}  // namespace

std::string read_deck_text(const std::filesystem::path& path) {
  return LineReader(path).rest(most_deck_bytes);
}

toml::table parse_toml(const std::string& text, const std::string& name) {
  if (const std::int64_t line = line_nested_too_deep(text); line != 0) {
    throw InputError(
        fmt::format("{}:{}: nested deeper than the limit of {} levels", name, line, deepest_nesting));
  }
  try {
    return toml::parse(text, name);
  } catch (const toml::parse_error& error) {
    const std::size_t line = error.source().begin.line;
    throw InputError(fmt::format("{}:{}: {} is not valid TOML: {}", name, line,
                                 in_quotes(line_of(text, line)), printable(error.description())));
  }
}

std::string apply_override(toml::table& deck, const Override& setting) {
  const Names parts = parts_of_key(setting);
  refuse_part_of_list(setting, parts);
  insert_override(deck, parts, parse_override(setting, parts));
  return parts.size() > 1 ? parts[0] + '.' + parts[1] : parts[0];
}

std::string origin_of(const toml::source_region& source, const std::string& fallback) {
  if (!source.path) return fallback;
  if (source.path->starts_with(override_mark)) return source.path->substr(1);
  return fmt::format("{}:{}", *source.path, source.begin.line);
}

std::string placed(const std::string& origin, const std::string& message) {
  return origin.empty() ? message : origin + ": " + message;
}

std::size_t offset_in_deck(std::string_view deck, const toml::source_position& start,
                           std::size_t offset_in_value) {
  std::size_t at = offset_of(deck, start);
  const char quote = deck.at(at);
  const bool has_lines = deck.substr(at).starts_with(std::string(3, quote));
  at += has_lines ? 3 : 1;
  if (has_lines && deck.at(at) == '\n') ++at;
  for (std::size_t offset = 0; at < deck.size();) {
    const TextPiece piece = quote == '"' && deck[at] == '\\' ? escape_at(deck.substr(at)) : TextPiece{1, 1};
    offset += piece.meant;
    if (offset > offset_in_value) break;
    at += piece.written;
  }
  return at;
}

bool is_override(const toml::node& node) {
  return node.source().path && node.source().path->starts_with(override_mark);
}

}  // namespace covey
