#pragma once

// Adds doubles and their squares to the long integers of Moments, within a kernel.

#include "covey/detail/base/space.hpp"
#include "covey/detail/statistics/summary.hpp"

namespace covey {

/// The sums of one work item.
class ExactSums {
 public:
  /// Call it after every so many values at most, before a sum of mantissas can overflow.
  static constexpr int values_between_settlings = 2048;
  KOKKOS_FUNCTION void settle() {
#ifdef COVEY_ON_CPU
    for (Octave& octave : octaves_) {
      if (octave.sum != 0) flush(octave);
    }
#endif
  }

  /// A finite double, by its bits.
  KOKKOS_FORCEINLINE_FUNCTION void add(std::uint64_t bits) {
#ifdef COVEY_ON_CPU
    const auto head = static_cast<unsigned>(bits >> 52U);
    Octave& octave = octaves_[(2 * head + (head >> 11U)) % std::size(octaves_)];
    if (octave.head != head) [[unlikely]] {
      flush(octave);
      octave.head = head;
    }
    const std::uint64_t mantissa = mantissa_of(bits);
    octave.sum += mantissa;
    octave.squares += static_cast<__uint128_t>(mantissa) * mantissa;
#else
    const std::uint64_t mantissa = mantissa_of(bits);
    const unsigned shift = shift_of(static_cast<unsigned>(bits >> 52U));
    add_shifted(own_.sum, bits >> 63U == 0 ? 1 : -1, mantissa, shift);
    // The square has 106 bits, so it is added in three parts.
    const std::uint64_t high = mantissa >> 26U;
    const std::uint64_t low = mantissa - (high << 26U);
    add_shifted(own_.squares, 1, low * low, 2 * shift);
    add_shifted(own_.squares, 1, 2 * high * low, 2 * shift + 26);
    add_shifted(own_.squares, 1, high * high, 2 * shift + 52);
#endif
  }

  KOKKOS_FUNCTION void commit(Moments& total) {
    settle();
    commit_digits(total.sum, own_.sum, Moments::sum_digits);
    commit_digits(total.squares, own_.squares, Moments::square_digits);
  }

 private:
  /// A double's magnitude is its mantissa times 2^shift, in the unit of Moments.
  KOKKOS_FORCEINLINE_FUNCTION static std::uint64_t mantissa_of(std::uint64_t bits) {
    return (bits << 12U >> 12U) | (bits << 1U >> 53U != 0 ? 1ULL << 52U : 0);
  }
  KOKKOS_FORCEINLINE_FUNCTION static unsigned shift_of(unsigned head) {
    return (head & 0x7FFU) > 0 ? (head & 0x7FFU) - 1 : 0;
  }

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
  /// Values of one sign and exponent, which are their `head`, need no shifting. So they are first summed by
  /// themselves.
  struct Octave {
    __uint128_t squares = 0;
    std::uint64_t sum = 0;
    unsigned head = 0;
  };

  COVEY_CALLED_FUNCTION void flush(Octave& octave) {
    if (octave.sum == 0) return;
    constexpr unsigned piece_bits = 43;
    const auto piece = [](__uint128_t whole, unsigned from) {
      return static_cast<std::uint64_t>(whole >> from) & ((1ULL << piece_bits) - 1);
    };
    const unsigned shift = shift_of(octave.head);
    for (unsigned from = 0; from < 128; from += piece_bits) {
      add_shifted(own_.sum, octave.head >> 11U == 0 ? 1 : -1, piece(octave.sum, from), shift + from);
      add_shifted(own_.squares, 1, piece(octave.squares, from), 2 * shift + from);
    }
    octave = {};
  }

  Octave octaves_[128];
#endif

  Moments own_;
};

}  // namespace covey
