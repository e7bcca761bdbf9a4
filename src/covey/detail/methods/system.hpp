#pragma once

// A system is a model as the general steppers see it: its Functions over rows of the number type `T`, and the
// lengths of those rows. ThreadSystem is one for a GPU's lone sample, and BankSystem one for a CPU's bank.
// Its `states` include any tangents, and its `own_states` are the first of them.

#include "covey/detail/methods/model_table.hpp"
#include "covey/detail/simd/rows.hpp"

namespace covey {

/// Where a step starts, in each lane.
template <class T>
struct StepStart {
  T t;
  T h;
  const T* y;
  const T* constants;
};

/// The lengths that the compiler knows, which lets a GPU hold rows in registers. Without a Code they are all
/// -1.
template <class Code = void>
struct KnownSizes {
  static constexpr bool is_known = !std::is_void_v<Code>;
  static constexpr Shape known = [] {
    if constexpr (is_known) return Code::shape;
    if constexpr (!is_known) return Shape{};
  }();
  static constexpr int known_states = is_known ? known.states : -1;
  static constexpr int known_own_states = is_known ? known.own_states : -1;
  static constexpr int known_directions = is_known ? known.directions : -1;
  static constexpr int known_parameters = is_known ? known.parameters : -1;
  static constexpr int known_constants = is_known ? known.constants : -1;
  static constexpr int known_conditions = is_known ? known.features.conditions : -1;
  static constexpr int known_modes = is_known ? known.features.modes : -1;
  static constexpr int known_events = is_known ? known.features.events : -1;
  static constexpr int known_helper_rows = is_known ? known.features.helper_rows(known.directions) : -1;
  static constexpr int known_algebraic = is_known ? known.features.algebraic : -1;
  static constexpr int known_processes = is_known ? known.features.processes : -1;
  static constexpr int known_step_inputs = is_known ? known.features.step_inputs : -1;
  static constexpr int known_condition_diffusion = is_known ? known.features.condition_diffusion : -1;
  static constexpr int known_schedule = is_known ? known.features.events + schedule_rows : -1;
  static constexpr int known_memory =
      is_known ? known.features.memory_rows(known.features.helpers, known.directions) : -1;

  /// A larger model's loops take their counts from memory, so that they are not unrolled. Unrolled, they
  /// would spill more than the rows themselves take, and be slow to compile.
  static constexpr bool fits_in_registers = is_known && known.states <= 8;

  /// So many rows if the sizes are known.
  static constexpr int if_known(int rows) { return is_known ? rows : -1; }
};

/// `Code` has a constant `shape`, and `call<Function, Real>`. That of typed equations also tells what
/// known_run.hpp asks.
template <class CodeType, class RealType>
struct ThreadSystem : KnownSizes<CodeType> {
  using Code = CodeType;
  using Real = RealType;
  using T = Real;
  static constexpr int lanes = 1;
  static constexpr bool may_be_taped = false;
  using KnownSizes<CodeType>::fits_in_registers;

  Code code;
  int state_count = Code::shape.states;
  int own_state_count = Code::shape.own_states;

  KOKKOS_FORCEINLINE_FUNCTION static constexpr Shape shape() {
    constexpr Shape copy = Code::shape;
    return copy;
  }
  KOKKOS_FORCEINLINE_FUNCTION int states() const { return fits_in_registers ? shape().states : state_count; }
  KOKKOS_FORCEINLINE_FUNCTION int own_states() const {
    return fits_in_registers ? shape().own_states : own_state_count;
  }
  KOKKOS_FORCEINLINE_FUNCTION static constexpr int directions() { return shape().directions; }
  KOKKOS_FORCEINLINE_FUNCTION static constexpr Features features() { return shape().features; }

  KOKKOS_FORCEINLINE_FUNCTION static MatrixEntry jacobian_entry([[maybe_unused]] int k) {
    if constexpr (shape().jacobian_entries > 0) return Code::jacobian_entries()[k];
    return {};
  }

  template <Function F>
  KOKKOS_FORCEINLINE_FUNCTION void call(const Arguments& arguments, const Turns& turns, int /*block*/) const {
    code.template call<F, Real>(arguments, turns);
  }
};

#ifdef COVEY_ON_CPU

template <class RealType, class Number = StepwiseRow<RealType>>
struct BankSystem : KnownSizes<> {
  using Code = void;
  using Real = RealType;
  using T = Number;
  static constexpr int lanes = lanes_of<T>;
  static constexpr bool may_be_taped = lanes > 1;

  /// The model must outlive it.
  explicit BankSystem(const ModelTable& model)
      : pattern(model.shape.pattern ? &*model.shape.pattern : nullptr),
        shape_(model.shape),
        functions_(lanes > 1 ? model.bank.get() : model.lone.get()) {}

  const Shape& shape() const { return shape_; }
  int states() const { return shape_.states; }
  int own_states() const { return shape_.own_states; }
  int directions() const { return shape_.directions; }
  const Features& features() const { return shape_.features; }

  MatrixEntry jacobian_entry(int k) const { return pattern->jacobian[k]; }

  template <Function F>
  void call(const Arguments& arguments, const Turns& turns, int block) const {
    functions_->call(block >= 0 && shape_.has_event_blocks ? for_block(F, block) : F, arguments, turns);
  }

  const SparsePattern* pattern;  ///< null for a dense Jacobian

 private:
  Shape shape_;
  const FunctionTable* functions_;
};

#endif

/// The address of an argument's first row. It may be one row, a pointer, or Rows.
template <class T, class Argument>
KOKKOS_FORCEINLINE_FUNCTION const void* first_row_of(Argument& argument) {
  if constexpr (std::is_same_v<std::remove_const_t<Argument>, T>) {
    return &argument;
  } else {
    return static_cast<const T*>(argument);
  }
}

template <Function F, class System, class... Argument>
KOKKOS_FORCEINLINE_FUNCTION void call(const System& system, Argument&&... arguments) {
  system.template call<F>({first_row_of<typename System::T>(arguments)...}, {}, -1);
}

/// The same for a function that may have a form for the block of this event. A negative number is no event.
template <Function F, class System, class... Argument>
KOKKOS_FORCEINLINE_FUNCTION void call_for_event(const System& system, int event, Argument&&... arguments) {
  system.template call<F>({first_row_of<typename System::T>(arguments)...}, {},
                          event >= 0 ? event / events_in_block : -1);
}

/// Calls `visit(k)` for each state that has a derivative, and for its tangents.
template <class System, class Visit>
KOKKOS_FORCEINLINE_FUNCTION void for_each_differential(const System& system, const Visit& visit) {
  const int algebraic = system.features().algebraic;
  const int block = algebraic > 0 ? system.own_states() : system.states();
  for (int first = 0, end = system.states(); first < end; first += block) {
    for (int k = first; k < first + block - algebraic; ++k) visit(k);
  }
}

}  // namespace covey
