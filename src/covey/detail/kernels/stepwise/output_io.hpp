#pragma once

#include "covey/detail/kernels/stepwise/lanes.hpp"
#include "covey/detail/kernels/stepwise/rules.hpp"

namespace covey::stepwise {

/// A View cannot hold bare pointers.
template <class Real>
struct Address {
  Real* data;
};

/// The way from a lane to the planes of Layout::output_names.
template <class Real>
struct OutputIo {
  const Rules& rules;
  const Address<Real>* planes;
  int states;  ///< without any tangents

  /// The kept firings lie in a ring until the sample ends.
  template <class T>
  KOKKOS_FUNCTION void keep(int i, int event, Real earlier_firings, const T& now, const T* y,
                            int lane) const {
    const EventRule& rule = rules.events[event];
    const int slot = static_cast<int>(static_cast<std::int64_t>(earlier_firings) % rule.keep);
    kept(rule, slot, 0)[i] = lane_of(now, lane);
    for (int k = 0; k < states; ++k) kept(rule, slot, 1 + k)[i] = lane_of(y[k], lane);
  }

  template <class System>
  KOKKOS_FUNCTION void finish(const Features& features, int i, Real end, Lanes<System>& lanes,
                              int lane) const {
    for (int event = 0; event < features.events; ++event) {
      const Real count = lane_of(lanes.memory[features.count(event)], lane);
      planes[event].data[i] = count;
      put_in_order(i, rules.events[event], static_cast<std::int64_t>(count));
    }
    for (int k = 0; k < rules.output_count; ++k)
      planes[features.events + k].data[i] = output(features, rules.outputs[k], end, lanes, lane);
  }

 private:
  KOKKOS_FUNCTION Real* kept(const EventRule& rule, int slot, int column) const {
    return planes[rule.first_kept + slot * (1 + states) + column].data;
  }

  /// Three reversals turn the ring so that its oldest firing is first.
  KOKKOS_FUNCTION void put_in_order(int i, const EventRule& rule, std::int64_t firings) const {
    if (rule.keep == 0 || firings <= rule.keep || firings % rule.keep == 0) return;
    const auto reverse = [&](int first, int last) {
      for (; first < last; ++first, --last) {
        for (int k = 0; k <= states; ++k)
          Kokkos::kokkos_swap(kept(rule, first, k)[i], kept(rule, last, k)[i]);
      }
    };
    const int oldest = static_cast<int>(firings % rule.keep);
    reverse(0, oldest - 1);
    reverse(oldest, rule.keep - 1);
    reverse(0, rule.keep - 1);
  }

  template <class System>
  KOKKOS_FUNCTION Real output(const Features& features, const OutputRule& rule, Real end,
                              Lanes<System>& lanes, int lane) const {
    if (rule.reduction == Reduction::none) return lane_of(lanes.helpers[rule.source], lane);
    const auto total = [&](Total which) {
      return lane_of(lanes.memory[features.total(rule.source, which)], lane);
    };
    const Real from = lane_of(lanes.memory[features.mark(reduced_from_row)], lane);
    if (Kokkos::isnan(from)) return from;
    switch (rule.reduction) {
      case Reduction::max:
        return total(greatest_row);
      case Reduction::min:
        return total(least_row);
      case Reduction::t_max:
        return Kokkos::isnan(total(greatest_row)) ? Real(NAN) : total(greatest_time_row);
      case Reduction::t_min:
        return Kokkos::isnan(total(least_row)) ? Real(NAN) : total(least_time_row);
      case Reduction::mean:
        return end == from ? total(greatest_row) : total(integral_row) / (end - from);
      default:
        return total(integral_row);
    }
  }
};

}  // namespace covey::stepwise
