#pragma once

#include <vector>

#include "covey/detail/methods/model_table.hpp"
#include "covey/detail/methods/steps_on_rows.hpp"
#include "covey/detail/methods/timeline.hpp"

namespace covey::table {

/// The rows of the samples that a thread has in hand under a fixed step, and the model's functions on them.
/// T is a bank or a lone number.
template <class T>
class Stepping {
 public:
  Stepping(const Outline& shape, const FunctionTable& functions)
      : shape_(shape),
        functions_(functions),
        rows_(1 + clock_rows + shape.states + shape.parameters + shape.constants + shape.step_constants +
                  (shape.has_steps ? 0 : 3 * shape.states),
              T(0)) {}

  T* h() { return rows_.data(); }
  T* clock() { return h() + 1; }
  T* y() { return clock() + clock_rows; }
  T* parameters() { return y() + shape_.states; }
  /// With those of the step, of which the first is its length.
  T* constants() { return parameters() + shape_.parameters; }

  /// From the parameters, for steps of `dt`.
  void prepare(const T& dt) {
    functions_.call(Function::prepare, {parameters(), constants()});
    functions_.call(Function::fit, {&dt, constants(), step_constants()});
  }

  void fit_to_h() {
    if (covey::any_of(*h() != *step_constants()))
      functions_.call(Function::fit, {h(), constants(), step_constants()});
  }

  void take_steps(T* state, const Turns& turns, bool is_masked) {
    if (shape_.has_steps) {
      functions_.call(is_masked ? Function::masked_step : Function::step, {clock(), constants(), state},
                      turns);
    } else {
      take_steps_by_stages(state, turns, is_masked);
    }
  }

 private:
  T* step_constants() { return constants() + shape_.constants; }

  [[gnu::noinline]] void take_steps_by_stages(T* state, const Turns& turns, bool is_masked) {
    const auto derivative = [&](const T& t, const T* at, T* out) {
      functions_.call(Function::derivative, {&t, at, constants(), out});
    };
    const T* lengths = step_constants();
    for (int j = turns.from; j < turns.to; ++j) {
      const T t = covey::fma(clock()[offset_row] + T(j), lengths[0], clock()[base_row]);
      const T* next = on_rows::rk4_step<0, T>(shape_.states, derivative, t, lengths, state,
                                              step_constants() + shape_.step_constants);
      const MaskOf<T> moves = T(j) < (is_masked ? clock()[hold_row] : T(turns.to));
      for (int k = 0; k < shape_.states; ++k) state[k] = covey::select(moves, next[k], state[k]);
    }
  }

  const Outline& shape_;
  const FunctionTable& functions_;
  std::vector<T> rows_;
};

}  // namespace covey::table
