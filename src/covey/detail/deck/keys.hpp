#pragma once

#include "covey/detail/deck/section.hpp"
#include "covey/detail/io/json.hpp"

namespace covey {

/// A key that a deck gives. Each accessor throws InputError unless its value has that form.
struct Entry {
  const Section& section;
  std::string_view key;

  double number() const { return section.number(key).value_or(0); }
  std::int64_t integer(std::int64_t least, std::int64_t most) const {
    return section.integer(key, least, most).value_or(0);
  }
  int count(int most) const { return static_cast<int>(integer(1, most)); }
  template <class Enum, std::size_t N>
  void choose(Enum& member, const std::array<std::string_view, N>& names) const {
    member = section.choice(key, names, member);
  }
  /// Fails with this cause, unless it is empty.
  void object(const std::string& cause) const {
    if (!cause.empty()) section.fail(key, cause);
  }
};

/// A row of the table of keys. What involves several keys is in rules.cpp.
struct Key {
  std::string_view section;
  std::string_view name;
  void (*read)(const Entry&, RunSpec&);
  /// Its value in the resolved deck, or null to leave it out. A key that is newer than format 1 and changes
  /// results must be left out while it has its default, or older checkpoints are refused.
  Json (*write)(const RunSpec&);
};

Json amount_json(const Amount& amount);

/// Finds a key by a path such as "solver.dt". Returns null if there is none.
const Key* find_key(std::string_view path);
Names key_paths();

/// Reads every key of the table that the deck gives, and refuses any other in their sections.
void read_keys(const Section& root, RunSpec& spec);
void write_keys(const RunSpec& spec, Json& deck);

}  // namespace covey
