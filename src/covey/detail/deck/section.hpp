#pragma once

#include <optional>

#include "covey/detail/deck/toml_source.hpp"

namespace covey {

/// One table of a deck. Every complaint names the origin, the key, the value and the cause.
class Section {
 public:
  /// The whole deck.
  Section(const toml::table& table, std::string deck_name);

  /// The table at `key`; empty if the deck has none.
  Section section(std::string_view key) const;

  /// The tables of [[key]].
  std::vector<Section> sections(std::string_view key) const;

  void refuse_keys_but(const Names& known, std::string_view kind = "key") const;
  Names keys() const;
  const toml::node* find(std::string_view key) const { return table_->get(key); }
  bool has(std::string_view key) const { return find(key) != nullptr; }

  std::optional<double> number(std::string_view key) const;
  std::optional<std::vector<double>> numbers(std::string_view key, std::size_t most) const;
  /// 1e6 counts as a whole number.
  std::optional<std::int64_t> integer(std::string_view key, std::int64_t least, std::int64_t most) const;
  std::optional<std::string> text(std::string_view key) const;
  std::optional<Names> texts(std::string_view key) const;
  std::optional<bool> boolean(std::string_view key) const;
  /// The position in `names` of the key's text.
  std::optional<std::size_t> choice(std::string_view key, const Names& names) const;

  template <class Enum, std::size_t N>
  Enum choice(std::string_view key, const std::array<std::string_view, N>& names, Enum fallback) const {
    const auto index = choice(key, Names(names.begin(), names.end()));
    return index ? static_cast<Enum>(*index) : fallback;
  }

  [[noreturn]] void fail(std::string_view key, const std::string& cause) const;
  [[noreturn]] void fail_missing(std::string_view key, const std::string& advice) const;

  std::string path_of(std::string_view key) const;

 private:
  const toml::table* table_;
  std::string deck_name_;
  std::string path_;
};

std::optional<double> as_number(const toml::node& node);
std::optional<std::int64_t> as_integer(const toml::node& node);

}  // namespace covey
