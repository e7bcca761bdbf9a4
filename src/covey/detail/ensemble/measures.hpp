#pragma once

#include <vector>

#include "covey/detail/ensemble/layout.hpp"

namespace covey {

/// What an error in one column is measured against: the largest size that its quantity has along the path.
/// An error in a state that passes through zero is no larger for that.
struct Measure {
  enum class Kind : std::uint8_t {
    state,
    output,
    count,
    time,  ///< its size is the time since t0
    sensitivity,
    none  ///< which of two equal peaks is the higher is no matter of accuracy
  };

  Kind kind;
  int peak_row = -1;  ///< among the PeakRows; negative if the column's own value is its size
  // A sensitivity is the derivative of this column in this direction.
  int subject = -1;
  int direction = -1;
  int depth_row = -1;  ///< among the PeakRows, for the value of a state or a helper
};

/// One for each summarised column, and then one for the time at which the sample ends.
std::vector<Measure> measures_of(const Layout& layout);

/// The names of those columns.
Names measured_names(const Layout& layout);

}  // namespace covey
