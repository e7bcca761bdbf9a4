#pragma once

#include <array>

#include "covey/sampling/values.hpp"

namespace covey {

/// How the random values of all samples together cover their space.
enum class Design : std::uint8_t { random, sobol, lhs };
inline constexpr std::array<std::string_view, 3> design_names{"random", "sobol", "lhs"};
constexpr std::string_view name_of(Design design) { return design_names[static_cast<std::size_t>(design)]; }

/// Between the normal scores of two random values.
struct Correlation {
  std::string first, second;
  double rho;
};

/// With the distributions, all that a sample's values depend on beside its index.
struct Sampling {
  std::uint64_t seed = 0;
  Design design = Design::random;
  /// The samples of a Latin hypercube. Each further run of so many samples is another one.
  std::int64_t strata = 1;
  std::vector<Correlation> correlations = {};
};

/// Why this one cannot follow the earlier ones; empty if it can.
std::string objection_to(const Correlation& correlation, std::span<const Correlation> earlier,
                         const Values& values);

/// Row k gives the score of `names[k]` as a weighted sum of the independent scores of `names[0..k]`. Empty if
/// no joint distribution has these correlations.
std::optional<std::vector<std::vector<double>>> score_weights(const Names& names,
                                                              std::span<const Correlation> correlations);

/// Those of `names` that some correlation mentions, in their order.
Names correlated_names(const Names& names, std::span<const Correlation> correlations);

inline constexpr const char* impossible_correlations =
    "no values can have all these correlations at once: their matrix is not positive semi-definite";

/// Joe and Kuo's direction numbers of one dimension of Sobol's sequence, counted from 0, as binary fractions.
std::array<std::uint64_t, 64> sobol_directions(std::size_t dimension);

}  // namespace covey
