#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <limits>
#include <string>
#include <string_view>
#include <vector>

#include "covey/detail/base/draw_order.hpp"
#include "covey/detail/methods/methods.hpp"

namespace covey {

/// Any method with its settings, chosen at run time. Rk4 and each Adaptive convert to it.
struct Solver {
  double dt = 0;  ///< the fixed step; otherwise the first step, or 0 to have one picked
  std::int64_t max_steps = 1'000'000'000;
  Scheme scheme = Scheme::rk4;
  double rtol = 1e-6;
  double atol = 1e-9;
  double max_dt = std::numeric_limits<double>::infinity();
  bool linear = false;                     ///< see LinearRk4
  std::vector<double> atol_by_state = {};  ///< in place of `atol`, unless it is empty
  std::uint64_t seed = 0;                  ///< of the noise
  /// Whether its noise continues the paths of a run with twice the step, in place of drawing others.
  bool refines_paths = false;
  int noise_rounds = 8;  ///< of the generator; 7 for the paths of a checkpoint of format 5
  /// Whether `atol` is a share of each state's own size in each sample, and no amount.
  bool scales_atol = false;
  /// Above 0, each sample is solved again until its error is within this share of its size. It needs
  /// `scales_atol`.
  double allowed_error = 0;
  /// The states whose rate is linear with constant factors, so that no trace of them can grow back.
  std::vector<int> linear_states = {};
  /// Those that only events change. They are flags, counts and settings, whose sizes say nothing of the
  /// others.
  std::vector<int> still_states = {};
  DrawOrder draw_order = {};  ///< of the noise

  double atol_of(std::size_t state) const { return atol_by_state.empty() ? atol : atol_by_state.at(state); }
  double largest_atol() const { return atol_by_state.empty() ? atol : std::ranges::max(atol_by_state); }
  constexpr bool is_adaptive() const { return facts_of(scheme).is_adaptive; }
  /// The degree of a step's polynomial under `taylor`, and else 0.
  int taylor_order() const;
};

/// A stiff problem under an explicit method creeps on for ever, so the cap is lower than for a fixed step.
inline constexpr std::int64_t default_adaptive_steps = 1'000'000;

/// A method under which each sample has its own step size.
template <Scheme Kind>
struct Adaptive {
  double rtol = Solver{}.rtol;
  double atol = Solver{}.atol;
  double dt = 0;
  double max_dt = Solver{}.max_dt;
  std::int64_t max_steps = default_adaptive_steps;

  operator Solver() const { return {dt, max_steps, Kind, rtol, atol, max_dt}; }
};

using Dopri5 = Adaptive<Scheme::dopri5>;
using Rkf78 = Adaptive<Scheme::rkf78>;
using Rodas4 = Adaptive<Scheme::rodas4>;
using Tsit5 = Adaptive<Scheme::tsit5>;
using Dop853 = Adaptive<Scheme::dop853>;
using Rodas5p = Adaptive<Scheme::rodas5p>;
using Taylor = Adaptive<Scheme::taylor>;
using Auto = Adaptive<Scheme::automatic>;

/// A setting that cannot be used, and why.
struct SolverFault {
  std::string key;  ///< empty if there is none
  double value;
  std::string cause;
};

SolverFault fault_in(const Solver& solver, bool float32);

}  // namespace covey
