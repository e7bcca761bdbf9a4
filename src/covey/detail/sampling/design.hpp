#pragma once

#include <array>

#include "covey/detail/base/draw_order.hpp"
#include "covey/detail/sampling/correlations.hpp"

namespace covey {

/// How the random values of all samples together cover their space.
enum class Design : std::uint8_t { random, sobol, lhs };
inline constexpr std::array<std::string_view, 3> design_names{"random", "sobol", "lhs"};
constexpr std::string_view name_of(Design design) { return design_names[static_cast<std::size_t>(design)]; }

/// With the distributions, all that a sample's values depend on beside its index.
struct Sampling {
  std::uint64_t seed = 0;
  Design design = Design::random;
  /// The samples of a Latin hypercube. Each further run of so many samples is another one.
  std::int64_t strata = 1;
  std::vector<Correlation> correlations = {};
  DrawOrder order = {};
};

/// Why the design cannot serve so many random values; empty if it can.
std::string objection_to(Design design, const Values& values);

/// Joe and Kuo's direction numbers of one dimension of Sobol's sequence, counted from 0, as binary fractions.
std::array<std::uint64_t, 64> sobol_directions(std::size_t dimension);

}  // namespace covey
