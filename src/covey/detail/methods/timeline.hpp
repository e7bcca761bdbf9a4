#pragma once

#include <cfloat>
#include <cstdint>

#include "covey/detail/base/status.hpp"
#include "covey/detail/simd/math.hpp"

namespace covey {

/// A run of equal steps. Step j of it starts at `base + (offset + j) * h`.
struct Segment {
  int steps;
  int offset;
  double h;
  double base;
};

/// Where each sample stands on its way from t0 to its end. Under a fixed step no time is stored: it follows
/// from the count of steps taken. Under an adaptive method a sample asks for `endless` steps.
struct Timeline {
  /// Segments end at multiples of this count of a sample's own steps. That bounds the work spent on a
  /// state that is already NaN, and keeps `offset` exact in float32.
  static constexpr int block = 4096;
  /// Requests beyond every cap, and of a span that is not a number.
  static constexpr std::int32_t endless = INT32_MAX;
  static constexpr std::int32_t undefined = -1;

  std::int32_t* requested;  ///< an input, or derived from `t_end` as the sample starts
  std::int32_t* taken;
  Status* status;
  const double* t0;     ///< null: all start at 0
  const double* t_end;  ///< null: all run to `requested`
  double dt;            ///< 0 under an adaptive method
  std::int32_t max_steps;
  double* elapsed;  ///< since t0, for an adaptive method or a stopped sample; null if there can be neither

  KOKKOS_FUNCTION bool is_adaptive() const { return dt == 0; }

  KOKKOS_FUNCTION double start_time(int i) const { return t0 != nullptr ? t0[i] : 0.0; }

  KOKKOS_FUNCTION double signed_step(int i) const {
    return t_end != nullptr && t_end[i] < start_time(i) ? -dt : dt;
  }

  /// The steps that a sample asks for; unlike `requested`, valid before it starts.
  KOKKOS_FUNCTION std::int32_t request(int i) const {
    if (t_end == nullptr) return requested[i];
    const double span = Kokkos::abs(t_end[i] - start_time(i));
    if (Kokkos::isnan(span)) return undefined;
    if (span == 0) return 0;
    if (is_adaptive()) return endless;
    // Rounding in the inputs must not add a sliver of a step: [0, 10] by 0.01 is 1000 steps.
    const double magnitude = Kokkos::max(Kokkos::abs(t_end[i]), Kokkos::abs(start_time(i)));
    const double slack = Kokkos::min(4 * DBL_EPSILON * magnitude / dt, 0.25);
    const double steps = Kokkos::max(Kokkos::ceil(span / dt - slack), 1.0);
    return steps < endless ? static_cast<std::int32_t>(steps) : endless;
  }

  KOKKOS_FORCEINLINE_FUNCTION std::int32_t capped(std::int32_t request) const {
    return request < max_steps ? request : max_steps;
  }

  template <class As = Status>
  KOKKOS_FORCEINLINE_FUNCTION As status_at(std::int32_t steps, std::int32_t request) const {
    const As short_of_request = steps >= max_steps ? As(Status::max_steps) : As(Status::running);
    return steps >= request ? As(Status::finished) : short_of_request;
  }

  /// The steps that a started sample may take within `budget`.
  KOKKOS_FORCEINLINE_FUNCTION int allowed_steps(int i, int budget) const {
    const int left = capped(requested[i]) - taken[i];
    const int allowed = left < budget ? left : budget;
    return status[i] == Status::running ? allowed : 0;
  }

  KOKKOS_FORCEINLINE_FUNCTION static int within_block(std::int32_t steps_taken, int allowed_steps) {
    const int to_boundary = block - (steps_taken & (block - 1));
    return allowed_steps < to_boundary ? allowed_steps : to_boundary;
  }

  /// The next segment of a sample, of at most `allowed_steps` steps. The step onto `t_end` is one of its own.
  KOKKOS_FUNCTION Segment segment(int i, int allowed_steps) const {
    const std::int32_t done = taken[i];
    const double h = signed_step(i);
    const int offset = done & (block - 1);
    Segment next{within_block(done, allowed_steps), offset, h,
                 Kokkos::fma(double(done - offset), h, start_time(i))};
    if (t_end == nullptr || allowed_steps == 0) return next;
    const std::int32_t whole_steps = requested[i] - 1 - done;
    if (whole_steps == 0) {
      return {1, 0, Kokkos::fma(-double(done), h, t_end[i] - start_time(i)), time(i)};
    }
    next.steps = Kokkos::min(next.steps, whole_steps);
    return next;
  }

  KOKKOS_FUNCTION static bool ends_within_a_step(Status end) {
    return end == Status::stopped || end == Status::chattering;
  }

  KOKKOS_FUNCTION double time(int i) const {
    if (t_end != nullptr && status[i] == Status::finished) return t_end[i];
    if (elapsed != nullptr && (is_adaptive() || ends_within_a_step(status[i])))
      return start_time(i) + elapsed[i];
    return start_time(i) + taken[i] * signed_step(i);
  }
};

}  // namespace covey
