#pragma once

#include <Kokkos_Macros.hpp>

#include "covey/detail/base/draw_order.hpp"
#include "covey/detail/ensemble/outputs.hpp"
#include "covey/detail/models/trigger.hpp"

namespace covey::stepwise {

struct EventRule {
  int condition;  ///< among the watched ones; negative if the event is scheduled
  int keep;
  int first_kept;  ///< among the output planes
  int stop;        ///< the number that results give it as a stop; 0 if it never ends a sample
  double stop_after;
};

/// A helper that has reductions, and which of them.
struct ReducedRule {
  int helper;
  Form form;
  bool has_greatest, has_least, has_integral;
};

struct OutputRule {
  Reduction reduction;
  int source;  ///< a helper, or for a reduction its position among the reduced ones
};

/// What a run's conditions, events and outputs are, as the kernels read it. The lists are in the device's
/// memory.
struct Rules {
  const Watch* watches;
  const EventRule* events;
  const ReducedRule* reduced;
  const OutputRule* outputs;
  const int* saved_helpers;
  const int* inputs;  ///< of the sensitivities, as Layout has them
  int reduced_count, output_count, saved_helper_count;
  int output_planes;
  int first_switch;  ///< among the conditions
  bool has_curves;   ///< whether any condition or reduced helper is not straight
  bool may_slide;    ///< along any switch

  int t0_direction, t_end_direction;  ///< negative if there is no sensitivity by it
  bool has_t_end;                     ///< otherwise the end moves with t0
  bool can_stop;
  bool saves_tangents;

  const int* processes;  ///< their numbers
  std::uint64_t seed;
  bool refines_paths;  ///< see Solver
  int noise_rounds;
  DrawOrder draw_order;

  /// How the end of a sample that finishes moves in a direction.
  KOKKOS_FUNCTION bool moves_end(int direction) const {
    return direction == t_end_direction || (direction == t0_direction && !has_t_end);
  }
  KOKKOS_FUNCTION bool may_move_end() const { return can_stop || t0_direction >= 0 || t_end_direction >= 0; }
};

}  // namespace covey::stepwise
