#pragma once

// Adds doubles and their squares to the long integers of Moments, within a kernel.

#include "covey/base/space.hpp"
#include "covey/ensemble/summary.hpp"

namespace covey {

/// The sums of one work item, which has at most 2^20 values.
class ExactSums {
 public:
  /// A finite double, by its bits.
  KOKKOS_FORCEINLINE_FUNCTION void add(std::uint64_t bits) {
    const auto exponent = static_cast<unsigned>(bits >> 52U) & 0x7FFU;
    const std::uint64_t mantissa = (bits << 12U >> 12U) | (exponent > 0 ? 1ULL << 52U : 0);
    const auto negative = static_cast<std::int64_t>(bits >> 63U);
    add_term(1 - 2 * negative, mantissa, exponent > 0 ? exponent - 1 : 0);
  }

  KOKKOS_FUNCTION void commit(Moments& total) {
#ifdef COVEY_ON_CPU
    for (Octave& octave : octaves_) flush(octave);
#endif
    commit_digits(total.sum, own_.sum, Moments::sum_digits);
    commit_digits(total.squares, own_.squares, Moments::square_digits);
  }

 private:
  /// Adds sign * value * 2^shift, for a value below 2^56.
  KOKKOS_FORCEINLINE_FUNCTION static void add_shifted(std::int64_t* digits, std::int64_t sign,
                                                      std::uint64_t value, unsigned shift) {
    constexpr unsigned bits = Moments::digit_bits;
    constexpr std::uint64_t mask = (std::uint64_t{1} << bits) - 1;
    const std::uint64_t upper = value >> (bits - shift % bits);
    digits += shift / bits;
    digits[0] += sign * static_cast<std::int64_t>((value << shift % bits) & mask);
    digits[1] += sign * static_cast<std::int64_t>(upper & mask);
    digits[2] += sign * static_cast<std::int64_t>(upper >> bits);
  }

  /// Carries as it goes, so that a digit of the total grows by less than 2^32 for each item.
  KOKKOS_FUNCTION static void commit_digits(std::int64_t* total, const std::int64_t* digits, int count) {
    std::int64_t carry = 0;
    for (int k = 0; k < count; ++k) {
      const std::int64_t value = digits[k] + carry;
      const std::int64_t unit = std::int64_t{1} << Moments::digit_bits;
      carry = k + 1 < count ? value / unit : 0;
      if (value != carry * unit) Kokkos::atomic_add(&total[k], value - carry * unit);
    }
  }

#ifdef COVEY_ON_CPU
  /// Values of one exponent need no shifting, so they are first summed by themselves.
  struct Octave {
    __int128_t sum = 0;
    __uint128_t squares = 0;
    unsigned shift = 0;
  };

  KOKKOS_FORCEINLINE_FUNCTION void add_term(std::int64_t sign, std::uint64_t mantissa, unsigned shift) {
    Octave& octave = octaves_[shift % std::size(octaves_)];
    if (octave.shift != shift) [[unlikely]] {
      flush(octave);
      octave.shift = shift;
    }
    const std::int64_t term = sign * static_cast<std::int64_t>(mantissa);
    octave.sum += term;
    octave.squares += static_cast<__uint128_t>(mantissa) * mantissa;
  }

  COVEY_CALLED_FUNCTION void flush(Octave& octave) {
    if (octave.squares == 0) return;
    constexpr unsigned piece_bits = 43;
    const auto piece = [](__uint128_t whole, unsigned from) {
      return static_cast<std::uint64_t>(whole >> from) & ((1ULL << piece_bits) - 1);
    };
    const int sign = octave.sum < 0 ? -1 : 1;
    for (unsigned from = 0; from < 128; from += piece_bits) {
      add_shifted(own_.sum, sign, piece(sign * octave.sum, from), octave.shift + from);
      add_shifted(own_.squares, 1, piece(octave.squares, from), 2 * octave.shift + from);
    }
    octave = {};
  }

  Octave octaves_[128];
#else
  KOKKOS_FORCEINLINE_FUNCTION void add_term(std::int64_t sign, std::uint64_t mantissa, unsigned shift) {
    add_shifted(own_.sum, sign, mantissa, shift);
    // The square has 106 bits, so it is added in three parts.
    const std::uint64_t high = mantissa >> 26U;
    const std::uint64_t low = mantissa - (high << 26U);
    add_shifted(own_.squares, 1, low * low, 2 * shift);
    add_shifted(own_.squares, 1, 2 * high * low, 2 * shift + 26);
    add_shifted(own_.squares, 1, high * high, 2 * shift + 52);
  }
#endif

  Moments own_;
};

}  // namespace covey
