#include "covey/detail/deck/section.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <unordered_set>

#include "covey/detail/base/error.hpp"

namespace covey {
namespace {

/// A value much as the user wrote it, on one short line.
std::string shown(const toml::node& node, int depth = 0) {  // NOLINT(misc-no-recursion): ends at depth 3
  constexpr std::size_t most_items = 6;
  if (const auto* text = node.as_string()) return in_quotes(text->get());
  if (const auto* whole = node.as_integer()) return std::to_string(whole->get());
  if (const auto* real = node.as_floating_point()) return number_text(real->get());
  if (const auto* boolean = node.as_boolean()) return boolean->get() ? "true" : "false";
  if (node.is_value()) return "a date or time";
  if (depth == 3) return "...";
  Names items;
  if (const auto* array = node.as_array()) {
    for (const toml::node& item : *array) items.push_back(shown(item, depth + 1));
  } else {
    for (const auto& [key, item] : *node.as_table()) {
      items.push_back(printable(key.str().substr(0, 60)) + " = " + shown(item, depth + 1));
    }
  }
  if (items.size() > most_items) {
    items.resize(most_items);
    items.emplace_back("...");
  }
  return node.is_array() ? '[' + joined(items) + ']' : "{ " + joined(items) + " }";
}

}  // namespace

std::optional<double> as_number(const toml::node& node) {
  if (const auto* whole = node.as_integer()) return static_cast<double>(whole->get());
  return node.value_exact<double>();
}

std::optional<std::int64_t> as_integer(const toml::node& node) {
  if (const auto* real = node.as_floating_point()) {
    const double value = real->get();
    if (value == std::floor(value) && std::abs(value) < 0x1p63) return static_cast<std::int64_t>(value);
  }
  return node.value_exact<std::int64_t>();
}

Section::Section(const toml::table& table, std::string deck_name)
    : table_(&table), deck_name_(std::move(deck_name)) {}

Section Section::section(std::string_view key) const {
  static const toml::table empty;
  const toml::node* node = find(key);
  if (node != nullptr && !node->is_table())
    fail(key, fmt::format("it must be a table, as in [{}]", path_of(key)));
  Section inner(node != nullptr ? *node->as_table() : empty, deck_name_);
  inner.path_ = path_of(key);
  return inner;
}

std::vector<Section> Section::sections(std::string_view key) const {
  std::vector<Section> each;
  if (!has(key)) return each;
  const std::string rule = fmt::format("it must be a list of tables, as in [[{}]]", path_of(key));
  if (!find(key)->is_array()) fail(key, rule);
  for (const toml::node& item : *find(key)->as_array()) {
    if (!item.is_table()) fail(key, rule);
    each.emplace_back(*item.as_table(), deck_name_).path_ = path_of(key);
  }
  return each;
}

void Section::refuse_keys_but(const Names& known, std::string_view kind) const {
  const std::unordered_set<std::string_view> allowed(known.begin(), known.end());
  for (const auto& [key, node] : *table_) {
    if (!allowed.contains(key.str())) fail(key.str(), unknown_name(kind, key.str(), known));
  }
}

Names Section::keys() const {
  Names names;
  for (const auto& [key, node] : *table_) names.emplace_back(key.str());
  return names;
}

std::optional<double> Section::number(std::string_view key) const {
  if (!has(key)) return std::nullopt;
  const std::optional<double> value = as_number(*find(key));
  if (!value) fail(key, "it must be a number, without quotes or commas");
  return value;
}

std::optional<std::vector<double>> Section::numbers(std::string_view key, std::size_t most) const {
  if (!has(key)) return std::nullopt;
  const std::string rule = fmt::format("it must be a list of at most {} numbers", most);
  const toml::array* items = find(key)->as_array();
  if (items == nullptr) fail(key, rule);
  if (items->size() > most) fail(key, fmt::format("{}, and has {}", rule, items->size()));
  std::vector<double> list;
  for (const toml::node& item : *items) {
    const std::optional<double> value = as_number(item);
    if (!value) fail(key, rule);
    list.push_back(*value);
  }
  return list;
}

std::optional<std::int64_t> Section::integer(std::string_view key, std::int64_t least,
                                             std::int64_t most) const {
  if (!has(key)) return std::nullopt;
  const std::optional<std::int64_t> value = as_integer(*find(key));
  if (find(key)->is_string()) fail(key, "it must be a number, without quotes or commas");
  if (!value || *value < least || *value > most) {
    fail(key, fmt::format("it must be a whole number from {} to the limit of {}", least, most));
  }
  return value;
}

std::optional<std::string> Section::text(std::string_view key) const {
  if (!has(key)) return std::nullopt;
  if (!find(key)->is_string()) fail(key, "it must be text in quotes");
  return find(key)->value<std::string>();
}

std::optional<Names> Section::texts(std::string_view key) const {
  if (!has(key)) return std::nullopt;
  constexpr const char* rule = R"(it must be a list of names in quotes, as in ["a", "b"])";
  if (!find(key)->is_array()) fail(key, rule);
  Names list;
  for (const toml::node& item : *find(key)->as_array()) {
    if (!item.is_string()) fail(key, rule);
    list.push_back(item.as_string()->get());
  }
  return list;
}

std::optional<bool> Section::boolean(std::string_view key) const {
  if (has(key) && !find(key)->is_boolean()) fail(key, "it must be true or false, without quotes");
  return has(key) ? find(key)->value_exact<bool>() : std::nullopt;
}

std::optional<std::size_t> Section::choice(std::string_view key, const Names& names) const {
  if (!has(key)) return std::nullopt;
  const std::optional<std::string> name = find(key)->value_exact<std::string>();
  if (!name) fail(key, "it must be one of " + joined(names));
  if (!contains(names, *name)) fail(key, unknown_name(key == "name" ? path_ : key, *name, names));
  return std::ranges::find(names, *name) - names.begin();
}

void Section::fail(std::string_view key, const std::string& cause) const {
  if (!has(key)) throw InputError(placed(deck_name_, fmt::format("{}: {}", path_of(key), cause)));
  const toml::node& node = *find(key);
  throw InputError(placed(origin_of(node.source(), deck_name_),
                          fmt::format("{} = {}: {}", path_of(key), shown(node), cause)));
}

void Section::fail_missing(std::string_view key, const std::string& advice) const {
  const std::string origin = is_override(*table_) ? deck_name_ : origin_of(table_->source(), deck_name_);
  throw InputError(placed(origin, fmt::format("{} is missing: {}", path_of(key), advice)));
}

std::string Section::path_of(std::string_view key) const {
  return (path_.empty() ? "" : path_ + '.') + printable(key.substr(0, 60));
}

}  // namespace covey
