#pragma once

#include "covey/detail/ensemble/layout.hpp"
#include "covey/detail/kernels/reverse/adjoint_lanes.hpp"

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
        other_(arena, lanes.inputs.states),
        positions_(arena, lanes.inputs.features.events),
        of_roots_(arena, lanes.inputs.features.conditions) {
    for (int condition = lanes.inputs.features.stops; const EventColumns& event : events_)
      conditions_.push_back(event.is_scheduled ? -1 : condition++);
  }

  /// The weight of the shift that the last change at this instant had.
  T of_shift{0};
  /// What stands for the shift of a stop whose value has no rate: NaN where the time itself has a weight.
  T unknown_shift{0};

  /// A step lies between any two instants.
  void leave(const Mask& where) {
    set_where(where, of_shift, T(0));
    for (int k = 0; k < lanes_.inputs.features.conditions; ++k) set_where(where, of_roots_[k], T(0));
  }

  /// The `asked_modes` say where the states may slide.
  void undo_settling(const Mask& where, const T& t, const T& root, const T& root_of_stop,
                     const T* asked_modes) {
    hand_to_roots(where, root_of_stop);
    if (lanes_.inputs.features.modes > 0) {
      call<Function::derivative>(lanes_.model, t, lanes_.point(), lanes_.model_constants, other_);
      lanes_.set_modes(asked_modes);
      lanes_.settle_modes(t);
      call<Function::derivative>(lanes_.model, t, lanes_.point(), lanes_.model_constants, lanes_.derivative);
      for (int k = 0; k < lanes_.inputs.states; ++k)
        set_where(where, of_shift,
                  of_shift + lanes_.times(lanes_.weights[k], other_[k] - lanes_.derivative[k]));
    }
    hand_to_roots(where, root);
  }

  /// The lanes have the modes after it.
  void undo_flip(int condition, const Mask& where, const T& t, const T& sign, const T* earlier_modes) {
    call<Function::derivative>(lanes_.model, t, lanes_.point(), lanes_.model_constants, other_);
    lanes_.set_modes(earlier_modes);
    call<Function::derivative>(lanes_.model, t, lanes_.point(), lanes_.model_constants, lanes_.derivative);
    T gain(0);
    for (int k = 0; k < lanes_.inputs.states; ++k)
      gain = gain + lanes_.times(lanes_.weights[k], lanes_.derivative[k] - other_[k]);
    set_where(where, of_roots_[condition], covey::fma(sign, gain, of_roots_[condition]));
  }

  void undo_firing(int event, const Mask& where, const T& t, const T& position, const Mask& takes_root) {
    const AdjointInputs& inputs = lanes_.inputs;
    positions_[event] = lanes_.constants[inputs.position()] = position;
    lanes_.constants[inputs.event()] = T(event);
    call_for_event<Function::after_event>(lanes_.model, event, T(event), t, positions_, lanes_.point(),
                                          lanes_.model_constants, other_);
    T gain = -lanes_.along_derivative(t, other_, lanes_.weights);
    for (int k = 0; k < inputs.states; ++k) {
      lanes_.constants[inputs.of_state_after_event(k)] = lanes_.weights[k];
      set_where(where, lanes_.weights[k], T(0));
    }
    gain = gain + lanes_.pull_back(t);
    lanes_.add_pulled(where);
    set_where(where, of_shift, of_shift + gain + lanes_.along_derivative(t, lanes_.point(), lanes_.weights));
    if (!events_[event].is_scheduled) return hand_to_root(where && takes_root, conditions_[event]);
    lanes_.constants[inputs.of_event_time(event)] = of_shift;
    lanes_.pull_back(t);
    lanes_.add_pulled(where);
    set_where(where, of_shift, T(0));
  }

  /// The first root that was located at an instant gives the shift of a stop.
  void undo_root(int condition, const Mask& where, const T& t, const Mask& was_located) {
    hand_to_root(where && was_located, condition);
    T& of_root = of_roots_[condition];
    lanes_.constants[lanes_.inputs.of_condition(condition)] = T(1);
    const T by_time = lanes_.pull_back(t);
    const T rate = by_time + lanes_.along_derivative(t, lanes_.point(), lanes_.pulled);
    // A value that jumps does not tell how the time of its stop shifts.
    const T factor = covey::select(condition < lanes_.inputs.features.stops ? rate == T(0) : nowhere<T>(),
                                   unknown_shift, -of_root / rate);
    for (int k = 0; k < lanes_.adjoint.states(); ++k) {
      const T gain = covey::select(of_root == T(0), T(0), lanes_.times(factor, lanes_.pulled[k]));
      set_where(where, lanes_.weights[k], lanes_.weights[k] + gain);
    }
    set_where(where, of_root, T(0));
  }

 private:
  void hand_to_root(const Mask& where, int condition) {
    set_where(where, of_roots_[condition], of_roots_[condition] + of_shift);
    set_where(where, of_shift, T(0));
  }

  /// Each lane names its own condition, or none.
  void hand_to_roots(const Mask& where, const T& condition) {
    if (!covey::any_of(where && condition >= T(0))) return;
    for (int k = 0; k < lanes_.inputs.features.conditions; ++k) hand_to_root(where && condition == T(k), k);
  }

  AdjointLanes<Real>& lanes_;
  const std::vector<EventColumns>& events_;
  std::vector<int> conditions_;  ///< of each event; negative if it is scheduled
  Rows<T, -1> other_, positions_, of_roots_;
};

}  // namespace covey::reverse
