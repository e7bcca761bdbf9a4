#include "covey/detail/statistics/even_counts.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>

namespace covey {
namespace {

std::int64_t coarser(std::int64_t cell, int doublings) { return cell >> std::min(doublings, 63); }

}  // namespace

std::int64_t EvenCounts::capacity_for(int bins) {
  return static_cast<std::int64_t>(std::bit_ceil(std::max(4096U, 64U * bins)));
}

int EvenCounts::exponent_for(double least, double greatest, std::int64_t capacity) {
  const double largest = std::max(std::abs(least), std::abs(greatest));
  int exponent = std::max(static_cast<int>(std::bit_cast<std::uint64_t>(largest) >> 52U), 1) - 1075;
  const auto cell = [&](double value) { return cell_of(std::bit_cast<std::uint64_t>(value), exponent); };
  while (cell(greatest) - cell(least) >= capacity) ++exponent;
  return exponent;
}

double EvenCounts::start_of(std::int64_t cell) const {
  return std::ldexp(static_cast<double>(cell), exponent);
}

std::int64_t EvenCounts::total() const {
  return std::transform_reduce(cells.begin(), cells.end(), std::int64_t{0}, std::plus(),
                               [](const Cell& cell) { return cell.count; });
}

EvenCounts& EvenCounts::operator+=(const EvenCounts& other) {
  if (other.cells.empty()) return *this;
  if (cells.empty()) return *this = other;
  std::vector<Cell> all;
  all.reserve(cells.size() + other.cells.size());
  const int shared = std::max(exponent, other.exponent);
  for (const EvenCounts* part : {static_cast<const EvenCounts*>(this), &other}) {
    for (const Cell& cell : part->cells)
      all.push_back({coarser(cell.number, shared - part->exponent), cell.count});
  }
  std::ranges::inplace_merge(all, all.begin() + std::ssize(cells), {}, &Cell::number);
  capacity = std::min(capacity, other.capacity);
  int doublings = 0;
  while (coarser(all.back().number, doublings) - coarser(all.front().number, doublings) >= capacity)
    ++doublings;
  exponent = shared + doublings;
  cells.clear();
  for (const Cell& cell : all) {
    const std::int64_t number = coarser(cell.number, doublings);
    if (cells.empty() || cells.back().number != number) cells.push_back({number, 0});
    cells.back().count += cell.count;
  }
  return *this;
}

Bins EvenCounts::bins(int count, double least, double greatest) const {
  if (cells.empty()) return {};
  Bins result{{least}, {0}};
  auto cell = cells.begin();
  for (int k = 1; k < count; ++k) {
    const double ideal = std::lerp(least, greatest, static_cast<double>(k) / count);
    const std::int64_t edge = std::llround(std::ldexp(ideal, -exponent));
    if (start_of(edge) <= result.edges.back() || start_of(edge) >= greatest) continue;
    for (; cell != cells.end() && cell->number < edge; ++cell) result.counts.back() += cell->count;
    result.edges.push_back(start_of(edge));
    result.counts.push_back(0);
  }
  for (; cell != cells.end(); ++cell) result.counts.back() += cell->count;
  result.edges.push_back(greatest);
  return result;
}

}  // namespace covey
