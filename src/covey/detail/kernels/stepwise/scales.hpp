#pragma once

#include "covey/detail/kernels/stepwise/output_io.hpp"

namespace covey::stepwise {

/// The tolerances of one of a sample's solutions.
template <class Real>
struct Pass {
  Real rtol;
  Real share;  ///< of its peak, which is a state's atol
  Real onset;  ///< the factor on that for a trace on its way up from 0
  /// Two solutions with a few long steps each could pass the same bump by.
  Real fewest_steps;
  Real per_move;  ///< see Tolerances
  /// Below the run's own. Where that binds, two solutions would else take the very same steps.
  Real max_dt;
};

/// The planes from which each sample's atol follows, and how a solution starts them. See Tolerances.
template <class Real>
struct Scales {
  const Pass<Real>* passes;  ///< null if the run has a fixed atol
  int states, peak_count;
  const Address<Real>*peaks, *shares, *floors;
  const std::uint8_t *is_still, *may_grow_back;  ///< for each state
  Real share_of_traces;

  KOKKOS_FUNCTION bool exist() const { return passes != nullptr; }

  KOKKOS_FUNCTION void begin(int i, int pass, const Address<Real>* start) const {
    const auto [borrowed, tail] = sizes_at(i, start);
    for (int k = 0; k < states; ++k) {
      shares[k].data[i] = passes[pass].share;
      floors[k].data[i] = passes[pass].share * (start[k].data[i] == 0 ? borrowed : tail);
    }
  }

  /// The shares of a state that has fallen below what the first solution follows, and of one that has come
  /// back from there. They serve as well as `share_of_traces`, and so record a dip without a plane of its
  /// own.
  KOKKOS_FORCEINLINE_FUNCTION Real share_in_dip() const { return 2 * share_of_traces; }
  KOKKOS_FORCEINLINE_FUNCTION Real share_after_dip() const { return 4 * share_of_traces; }
  /// The share of its peak below which a state has dipped.
  KOKKOS_FORCEINLINE_FUNCTION Real depth_of_dip() const { return passes[0].share / passes[1].rtol; }

  /// Whether the first solution, which had these peaks, held a state less tightly than the coarse one has:
  /// through a dip, as a seed, or by a borrowed size.
  KOKKOS_FUNCTION bool was_first_looser(int i, const Address<Real>* start, const Address<Real>* reached,
                                        Real least) const {
    auto [borrowed, tail] = sizes_at(i, start);
    Real smallest = HUGE_VAL;
    Real largest = 0;
    for (int k = 0; k < states; ++k) {
      const Real first = Kokkos::abs(start[k].data[i]);
      const Real peak = reached[k].data[i];
      if (Kokkos::abs(shares[k].data[i]) == share_after_dip()) return true;
      largest = Kokkos::max(largest, peak);
      if (!(peak > least) || is_still[k] != 0) continue;
      if (first == 0) smallest = Kokkos::min(smallest, peak);
      if (first > 0 && first < depth_of_dip() * tail) return true;
    }
    if (borrowed < 0) borrowed *= -largest;
    return smallest < depth_of_dip() * borrowed;
  }

  /// Comes after `begin`, for a solution that knows the peaks of an earlier one, which are `expected`. Those
  /// below `least` are passed over, since they may be rounding.
  KOKKOS_FUNCTION void expect(int i, int pass, const Address<Real>* start, const Address<Real>* expected,
                              Real least) const {
    for (int k = 0; k < states; ++k) {
      if (expected[k].data[i] < least) continue;
      const Real own = passes[pass].share * expected[k].data[i];
      floors[k].data[i] = start[k].data[i] == 0 ? own : Kokkos::min(floors[k].data[i], own);
    }
  }

  /// Comes last, for a solution that follows the traces of its states too.
  KOKKOS_FUNCTION void follow_traces(int i, int pass, const Address<Real>* start) const {
    for (int k = 0; k < states; ++k) {
      if (may_grow_back[k] != 0)
        shares[k].data[i] = start[k].data[i] < 0 ? -share_of_traces : share_of_traces;
      floors[k].data[i] *= start[k].data[i] != 0   ? 0
                           : may_grow_back[k] != 0 ? passes[pass].onset
                                                   : Real(1e-2);
    }
  }

  /// Whether a state has stayed so far below its floor that the step control has not seen it.
  KOKKOS_FUNCTION bool has_unseen_state(int i, int pass, Real least) const {
    bool has_one = false;
    for (int k = 0; k < states; ++k)
      has_one =
          has_one || (peaks[k].data[i] > least && floors[k].data[i] > passes[pass].rtol * peaks[k].data[i]);
    return has_one;
  }

 private:
  struct Sizes {
    Real borrowed;  ///< by a state that starts at 0, from the least of the others; see Tolerances if it is
                    ///< negative
    Real tail;      ///< the far tail of a profile is not worth the hundreds of steps that its rise would take
  };

  KOKKOS_FUNCTION Sizes sizes_at(int i, const Address<Real>* start) const {
    Real least = HUGE_VAL;
    Real largest = 0;
    for (int k = 0; k < states; ++k) {
      const Real size = is_still[k] != 0 ? 0 : Kokkos::abs(start[k].data[i]);
      least = size > 0 && size < least ? size : least;
      largest = Kokkos::max(largest, size);
    }
    // Less than that would follow the rounding of the others.
    const Real part = std::is_same_v<Real, float> ? 1 : Real(1e-3);
    return {part * (largest > 0 ? Kokkos::max(least, Real(1e-12) * largest) : -1), Real(1e-20) * largest};
  }
};

}  // namespace covey::stepwise
