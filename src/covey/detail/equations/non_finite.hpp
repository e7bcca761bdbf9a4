#pragma once

#include "covey/detail/equations/equations.hpp"

namespace covey::equations {

/// The last good point of a sample that has ended as non_finite.
struct LastPoint {
  double t;
  std::vector<double> states, parameters;
  double step;  ///< of rk4; or for an adaptive method, more than it can have tried last. It is signed
  bool is_adaptive;
  bool is_float32;
};

/// Replays the step that failed, and names the first operation that gave no finite number, with its line and
/// its operands. Empty if it finds none.
std::string explain_non_finite(const Equations& model, const LastPoint& point);

}  // namespace covey::equations
