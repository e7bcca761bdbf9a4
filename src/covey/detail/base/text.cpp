#include "covey/detail/base/text.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cctype>
#include <numeric>
#include <utility>

namespace covey {
namespace {

constexpr std::size_t longest_quotation = 60;

/// Two letters that have changed places count as one edit.
std::size_t edit_distance(std::string_view from, std::string_view to) {
  std::vector<std::size_t> row(to.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  std::vector<std::size_t> above = row;
  std::vector<std::size_t> two_above = row;
  for (std::size_t i = 0; i < from.size(); ++i) {
    two_above = std::exchange(above, row);
    row[0] = i + 1;
    for (std::size_t j = 0; j < to.size(); ++j) {
      row[j + 1] = std::min({above[j] + (from[i] == to[j] ? 0 : 1), above[j + 1] + 1, row[j] + 1});
      if (i > 0 && j > 0 && from[i] == to[j - 1] && from[i - 1] == to[j])
        row[j + 1] = std::min(row[j + 1], two_above[j - 1] + 1);
    }
  }
  return row.back();
}

}  // namespace

std::string printable(std::string_view text) {
  std::string result;
  constexpr std::string_view replacement_character = "\xEF\xBF\xBD";
  for (; !text.empty(); text.remove_prefix(1)) {
    const auto byte = static_cast<unsigned char>(text.front());
    if (byte < 0x20 || byte == 0x7F) {
      result += fmt::format("\\x{:02x}", byte);
    } else if (text.starts_with(replacement_character)) {
      result += "<not UTF-8>";
      text.remove_prefix(replacement_character.size() - 1);
    } else {
      result += text.front();
    }
  }
  return result;
}

std::string in_quotes(std::string_view text) {
  std::size_t length = std::min(text.size(), longest_quotation);
  while (length > 0 && length < text.size() && continues_a_character(text[length])) --length;
  return fmt::format("'{}{}'", printable(text.substr(0, length)), length < text.size() ? "..." : "");
}

std::string number_text(double value) { return fmt::format("{}", value); }

std::string lower_case(std::string_view text) {
  std::string result(text);
  for (char& letter : result) letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
  return result;
}

std::string_view trimmed(std::string_view text) {
  const auto is_blank = [](char letter) { return letter == ' ' || letter == '\t'; };
  while (!text.empty() && is_blank(text.front())) text.remove_prefix(1);
  while (!text.empty() && is_blank(text.back())) text.remove_suffix(1);
  return text;
}

std::string joined(const Names& names) { return fmt::format("{}", fmt::join(names, ", ")); }

bool contains(const Names& names, std::string_view name) {
  return std::find(names.begin(), names.end(), name) != names.end();
}

std::string nearest_name(std::string_view name, const Names& known) {
  const std::string typed = lower_case(name.substr(0, longest_quotation));
  return *std::min_element(known.begin(), known.end(), [&](const std::string& a, const std::string& b) {
    return edit_distance(typed, lower_case(a)) < edit_distance(typed, lower_case(b));
  });
}

std::string near_name(std::string_view name, const Names& known) {
  if (known.empty()) return "";
  const std::string typed = lower_case(name.substr(0, longest_quotation));
  std::string nearest = nearest_name(name, known);
  if (edit_distance(typed, lower_case(nearest)) <= (typed.size() + 1) / 4) return nearest;
  const auto longer = std::ranges::find_if(known, [&](const std::string& whole) {
    return typed.size() > 2 && lower_case(whole).starts_with(typed);
  });
  return longer != known.end() ? *longer : "";
}

std::string unknown_name(std::string_view kind, std::string_view name, const Names& known) {
  std::string unknown = fmt::format("unknown {} {}", kind, in_quotes(name));
  if (const std::string near = near_name(name, known); !near.empty())
    unknown += fmt::format("; did you mean '{}'?", near);
  constexpr std::size_t most_listed = 60;
  if (known.empty() || known.size() > most_listed) return unknown;
  return fmt::format("{} (known: {})", unknown, joined(known));
}

std::string count_text(std::int64_t count) {
  std::string text = std::to_string(count);
  for (std::size_t end = text.size(); end > 3; end -= 3) text.insert(end - 3, 1, ',');
  return text;
}

}  // namespace covey
