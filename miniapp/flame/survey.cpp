#include "flame/survey.hpp"

#include <algorithm>
#include <bit>

#include "covey/detail/base/mixing.hpp"

namespace covey::flame {
namespace {

/// Sums are in whole multiples of this, so that their order does not matter.
constexpr double quantum = 0x1p-64;

struct Tally {
  Survey survey;
  std::array<__int128_t, state_count> sums{};
};

Tally joined_tallies(Tally tally, const Tally& other) {
  Survey& survey = tally.survey;
  survey.checksum += other.survey.checksum;
  survey.mirrored_checksum += other.survey.mirrored_checksum;
  survey.unphysical_cells += other.survey.unphysical_cells;
  survey.element_drift = std::max(survey.element_drift, other.survey.element_drift);
  for (int k = 0; k < state_count; ++k) {
    survey.maxima[k] = std::max(survey.maxima[k], other.survey.maxima[k]);
    tally.sums[k] += other.sums[k];
  }
  return tally;
}

/// False for NaN too.
bool is_physical(const CellState& cell) {
  constexpr double coldest = 200, hottest = 5000;
  constexpr double slack = 1e-6;
  const auto is_fraction = [](double value) { return value >= -slack && value <= 1 + slack; };
  return cell[0] >= coldest && cell[0] <= hottest && std::all_of(cell.begin() + 1, cell.end(), is_fraction);
}

Tally tally_of(const Problem& problem, Pair place, const CellState& cell) {
  std::uint64_t hash = 0;
  for (const double value : cell) hash = mixed(hash, std::bit_cast<std::uint64_t>(value));
  const auto hash_at = [&](Pair at) { return mixed(mixed(hash, at[0]), at[1]); };
  Tally tally{{hash_at(place), hash_at(problem.mirror_of(place))}};
  if (!is_physical(cell)) {
    tally.survey.unphysical_cells = 1;
    return tally;
  }
  tally.survey.element_drift = element_drift(cell);
  tally.survey.maxima = cell;
  for (int k = 0; k < state_count; ++k) tally.sums[k] = static_cast<__int128_t>(cell[k] / quantum);
  return tally;
}

/// Where the block's cell of this number lies in the grid.
Pair place_of(const Block& block, std::int64_t cell) {
  return {block.first[0] + static_cast<int>(cell / block.cells[1]),
          block.first[1] + static_cast<int>(cell % block.cells[1])};
}

std::vector<double> largest_of_ranks(std::vector<double> values, const Ranks& ranks) {
  const auto values_in = [count = values.size()](std::string_view message) {
    std::vector<double> taken(count);
    bytes::take(message, taken.data(), count);
    return taken;
  };
  const auto message_of = [](const std::vector<double>& all) {
    return std::string(bytes::of(all.data(), all.size()));
  };
  return values_in(ranks.reduce(message_of(values), [&](std::string_view lower, std::string_view upper) {
    std::ranges::transform(values_in(lower), values_in(upper), values.begin(), std::ranges::max);
    return message_of(values);
  }));
}

}  // namespace

Survey survey_of(const Problem& problem, const Solution& own, const Ranks& ranks) {
  Tally tally;
  for (std::int64_t cell = 0; cell < own.block.cell_count(); ++cell)
    tally = joined_tallies(tally, tally_of(problem, place_of(own.block, cell), own.states[cell]));
  tally = ranks.fold(tally, joined_tallies);
  for (int k = 0; k < state_count; ++k)
    tally.survey.means[k] =
        static_cast<double>(tally.sums[k]) * quantum / static_cast<double>(problem.cell_count());
  return tally.survey;
}

Picture picture_of(const Problem& problem, const Solution& own, const Ranks& ranks) {
  // A page then stays near two megabytes.
  constexpr int most_tiles_across = 128;
  const int width = 1 + (std::ranges::max(problem.cells) - 1) / most_tiles_across;
  const Pair tiles{1 + (problem.cells[0] - 1) / width, 1 + (problem.cells[1] - 1) / width};
  std::vector<double> temperatures(static_cast<std::size_t>(tiles[0]) * tiles[1]);
  std::vector<double> costs = temperatures;
  for (std::int64_t cell = 0; cell < own.block.cell_count(); ++cell) {
    const auto [x, y] = place_of(own.block, cell);
    const int tile = x / width * tiles[1] + y / width;
    temperatures[tile] = std::max(temperatures[tile], own.states[cell][0]);
    costs[tile] = std::max<double>(costs[tile], own.costs[cell]);
  }
  return {width, tiles, largest_of_ranks(temperatures, ranks), largest_of_ranks(costs, ranks)};
}

}  // namespace covey::flame
