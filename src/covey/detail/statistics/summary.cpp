#include "covey/detail/statistics/summary.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>
#include <span>

namespace covey {
namespace {

using Digits = std::vector<std::int64_t>;
constexpr std::int64_t digit_mask = (std::int64_t{1} << Moments::digit_bits) - 1;

/// Leaves every digit in [0, 2^32) but the last, which keeps the sign.
void carry(std::span<std::int64_t> digits) {
  for (std::size_t i = 0; i + 1 < digits.size(); ++i) {
    digits[i + 1] += digits[i] >> Moments::digit_bits;
    digits[i] &= digit_mask;
  }
}

void add(std::span<std::int64_t> total, std::span<const std::int64_t> term) {
  carry(total);
  for (std::size_t i = 0; i < total.size(); ++i) total[i] += term[i];
  carry(total);
}

Digits carried(std::span<const std::int64_t> digits) {
  Digits result(digits.begin(), digits.end());
  carry(result);
  return result;
}

/// Adds sign * a * b, of carried numbers that are not negative.
void add_product(Digits& total, int sign, const Digits& a, const Digits& b) {
  for (std::size_t i = 0; i < a.size(); ++i) {
    for (std::size_t j = 0; j < b.size() && a[i] != 0; ++j) {
      const std::uint64_t product = static_cast<std::uint64_t>(a[i]) * static_cast<std::uint64_t>(b[j]);
      total[i + j] += sign * static_cast<std::int64_t>(product & digit_mask);
      total[i + j + 1] += sign * static_cast<std::int64_t>(product >> Moments::digit_bits);
    }
  }
}

/// fraction * 2^exponent, with an even exponent: the numbers here outrange every floating-point type.
struct Scaled {
  long double fraction = 0;
  int exponent = 0;
};

Scaled leading_part(const Digits& digits) {
  auto digit = std::find_if(digits.rbegin(), digits.rend(), [](std::int64_t value) { return value != 0; });
  Scaled result;
  for (int used = 0; used < 4 && digit != digits.rend(); ++used, ++digit) {
    result.fraction = std::ldexp(result.fraction, Moments::digit_bits) + static_cast<long double>(*digit);
  }
  result.exponent = static_cast<int>(digits.rend() - digit) * Moments::digit_bits;
  return result;
}

}  // namespace

double Moments::from_ordered(std::int64_t key) {
  return std::bit_cast<double>(key < 0 ? key ^ INT64_MAX : key);
}

Moments& Moments::operator+=(const Moments& other) {
  count += other.count;
  add(sum, other.sum);
  add(squares, other.squares);
  least = std::min(least, other.least);
  greatest = std::max(greatest, other.greatest);
  return *this;
}

Statistics Moments::statistics() const {
  constexpr double nan = std::numeric_limits<double>::quiet_NaN();
  if (count == 0) return {0, nan, nan, nan, nan};

  Digits magnitude = carried(sum);
  const bool negative = magnitude.back() < 0;
  if (negative) {
    for (std::int64_t& digit : magnitude) digit = -digit;
    carry(magnitude);
  }
  const auto n = static_cast<long double>(count);
  const Scaled total = leading_part(magnitude);
  const auto mean = static_cast<double>(std::ldexp(total.fraction / n, total.exponent + unit_exponent));

  // n * sum(x^2) - sum(x)^2 is exact, so the usual cancellation does no harm.
  Digits scatter(std::size_t{2} * sum_digits + 1);
  add_product(scatter, 1, carried(squares), {count & digit_mask, count >> digit_bits});
  add_product(scatter, -1, magnitude, magnitude);
  carry(scatter);
  const Scaled spread = leading_part(scatter);
  const long double root = count > 1 ? std::sqrt(spread.fraction / (n * (n - 1))) : 0;
  const auto deviation = static_cast<double>(std::ldexp(root, spread.exponent / 2 + unit_exponent));

  return {count, negative ? -mean : mean, deviation, from_ordered(least), from_ordered(greatest)};
}

Summary& Summary::operator+=(const Summary& other) {
  for (std::size_t k = 0; k < status_count; ++k) status_counts[k] += other.status_counts[k];
  sample_steps += other.sample_steps;
  checksum += other.checksum;
  rejected_steps += other.rejected_steps;
  stop_counts.resize(std::max(stop_counts.size(), other.stop_counts.size()));
  for (std::size_t k = 0; k < other.stop_counts.size(); ++k) stop_counts[k] += other.stop_counts[k];
  states.resize(std::max(states.size(), other.states.size()));
  for (std::size_t k = 0; k < other.states.size(); ++k) states[k] += other.states[k];
  histograms.resize(std::max(histograms.size(), other.histograms.size()));
  for (std::size_t k = 0; k < other.histograms.size(); ++k) histograms[k] += other.histograms[k];
  even_counts.resize(std::max(even_counts.size(), other.even_counts.size()));
  for (std::size_t k = 0; k < other.even_counts.size(); ++k) even_counts[k] += other.even_counts[k];
  subsample += other.subsample;
  kept += other.kept;
  return *this;
}

}  // namespace covey
