#pragma once

#include <limits>

#include "covey/detail/base/status.hpp"
#include "covey/detail/kernels/stepwise/tape.hpp"
#include "covey/detail/models/features.hpp"
#include "covey/detail/simd/rows.hpp"

namespace covey::stepwise {

/// The samples that one thread has in hand: one in each lane of T. Counts are held as numbers of that type,
/// so that masks apply to them, and they never pass Timeline::block.
template <class System>
struct Lanes {
  using Real = typename System::Real;
  using T = typename System::T;

  Rows<T, System::known_states> y;
  Rows<T, System::known_parameters> parameters;
  Rows<T, System::known_constants> constants;
  Rows<T, System::known_memory> memory;  ///< see Features
  // These two are set when a lane is to be stored, and the second only if its end may move.
  Rows<T, System::known_helper_rows> helpers;
  Rows<T, (System::known_directions != 0 ? System::known_states : 0)> derivative;

  /// The model's time is `origin + elapsed`. The origin is t0, or under a fixed step the Segment's base.
  T origin{0}, elapsed{0};
  T direction{1};       ///< of the time: 1 or -1
  T size{0};            ///< of the next step; signed only if it is fixed
  T span{0}, ideal{0};  ///< adaptive: from t0 to t_end; and see StepControl
  T offset{0};          ///< fixed: the Segment's
  /// Fixed: how much of a step is done, and in how many pieces, where instants split it. A lane is stored
  /// only between whole steps.
  T part{0}, pieces{0};
  T longest_piece{1};  ///< with noise: the share of the step that the next piece may take
  T next_save{0};      ///< since the origin; NaN if there is none
  /// How far from the origin the next scheduled instant lies, and the next switch whose time is known.
  T next_instant = T(HUGE_VAL), next_switch = T(HUGE_VAL);

  T is_new{0};         ///< 1 until a sample that has made no attempt is primed
  T must_begin{0};     ///< 1 minus the mark `has_begun_row`, until the sample is primed
  T allowed_steps{0};  ///< the attempts that it may still make; 0 in an idle lane
  T accepted{0}, rejected{0};
  T outcome{0};  ///< a Status
  T stop{0};
  T stiffness{0};  ///< see SwitchingStepper

  // With noise: the halves of the number of the sample's path, and the steps that it had taken when it came
  // to its lane.
  std::uint32_t path_words[2][System::lanes] = {};
  int steps_at_load[System::lanes] = {};

  Tape<T>* tape = nullptr;  ///< only for reverse mode

  KOKKOS_FUNCTION Lanes(const System& system, Arena<T>& arena)
      : y(arena, system.states()),
        parameters(arena, system.shape().parameters),
        constants(arena, system.shape().constants),
        memory(arena, system.features().memory_rows(system.features().helpers, system.directions())),
        helpers(arena, system.features().helper_rows(system.directions())),
        derivative(arena, system.directions() > 0 ? system.states() : 0) {}

  KOKKOS_FORCEINLINE_FUNCTION T now(bool is_adaptive) const {
    return is_adaptive ? origin + elapsed : covey::fma(offset, size, origin) + part;
  }

  /// The least distance from the origin that counts as this one. Three doses 0.1 apart must end at 0.3,
  /// whichever way that rounds.
  KOKKOS_FORCEINLINE_FUNCTION T or_just_short_of(const T& distance) const {
    constexpr Real epsilon = std::numeric_limits<Real>::epsilon();
    return covey::fma(T(1 - 4 * epsilon), distance, T(-2 * epsilon) * covey::abs(origin));
  }

  /// The model reads its modes among its constants.
  KOKKOS_FORCEINLINE_FUNCTION void hand_over_modes(const Features& features) {
    for (int k = 0; k < features.modes; ++k) constants[k] = memory[features.mode(k)];
  }

  /// Ends the samples of these lanes, unless they have ended.
  KOKKOS_FORCEINLINE_FUNCTION void end(const MaskOf<T>& where, Status status) {
    set_where(where && outcome == T(0), outcome, T(static_cast<int>(status)));
    set_where(where, allowed_steps, T(0));
  }

  KOKKOS_FORCEINLINE_FUNCTION bool is_taped() const { return System::may_be_taped && tape != nullptr; }

  /// Adds an entry with the present modes and states, and then `count` further rows.
  template <class... Details>
  COVEY_CALLED_FUNCTION void add_to_tape([[maybe_unused]] const System& system,
                                         [[maybe_unused]] typename Tape<T>::Kind kind,
                                         [[maybe_unused]] int number, [[maybe_unused]] const MaskOf<T>& where,
                                         [[maybe_unused]] const T* more, [[maybe_unused]] int count,
                                         [[maybe_unused]] const Details&... time_and_details) {
    if constexpr (System::may_be_taped) {
      if (!covey::any_of(where)) return;
      const T head[Tape<T>::head_rows]{covey::select(where, T(1), T(0)), time_and_details...};
      tape->entries.push_back({kind, number, tape->rows.size()});
      tape->append(head, Tape<T>::head_rows);
      tape->append(constants, system.features().modes);
      tape->append(y, system.states());
      tape->append(more, count);
    }
  }
};

}  // namespace covey::stepwise
