#pragma once

#include "covey/ensemble/layout.hpp"
#include "covey/kernels/reverse/adjoint_lanes.hpp"

namespace covey::reverse {

/// Takes the weights back through an instant. Each member is the transpose of what stepwise::Instants and
/// TimeShifts do to tangents there, and works at the lanes' point.
template <class Real>
class AdjointInstants {
 public:
  using T = typename AdjointLanes<Real>::T;
  using Mask = MaskOf<T>;

  AdjointInstants(AdjointLanes<Real>& lanes, const Layout& layout, Arena<T>& arena)
      : lanes_(lanes),
        events_(layout.events),
        first_switch_(layout.first_switch()),
        other_(arena, lanes.inputs.states),
        positions_(arena, lanes.inputs.features.events),
        first_root_(arena, lanes.adjoint.states()) {}

  /// The weight of the shift that the last change at this instant had.
  T of_shift{0};

  /// A step lies between any two instants.
  void leave(const Mask& where) {
    set_where(where, of_shift, T(0));
    set_where(where, of_root_, T(0));
    has_root_ = has_root_ && !where;
  }

  void undo_settling(const Mask& where, const T& t, const Mask& takes_root) {
    if (lanes_.inputs.features.modes > 0) {
      lanes_.model.code().derivative(t, lanes_.point(), lanes_.model_constants, other_);
      lanes_.settle_modes(t);
      lanes_.model.code().derivative(t, lanes_.point(), lanes_.model_constants, lanes_.slope);
      for (int k = 0; k < lanes_.inputs.states; ++k)
        set_where(where, of_shift, of_shift + lanes_.times(lanes_.weights[k], other_[k] - lanes_.slope[k]));
    }
    hand_to_root(where && takes_root);
  }

  void undo_firing(int event, const Mask& where, const T& t, const T& position, const Mask& takes_root) {
    const AdjointInputs& inputs = lanes_.inputs;
    positions_[event] = lanes_.constants[inputs.position()] = position;
    lanes_.constants[inputs.event()] = T(event);
    lanes_.model.code().after_event(event, &t, positions_, lanes_.point(), lanes_.model_constants, other_);
    T gain = -lanes_.along_slope(t, other_, lanes_.weights);
    for (int k = 0; k < inputs.states; ++k) {
      lanes_.constants[inputs.of_state_after_event(k)] = lanes_.weights[k];
      set_where(where, lanes_.weights[k], T(0));
    }
    gain = gain + lanes_.pull_back(t);
    lanes_.add_pulled(where);
    set_where(where, of_shift, of_shift + gain + lanes_.along_slope(t, lanes_.point(), lanes_.weights));
    if (!events_[event].is_scheduled) return hand_to_root(where && takes_root);
    lanes_.constants[inputs.of_event_time(event)] = of_shift;
    lanes_.pull_back(t);
    lanes_.add_pulled(where);
    set_where(where, of_shift, T(0));
  }

  /// The first root of an instant gives its shift. Switches that part ways as an input moves have none.
  void undo_root(int condition, const Mask& where, const T& t) {
    hand_to_root(where);
    lanes_.constants[lanes_.inputs.of_condition(condition)] = T(1);
    const T by_time = lanes_.pull_back(t);
    const T rate = by_time + lanes_.along_slope(t, lanes_.point(), lanes_.pulled);
    // A value that jumps does not tell how the time of its stop shifts.
    const T factor = covey::select(condition < lanes_.inputs.features.stops ? rate == T(0) : nowhere<T>(),
                                   T(0), -of_root_ / rate);
    for (int k = 0; k < lanes_.adjoint.states(); ++k) {
      const T gain = covey::select(of_root_ == T(0), T(0), lanes_.times(factor, lanes_.pulled[k]));
      T& weight = lanes_.weights[k];
      const Mask differs = covey::abs(gain - first_root_[k]) > T(1e-3) * covey::abs(gain);
      if (condition >= first_switch_) set_where(where && has_root_ && differs, weight, T(NAN));
      set_where(where && !has_root_, weight, weight + gain);
      set_where(where && !has_root_, first_root_[k], gain);
    }
    has_root_ = has_root_ || where;
  }

 private:
  void hand_to_root(const Mask& where) {
    set_where(where, of_root_, of_root_ + of_shift);
    set_where(where, of_shift, T(0));
  }

  AdjointLanes<Real>& lanes_;
  const std::vector<EventColumns>& events_;
  int first_switch_;
  Rows<T, -1> other_, positions_, first_root_;
  T of_root_{0};
  Mask has_root_ = nowhere<T>();
};

}  // namespace covey::reverse
