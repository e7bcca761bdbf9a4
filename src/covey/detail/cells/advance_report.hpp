#pragma once

#include "covey/detail/loops/options.hpp"

namespace covey {

struct AdvanceReport {
  // These six count this rank's own cells, wherever they ran.
  std::int64_t cells = 0;  ///< within the mask
  std::int64_t steps = 0;
  std::int64_t rejected = 0;
  std::int64_t retried = 0;   ///< the cells that needed a second try
  std::int64_t failed = 0;    ///< the cells that keep their starting states
  std::int64_t doubtful = 0;  ///< without a tolerance, the cells whose solutions did not agree

  std::int64_t sent = 0;           ///< cells, to other ranks
  std::int64_t received = 0;       ///< cells, from other ranks
  std::int64_t attempts_here = 0;  ///< the steps that this rank has attempted, for any rank's cells
  double seconds = 0;
  double balancing_seconds = 0;  ///< the part of that in which it moved cells, or waited for other ranks
  RunReport run = {};            ///< of the first try
};

}  // namespace covey
