#include "covey/detail/statistics/histogram.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>

namespace covey {
namespace {

constexpr int per_octave = 1 << Histogram::octave_bits;

int key_of(double value) {
  const int level = Histogram::level_of(std::bit_cast<std::uint64_t>(std::abs(value)));
  return value < 0 ? -level : level;
}

}  // namespace

double Histogram::value_in(int key, double along) {
  if (key == 0) return 0;
  constexpr int bias = 52 + 1023;
  const int level = std::abs(key);
  const double fraction = 1 + (level % per_octave + (key < 0 ? 1 - along : along)) / per_octave;
  return std::copysign(std::ldexp(fraction, level / per_octave - bias), key);
}

Histogram& Histogram::operator+=(const Histogram& other) {
  for (const auto& [key, count] : other.counts) counts[key] += count;
  return *this;
}

double Histogram::quantile(double share, double least, double greatest) const {
  std::int64_t total = 0;
  for (const auto& bucket : counts) total += bucket.second;
  if (total == 0) return std::numeric_limits<double>::quiet_NaN();
  const auto place = static_cast<std::int64_t>(std::ceil(share * static_cast<double>(total)));
  if (place <= 1) return least;
  if (place >= total) return greatest;
  auto bucket = counts.begin();
  for (std::int64_t passed = bucket->second; passed < place; passed += bucket->second) ++bucket;
  return std::clamp(value_in(bucket->first, 0.5), least, greatest);
}

// Each edge moves down to the start of its bucket, which keeps the counts exact.
Bins Histogram::bins(int most, double least, double greatest) const {
  if (counts.empty()) return {};
  Bins result{{least}, {0}};
  auto bucket = counts.begin();
  for (int k = 1; k < most; ++k) {
    const int key = key_of(std::lerp(least, greatest, static_cast<double>(k) / most));
    if (value_in(key, 0) <= result.edges.back()) continue;
    for (; bucket != counts.end() && bucket->first < key; ++bucket) result.counts.back() += bucket->second;
    result.edges.push_back(value_in(key, 0));
    result.counts.push_back(0);
  }
  for (; bucket != counts.end(); ++bucket) result.counts.back() += bucket->second;
  result.edges.push_back(greatest);
  return result;
}

}  // namespace covey
