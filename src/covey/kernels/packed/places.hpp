#pragma once

// Where in the planes the samples of a bank's lanes lie.

#include <algorithm>
#include <cstdint>
#include <cstring>

namespace covey::packed {

/// A full bank of neighbours, moved by vector loads and stores.
template <int Lanes>
struct Adjacent {
  static constexpr int count = Lanes;
  int first;

  int operator[](int lane) const { return first + lane; }

  template <class T>
  void gather(const T* plane, T (&row)[Lanes]) const {
    copy(plane + first, row);
  }

  template <class T>
  void scatter(const T (&row)[Lanes], T* plane) const {
    copy(row, plane + first);
  }

 private:
  // In pieces of a register, which compilers would otherwise make a call or a slow string move.
  template <class T>
  static void copy(const T* from, T* to) {
    constexpr int piece = Lanes / 6;
    for (int lane = 0; lane < Lanes; lane += piece) std::memcpy(to + lane, from + lane, piece * sizeof(T));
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

  template <class T>
  void gather(const T* plane, T (&row)[Lanes]) const {
    for (int lane = 0; lane < Lanes; ++lane) row[lane] = plane[positions[lane]];
  }

  template <class T>
  void scatter(const T (&row)[Lanes], T* plane) const {
    if (count == Lanes) {
      for (int lane = 0; lane < Lanes; ++lane) plane[positions[lane]] = row[lane];
    } else {
      for (int lane = 0; lane < count; ++lane) plane[positions[lane]] = row[lane];
    }
  }
};

}  // namespace covey::packed
