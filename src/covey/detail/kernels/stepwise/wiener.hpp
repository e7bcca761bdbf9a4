#pragma once

#include "covey/detail/kernels/stepwise/lanes.hpp"
#include "covey/detail/kernels/stepwise/rules.hpp"
#include "covey/detail/methods/normals.hpp"

namespace covey::stepwise {

/// The lanes' Wiener processes, as standard normal numbers. Each is a function of the seed, the sample's
/// index, the process, the step and the place within the step, so nothing is carried from one to the next.
template <class System>
class Wiener {
 public:
  using T = typename System::T;

  KOKKOS_FUNCTION Wiener(const System& system, const Rules& rules, Lanes<System>& lanes)
      : system_(system), rules_(rules), lanes_(lanes) {}

  /// A step is halved at most so often. Within such a part the path is straight.
  static constexpr int depth = 14;

  /// The normals among the StepInputs, for the whole step that lies so far `ahead`.
  KOKKOS_FUNCTION void draw_step(int ahead, T* out, int stride = 1) {
    for (int k = 0; k < processes(); ++k) {
      const Place place{ahead, T(0), rules_.processes[k]};
      T* const own = out + k * normals_each() * stride;
      if (rules_.refines_paths) {
        refine(place, own, stride);
      } else {
        for (int stream = 0; stream < normals_each(); ++stream) own[stream * stride] = draw(place, stream, 0);
      }
    }
  }

  /// The same for several whole steps, in the rows that Function::quiet_step takes.
  KOKKOS_FUNCTION void draw_window(int ahead, int steps, T* out) {
    const int stride = system_.features().rows_of_normal();
    if (rules_.refines_paths) {
      for (int j = 0; j < steps; ++j) draw_step(ahead + j, out + j, stride);
      return;
    }
    for (int k = 0; k < system_.features().normals(); ++k)
      draw_steps({ahead, T(0), rules_.processes[k / normals_each()]}, k % normals_each(), 0, steps,
                 out + k * stride);
  }

  /// How far a process is from its straight line a `share` of the way through the step, in units of the
  /// step's standard deviation. This is Lévy's construction, which halves the step again and again.
  KOKKOS_FUNCTION T bridge_at(int process, const T& share) {
    const int halving = rules_.refines_paths ? 1 : 0;
    T node(1);
    for (int lane = 0; lane < System::lanes && halving > 0; ++lane)
      set_lane(node, lane, 2 + (step_of(lane, 0) & 1));
    // The rounding spares the deep levels for a share that is meant to be a half or a quarter.
    T within = covey::floor(covey::fma(share, T(1 << 20), T(0.5))) * T(1.0 / (1 << 20));
    set_where(within >= T(1), within, T(0));
    T sum(0);
    T scale(1);
    for (int level = 0; level < depth && covey::any_of(within > T(0)); ++level) {
      const Place place{0, level + halving > 0 ? node : T(0), rules_.processes[process]};
      const T kink = level + halving > 0 ? draw(place, halving_stream, halving)
                                         : kink_of(draw(place, 1, 0), draw(place, 2, 0));
      sum = covey::fma(scale * covey::min(within, T(1) - within), kink, sum);
      const T side = covey::floor(within + within);
      node = node + node + side;
      within = within + within - side;
      scale = scale * T(root_of_half);
    }
    return sum;
  }

  /// The second normal of a piece that is less than its step.
  KOKKOS_FUNCTION T draw_slope_of_piece(int process) {
    return draw({0, lanes_.pieces, rules_.processes[process]}, piece_stream, 0);
  }

  /// Exponential, with the mean 1. The `number` is that of a condition, or beyond those of an extreme.
  KOKKOS_FUNCTION T draw_for_bridge(int number) {
    const Place place{0, lanes_.pieces, number};
    const T first = draw(place, bridge_stream, 0);
    const T second = draw(place, bridge_stream + 1, 0);
    return T(0.5) * covey::fma(first, first, second * second);
  }

 private:
  /// The first two give a step's increment and the slope of its noise, and the next two the rest of its
  /// halves.
  static constexpr int bridge_stream = 4;
  static constexpr int halving_stream = 6;
  static constexpr int piece_stream = 7;
  static constexpr double root_of_half = 0.70710678118654752;
  static constexpr double root_of_three_quarters = 0.86602540378443865;

  struct Place {
    int ahead;
    T piece;     ///< or the part of the step that is halved, numbered as in a heap
    int number;  ///< of a process or a condition
  };

  KOKKOS_FORCEINLINE_FUNCTION int processes() const { return system_.features().processes; }
  KOKKOS_FORCEINLINE_FUNCTION int normals_each() const {
    return system_.features().normals() > processes() ? 2 : 1;
  }
  KOKKOS_FORCEINLINE_FUNCTION int step_of(int lane, int ahead) const {
    return lanes_.steps_at_load[lane] + static_cast<int>(lane_of(lanes_.accepted, lane)) + ahead;
  }

  /// A counter serves four steps. With one `halving`, two of a lane's steps count as one.
  KOKKOS_FUNCTION void draw_steps(const Place& place, int stream, int halving, int steps, T* rows) {
    normals::Counters<System::lanes> counters;
    T phase;
    int latest = 0;
    for (int lane = 0; lane < System::lanes; ++lane) {
      const int step = step_of(lane, place.ahead) >> halving;
      const int piece = static_cast<int>(lane_of(place.piece, lane));
      counters.words[0][lane] = lanes_.path_words[0][lane];
      counters.words[1][lane] = lanes_.path_words[1][lane];
      counters.words[2][lane] =
          static_cast<std::uint32_t>(stream) << 29U | static_cast<std::uint32_t>(step >> 2);
      counters.words[3][lane] =
          static_cast<std::uint32_t>(piece) << 16U | static_cast<std::uint32_t>(place.number);
      set_lane(phase, lane, step & 3);
      latest = latest < (step & 3) ? step & 3 : latest;
    }
    normals::draw_blocks(counters, {rules_.seed, rules_.noise_rounds}, (latest + steps + 3) / 4, rows);
    for (int j = 0; j < steps && latest > 0; ++j) {
      T row = rows[j];
      for (int shift = 1; shift <= latest; ++shift) set_where(phase == T(shift), row, rows[j + shift]);
      rows[j] = row;
    }
  }

  KOKKOS_FUNCTION T draw(const Place& place, int stream, int halving) {
    T rows[4];
    draw_steps(place, stream, halving, 1, rows);
    return rows[0];
  }

  KOKKOS_FORCEINLINE_FUNCTION static T kink_of(const T& slope, const T& rest) {
    return T(root_of_three_quarters) * slope + T(0.5) * rest;
  }

  /// The noise in a step has a mean and a slope. Those of its two halves are a rotation of these and of two
  /// more normals, so they are independent, and lie on the same path.
  KOKKOS_FUNCTION void refine(const Place& place, T* out, int stride) {
    T side;
    for (int lane = 0; lane < System::lanes; ++lane)
      set_lane(side, lane, 1 - 2 * (step_of(lane, place.ahead) & 1));
    const T slope = draw(place, 1, 1);
    const T kink = draw(place, 2, 1);
    out[0] = T(root_of_half) * (draw(place, 0, 1) + side * kink_of(slope, kink));
    if (normals_each() == 2)
      out[stride] =
          T(root_of_half) * (T(0.5) * slope - T(root_of_three_quarters) * kink + side * draw(place, 3, 1));
  }

  const System& system_;
  const Rules& rules_;
  Lanes<System>& lanes_;
};

}  // namespace covey::stepwise
