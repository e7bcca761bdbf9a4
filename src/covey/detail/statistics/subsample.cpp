#include "covey/detail/statistics/subsample.hpp"

#include <algorithm>
#include <array>
#include <bit>

#include "covey/detail/base/limits.hpp"

namespace covey {

std::int64_t Subsample::capacity_for(std::size_t columns) {
  constexpr std::size_t most_bytes = 128 << 20;
  const auto affordable =
      static_cast<std::int64_t>(most_bytes / sizeof(double) / std::max<std::size_t>(columns, 1));
  return std::clamp<std::int64_t>(affordable, limits::smallest_subsample, 1 << 19);
}

int Subsample::first_level(std::int64_t samples, std::int64_t capacity) {
  return static_cast<int>(std::bit_width(static_cast<std::uint64_t>(samples / (capacity + capacity / 2))));
}

Subsample& Subsample::operator+=(const Subsample& other) {
  if (other.capacity == 0) return *this;
  if (capacity == 0) return *this = other;
  const bool are_alike = level == other.level;
  capacity = std::min(capacity, other.capacity);
  level = std::max(level, other.level);
  seen += other.seen;
  row_levels.insert(row_levels.end(), other.row_levels.begin(), other.row_levels.end());
  columns.resize(std::max(columns.size(), other.columns.size()));
  for (std::size_t k = 0; k < other.columns.size(); ++k)
    columns[k].insert(columns[k].end(), other.columns[k].begin(), other.columns[k].end());
  if (!are_alike || std::ssize(row_levels) > capacity) thin();
  return *this;
}

void Subsample::thin() {
  std::array<std::int64_t, 66> at_or_above{};
  for (const std::uint8_t own : row_levels) ++at_or_above.at(own);
  for (std::size_t k = at_or_above.size() - 1; k > 0; --k) at_or_above[k - 1] += at_or_above[k];
  while (at_or_above.at(level) > capacity) ++level;
  if (at_or_above.at(level) == std::ssize(row_levels)) return;
  const auto drop_rows = [&](auto& column) {
    std::size_t kept = 0;
    for (std::size_t row = 0; row < column.size(); ++row) {
      const bool stays = row_levels[row] >= level;
      column[kept] = column[row];
      kept += stays ? 1 : 0;
    }
    column.resize(kept);
  };
  for (std::vector<double>& column : columns) drop_rows(column);
  drop_rows(row_levels);
}

}  // namespace covey
