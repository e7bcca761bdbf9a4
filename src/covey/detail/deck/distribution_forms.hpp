#pragma once

// Distributions as a deck writes them. These know of no single one: see sampling/distributions.hpp.

#include "covey/detail/deck/section.hpp"
#include "covey/detail/io/json.hpp"

namespace covey {

Distribution read_distribution(const Section& values, const std::string& name);
/// Null for a Column.
Json distribution_json(const Distribution& distribution);

/// A list of at most so many numbers, or { linspace = [first, last, count] }.
std::vector<double> read_points(const Section& section, std::string_view key, std::size_t most);

}  // namespace covey
