#include "covey/sampling/design.hpp"

#include <fmt/format.h>

#include <bit>
#include <boost/random/detail/sobol_table.hpp>
#include <numeric>

namespace covey {

std::string objection_to(const Correlation& correlation, std::span<const Correlation> earlier,
                         const Values& values) {
  const auto& [first, second, rho] = correlation;
  for (const std::string& name : {first, second}) {
    if (!values.contains(name) || !is_random(values.at(name)))
      return fmt::format("{} is not among the random values", in_quotes(name));
  }
  if (first == second) return "it needs two different values";
  for (const Correlation& other : earlier) {
    if (std::minmax(other.first, other.second) == std::minmax(first, second)) return "this pair stands twice";
  }
  return std::abs(rho) <= 1 ? "" : fmt::format("rho is from -1 to 1, not {}", rho);
}

Names correlated_names(const Names& names, std::span<const Correlation> correlations) {
  Names members = names;
  std::erase_if(members, [&](const std::string& name) {
    return std::ranges::none_of(
        correlations, [&](const Correlation& pair) { return pair.first == name || pair.second == name; });
  });
  return members;
}

// Cholesky's factor. A pivot may be zero, as under a rho of 1, if the rest of its column is too.
std::optional<std::vector<std::vector<double>>> score_weights(const Names& names,
                                                              std::span<const Correlation> correlations) {
  constexpr double rounding = 1e-12;
  std::vector<std::vector<double>> rows;
  rows.reserve(names.size());
  for (std::size_t k = 0; k < names.size(); ++k) rows.emplace_back(k + 1, 0.0).back() = 1;
  const auto position = [&](const std::string& name) {
    return std::ranges::find(names, name) - names.begin();
  };
  for (const Correlation& pair : correlations) {
    const auto [column, row] = std::minmax({position(pair.first), position(pair.second)});
    rows.at(row).at(column) = pair.rho;
  }
  for (std::size_t i = 0; i < rows.size(); ++i) {
    const auto rest_at = [&](std::size_t j) {
      return rows[i][j] - std::inner_product(rows[j].begin(), rows[j].end() - 1, rows[i].begin(), 0.0);
    };
    for (std::size_t j = 0; j < i; ++j) {
      const double rest = rest_at(j);
      if (rows[j][j] == 0 && std::abs(rest) > std::sqrt(rounding)) return std::nullopt;
      rows[i][j] = rows[j][j] == 0 ? 0 : rest / rows[j][j];
    }
    const double pivot = rest_at(i);
    if (pivot < -rounding) return std::nullopt;
    rows[i][i] = pivot > rounding ? std::sqrt(pivot) : 0;
  }
  return rows;
}

std::array<std::uint64_t, 64> sobol_directions(std::size_t dimension) {
  using Table = boost::random::detail::qrng_tables::sobol;
  std::array<std::uint64_t, 64> directions{};
  const unsigned polynomial = dimension > 0 ? Table::polynomial(dimension - 1) : 0;
  const std::size_t degree = dimension > 0 ? std::bit_width(polynomial) - 1 : directions.size();
  for (std::size_t k = 0; k < degree; ++k)
    directions[k] = std::uint64_t{dimension > 0 ? Table::minit(dimension - 1, k) : 1U} << (63 - k);
  for (std::size_t k = degree; k < directions.size(); ++k) {
    directions[k] = directions[k - degree] >> degree;
    for (std::size_t back = 1; back <= degree; ++back) {
      if ((polynomial >> (degree - back) & 1U) != 0) directions[k] ^= directions[k - back];
    }
  }
  return directions;
}

}  // namespace covey
