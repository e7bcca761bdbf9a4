#pragma once

#include "covey/detail/deck/column_file.hpp"
#include "covey/detail/deck/run_spec.hpp"

namespace covey {

/// A deck as written, in which a mistake in an expression is found.
using DeckText = std::shared_ptr<const std::string>;

/// The text of a node at or within `key`, whose messages name the deck's own line and column.
SourceText source_at(const Section& section, std::string_view key, const toml::node& node,
                     const DeckText& deck);
inline SourceText source_at(const Section& section, std::string_view key, const DeckText& deck) {
  return source_at(section, key, *section.find(key), deck);
}

/// A number, or an expression of parameters.
Amount amount_at(const Section& section, std::string_view key, const toml::node& node, const DeckText& deck);
std::optional<Amount> optional_amount(const Section& section, std::string_view key, const DeckText& deck);

/// Reads [[event]], [tables], [steady_start], and output.values, .from and .own_times. `names` are those of
/// the stops. The specification gets the warnings and the files that were read. Collective.
ModelExtras read_extras(const Section& root, const DeckText& deck, const DeckFolder& folder, Names names,
                        RunSpec& spec);

/// A schedule's titles match in any letter case, so a column `f` could take the place of a parameter `F`.
void refuse_columns_like_parameters(const Section& root, const Equations& equations);

}  // namespace covey
