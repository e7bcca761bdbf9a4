#pragma once

#include "covey/base/status.hpp"
#include "covey/lanes/rows.hpp"

namespace covey::stepwise {

/// The samples that one thread has in hand: one in each lane of T. Counts are held as numbers of that type,
/// so that masks apply to them, and they never pass Timeline::block.
template <class System>
struct Lanes {
  using T = typename System::T;

  Rows<T, System::known_states> y;
  Rows<T, System::known_parameters> parameters;
  Rows<T, System::known_constants> constants;
  Rows<T, System::known_stops> stop_values;

  /// The model's time is `origin + elapsed`. The origin is t0, or under a fixed step the Segment's base.
  T origin{0}, elapsed{0};
  T size{0};            ///< of the next step; signed only if it is fixed
  T span{0}, ideal{0};  ///< adaptive: from t0 to t_end; and see StepControl
  T offset{0};          ///< fixed: the Segment's
  T next_save{0};       ///< since the origin; NaN if there is none

  T is_new{0};         ///< 1 until a sample that has made no attempt is primed
  T allowed_steps{0};  ///< the attempts that it may still make; 0 in an idle lane
  T accepted{0}, rejected{0};
  T outcome{0};  ///< a Status
  T stop{0};

  KOKKOS_FUNCTION Lanes(const System& system, Arena<T>& arena)
      : y(arena, system.states()),
        parameters(arena, system.parameters()),
        constants(arena, system.constants()),
        stop_values(arena, system.stops()) {}

  /// Ends the samples of these lanes, unless they have ended.
  KOKKOS_FORCEINLINE_FUNCTION void end(const MaskOf<T>& where, Status status) {
    outcome = covey::select(where && outcome == T(0), T(static_cast<int>(status)), outcome);
    allowed_steps = covey::select(where, T(0), allowed_steps);
  }
};

}  // namespace covey::stepwise
