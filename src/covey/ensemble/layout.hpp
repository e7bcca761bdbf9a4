#pragma once

#include <cstdint>

#include "covey/base/text.hpp"

namespace covey {

/// Consecutive samples of a study, by global index: the unit of work.
struct Batch {
  std::int64_t first = 0;
  std::int64_t size = 0;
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
