#pragma once

#include <algorithm>
#include <cstdint>

#include "covey/base/text.hpp"

namespace covey {

/// Samples of a study, by global index: the unit of work. They are consecutive unless a `gap` is given.
struct Batch {
  std::int64_t first = 0;
  std::int64_t size = 0;
  /// A rank's share skips `gap` samples after each `stripe`. Its first stripe is short by `lead`.
  std::int64_t stripe = 1;
  std::int64_t gap = 0;
  std::int64_t lead = 0;

  /// The global index of the sample at a position in the batch, and the reverse.
  constexpr std::int64_t index_at(std::int64_t position) const {
    return first + position + (gap == 0 ? 0 : (position + lead) / stripe * gap);
  }
  constexpr std::int64_t position_of(std::int64_t index) const {
    return index - first - (gap == 0 ? 0 : (index - first + lead) / (stripe + gap) * gap);
  }

  /// One past the last index.
  constexpr std::int64_t end() const { return size == 0 ? first : index_at(size - 1) + 1; }

  /// How many consecutive indices start at a position.
  constexpr std::int64_t run_at(std::int64_t position) const {
    return gap == 0 ? size - position : std::min(stripe - (position + lead) % stripe, size - position);
  }

  constexpr Batch slice(std::int64_t offset, std::int64_t count) const {
    return {index_at(offset), count, stripe, gap, (lead + offset) % stripe};
  }

  bool contains(const Batch& other) const;
  bool operator==(const Batch&) const = default;
};

/// The values that each sample has.
struct Layout {
  Names states;
  Names parameters;
  bool has_t0 = false;
  bool has_t_end = false;  ///< otherwise each sample has `steps`

  /// The states, the parameters, `t0` if any, and then `t_end` or `steps`.
  Names value_names() const;
};

/// Throws InputError if a name stands twice or is one of covey's own.
void validate(const Layout& layout);

/// Throws InputError if the batch is beyond covey's limits.
void validate(const Batch& batch);

template <class M>
Layout layout_of() {
  return {Names(M::states.begin(), M::states.end()), Names(M::parameters.begin(), M::parameters.end())};
}

}  // namespace covey
