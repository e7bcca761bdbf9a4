#pragma once

// Where in the planes the samples of a bank's lanes lie.

#include <algorithm>
#include <cstdint>
#include <type_traits>

#include "covey/detail/simd/pack.hpp"

namespace covey::cpu {

/// A full bank of neighbours, moved by vector loads and stores.
template <int Lanes>
struct Adjacent {
  static constexpr int count = Lanes;
  int first;

  int operator[](int lane) const { return first + lane; }

  template <class T, class InRow>
  void gather(const T* plane, InRow (&row)[Lanes]) const {
    copy(plane + first, row);
  }

  template <class T, class InRow>
  void scatter(const InRow (&row)[Lanes], T* plane) const {
    copy(row, plane + first);
  }

 private:
  template <class T>
  using Number = std::conditional_t<std::is_enum_v<T>, std::uint8_t, T>;

  // In whole registers. A loop or memcpy is compiled to narrower moves, and the next load then stalls.
  template <class From, class To>
  static void copy(const From* from, To* to) {
    constexpr int piece =
        std::min<int>(sizeof(Pack<double>::Register) / std::max(sizeof(From), sizeof(To)), Lanes / 3);
    using In [[gnu::vector_size(piece * sizeof(From)), gnu::aligned(1), gnu::may_alias]] = Number<From>;
    using Out [[gnu::vector_size(piece * sizeof(To)), gnu::aligned(1), gnu::may_alias]] = Number<To>;
    COVEY_UNROLL
    for (int lane = 0; lane < Lanes; lane += piece) {
      *reinterpret_cast<Out*>(to + lane) =
          __builtin_convertvector(*reinterpret_cast<const In*>(from + lane), Out);
    }
  }
};

/// Any samples. Spare lanes repeat the last one, so that they need no mask, and are not stored.
template <int Lanes>
struct Listed {
  int count;
  std::int32_t positions[Lanes];

  /// `position_of(k)` is asked for k in `0..samples`.
  template <class PositionOf>
  Listed(int samples, PositionOf position_of) : count(std::min(samples, Lanes)) {
    if (count == Lanes) {
      for (int lane = 0; lane < Lanes; ++lane) positions[lane] = position_of(lane);
    } else {
      for (int lane = 0; lane < Lanes; ++lane) positions[lane] = position_of(std::min(lane, count - 1));
    }
  }

  int operator[](int lane) const { return positions[lane]; }

  template <class T, class InRow>
  void gather(const T* plane, InRow (&row)[Lanes]) const {
    for (int lane = 0; lane < Lanes; ++lane) row[lane] = static_cast<InRow>(plane[positions[lane]]);
  }

  template <class T, class InRow>
  void scatter(const InRow (&row)[Lanes], T* plane) const {
    if (count == Lanes) {
      for (int lane = 0; lane < Lanes; ++lane) plane[positions[lane]] = static_cast<T>(row[lane]);
    } else {
      for (int lane = 0; lane < count; ++lane) plane[positions[lane]] = static_cast<T>(row[lane]);
    }
  }
};

}  // namespace covey::cpu
