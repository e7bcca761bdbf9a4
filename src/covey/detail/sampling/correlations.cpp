#include "covey/detail/sampling/correlations.hpp"

#include <fmt/format.h>

#include <cmath>
#include <unordered_map>
#include <utility>

#include "covey/detail/base/interruption.hpp"
#include "covey/detail/base/limits.hpp"

namespace covey {
namespace {

/// The correlations by row and column. Every value that is correlated has a row, which may be empty.
std::map<std::size_t, std::map<std::size_t, double>> lower_triangle(
    const Names& names, std::span<const Correlation> correlations) {
  std::unordered_map<std::string_view, std::size_t> positions;
  for (const std::string& name : names) positions.emplace(name, positions.size());
  std::map<std::size_t, std::map<std::size_t, double>> rows;
  for (const Correlation& pair : correlations) {
    const auto [column, row] = std::minmax({positions.at(pair.first), positions.at(pair.second)});
    rows[row][column] = pair.rho;
    rows.try_emplace(column);
  }
  return rows;
}

/// Adds an entry's products with those below it in its column, and notes the columns that its row so reaches.
void spread_entry(double weight, std::span<const ScoreWeights::Term> below, std::size_t row,
                  std::vector<double>& products, std::vector<std::size_t>& last_row_to_reach,
                  std::map<std::size_t, double>& pending) {
  for (const ScoreWeights::Term& term : below) {
    products[term.value] += term.weight * weight;
    if (std::exchange(last_row_to_reach[term.value], row) != row) pending.try_emplace(term.value);
  }
}

}  // namespace

std::string CorrelationCheck::objection_to(const Correlation& correlation) {
  const auto& [first, second, rho] = correlation;
  for (const std::string& name : {first, second}) {
    if (!values_.contains(name) || !is_random(values_.at(name)))
      return fmt::format("{} is not among the random values", in_quotes(name));
  }
  if (first == second) return "it needs two different values";
  if (!pairs_.emplace(std::minmax(first, second)).second) return "this pair stands twice";
  return std::abs(rho) <= 1 ? "" : fmt::format("rho is from -1 to 1, not {}", rho);
}

// This is Cholesky's factor, row by row. It visits only the entries that are not zero, so that a chain of
// values costs no more than its length. A pivot may be zero, as under a rho of 1, if the rest of its column
// is too.
ScoreWeights score_weights(const Names& names, std::span<const Correlation> correlations) {
  using Term = ScoreWeights::Term;
  constexpr double rounding = 1e-12;
  constexpr const char* impossible =
      "no values can have all these correlations at once: their matrix is not positive semi-definite";
  ScoreWeights factor{std::vector<std::vector<Term>>(names.size())};
  if (correlations.empty()) return factor;
  std::vector<std::vector<Term>> columns(names.size());
  std::vector<double> pivots(names.size());
  std::vector<double> products(names.size());
  std::vector<std::size_t> last_row_to_reach(names.size(), names.size());
  std::size_t entries = 0;
  for (auto& [row, pending] : lower_triangle(names, correlations)) {
    allow_interruption();
    double squares = 0;
    // An entry adds later ones to `pending`, which this loop then meets.
    for (const auto& [column, rho] : pending) {
      const double rest = rho - std::exchange(products[column], 0);
      if (pivots[column] == 0 && std::abs(rest) > std::sqrt(rounding)) return {{}, impossible};
      const double weight = pivots[column] == 0 ? 0 : rest / pivots[column];
      if (weight == 0) continue;
      spread_entry(weight, columns[column], row, products, last_row_to_reach, pending);
      squares += weight * weight;
      columns[column].push_back({row, weight});
      factor.terms[row].push_back({column, weight});
    }
    pending.clear();
    if (1 - squares < -rounding) return {{}, impossible};
    pivots[row] = 1 - squares > rounding ? std::sqrt(1 - squares) : 0;
    if (pivots[row] != 0) factor.terms[row].push_back({row, pivots[row]});
    entries += factor.terms[row].size();
    if (entries > limits::correlation_weights) {
      return {
          {},
          fmt::format("they tie so many values to each other that their Cholesky factor is beyond the limit "
                      "of {} entries. If one value is tied to very many others, let it come after them in "
                      "the equations",
                      count_text(limits::correlation_weights))};
    }
  }
  return factor;
}

}  // namespace covey
