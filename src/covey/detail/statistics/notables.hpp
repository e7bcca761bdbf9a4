#pragma once

#include <cstdint>

#include "covey/detail/base/status.hpp"

namespace covey {

/// The samples that deserve a second look. They do not depend on the order in which batches are added.
struct Notables {
  static constexpr std::int64_t none = INT64_MAX;

  /// Among the samples that ended well. Of equal ones it is the first.
  struct Greatest {
    double value = 0;
    std::int64_t index = none;

    constexpr void add(const Greatest& other) {
      if (other.index == none) return;
      if (index == none || other.value > value || (other.value == value && other.index < index))
        *this = other;
    }
  };

  struct Group {
    std::int64_t count = 0;
    std::int64_t first = none;

    constexpr void add(const Group& other) {
      count += other.count;
      first = other.first < first ? other.first : first;
    }
  };

  static constexpr int watched_columns = 6;

  /// The maximum and the minimum of up to six columns, and last the largest count of steps.
  Greatest extremes[2 * watched_columns + 1];
  Group by_status[status_count];      ///< only of the failures
  Group with_non_finite_sensitivity;  ///< that ended well
  // These are for a refined run.
  Group unmended;
  Greatest global_error;
  int worst_column = 0;  ///< of that error; see Measure

  constexpr void add_error(const Greatest& error, int column) {
    global_error.add(error);
    if (global_error.index == error.index) worst_column = column;
  }

  /// The steps of the longest sample that ended well, or `otherwise` if none is known.
  constexpr std::int64_t most_steps_or(std::int64_t otherwise) const {
    const Greatest& longest = extremes[std::size_t{2} * watched_columns];
    return longest.index != none ? static_cast<std::int64_t>(longest.value) : otherwise;
  }

  constexpr Notables& operator+=(const Notables& other) {
    for (int k = 0; k <= 2 * watched_columns; ++k) extremes[k].add(other.extremes[k]);
    for (std::size_t k = 0; k < status_count; ++k) by_status[k].add(other.by_status[k]);
    with_non_finite_sensitivity.add(other.with_non_finite_sensitivity);
    unmended.add(other.unmended);
    add_error(other.global_error, other.worst_column);
    return *this;
  }
};

}  // namespace covey
