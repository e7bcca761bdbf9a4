#pragma once

#include "covey/detail/kernels/stepwise/output_io.hpp"

namespace covey::stepwise {

/// The way from a lane to the planes of the sensitivities, which lie as `for_each_sensitivity` lists them. A
/// lane holds its tangents at a fixed time, so what the shift of its end does to them is added here.
template <class Real>
struct TangentIo {
  const Rules& rules;
  const Address<Real>* planes;
  int states, directions, time_count;

  /// How many sensitivities a lane carries as states.
  KOKKOS_FUNCTION int carried() const { return directions * (states + (rules.can_stop ? 1 : 0)); }

  template <class T>
  KOKKOS_FUNCTION void save(const Features& features, int i, int time, const T* y, const T* helpers,
                            int lane) const {
    const int width = states + rules.saved_helper_count;
    const Address<Real>* at = planes + carried() + directions * rules.output_count + time * width;
    for (int d = 0; d < directions; ++d, at += time_count * width) {
      for (int k = 0; k < states; ++k) at[k].data[i] = lane_of(y[(1 + d) * states + k], lane);
      for (int k = 0; k < rules.saved_helper_count; ++k)
        at[states + k].data[i] = lane_of(helpers[features.helper_tangent(rules.saved_helpers[k], d)], lane);
    }
  }

  /// Comes after the states and `outputs` of a sample that has ended are stored.
  template <class System>
  KOKKOS_FUNCTION void finish(const Features& features, int i, Status status, Real end,
                              const OutputIo<Real>& outputs, Lanes<System>& lanes, int lane) const {
    for (int d = 0; d < directions; ++d) {
      Real shift = status == Status::finished && rules.moves_end(d) ? 1 : 0;
      if (rules.can_stop) {
        Real& of_time = planes[directions * states + d].data[i];
        of_time = status == Status::stopped ? of_time : shift;
        // Where it is not known, the others stay those at a fixed time.
        shift = Kokkos::isnan(of_time) ? 0 : of_time;
      }
      for (int k = 0; k < states && shift != 0; ++k) {
        Real& tangent = planes[d * states + k].data[i];
        tangent = shifted(tangent, lane_of(lanes.derivative[k], lane), shift);
      }
      for (int k = 0; k < rules.output_count; ++k) {
        const Real value = outputs.planes[features.events + k].data[i];
        planes[carried() + d * rules.output_count + k].data[i] =
            Kokkos::isnan(value) ? value
                                 : of_output(features, {rules.outputs[k], value, d, end, shift}, lanes, lane);
      }
    }
  }

 private:
  struct Question {
    OutputRule rule;
    Real value;
    int direction;
    Real end, shift;  ///< of the sample
  };

  KOKKOS_FUNCTION static Real shifted(Real tangent, Real rate, Real shift) {
    return rate != 0 && shift != 0 ? Kokkos::fma(rate, shift, tangent) : tangent;
  }

  template <class System>
  KOKKOS_FUNCTION Real of_output(const Features& features, const Question& question, Lanes<System>& lanes,
                                 int lane) const {
    const Reduction reduction = question.rule.reduction;
    const int r = question.rule.source;
    const int d = question.direction;
    const int helper = reduction == Reduction::none ? r : rules.reduced[r].helper;
    const Real last = lane_of(lanes.helpers[helper], lane);
    const Real of_last =
        shifted(lane_of(lanes.helpers[features.helper_tangent(helper, d)], lane),
                lane_of(lanes.helpers[features.helper_rate(helper, directions)], lane), question.shift);
    if (reduction == Reduction::none) return of_last;

    const auto memory = [&](int row) { return lane_of(lanes.memory[row], lane); };
    const auto of_total = [&](Total which) {
      return memory(features.total_tangent(r, which, rules.reduced_count, d));
    };
    if (reduction == Reduction::integral || reduction == Reduction::mean) {
      const Real of_integral = shifted(of_total(integral_row), last, question.shift);
      if (reduction == Reduction::integral) return of_integral;
      const Real span = question.end - memory(features.mark(reduced_from_row));
      const Real of_span =
          question.shift - memory(features.shift_of_from(rules.reduced_count, directions, d));
      return span == 0 ? of_last : (of_integral - question.value * of_span) / span;
    }
    const bool is_top = reduction == Reduction::max || reduction == Reduction::t_max;
    const Total extreme = is_top ? greatest_row : least_row;
    const Total time = is_top ? greatest_time_row : least_time_row;
    const bool is_at_end =
        memory(features.total(r, time)) == question.end && memory(features.total(r, extreme)) == last;
    if (reduction == Reduction::max || reduction == Reduction::min)
      return is_at_end ? of_last : of_total(extreme);
    return is_at_end ? question.shift : of_total(time);
  }
};

}  // namespace covey::stepwise
