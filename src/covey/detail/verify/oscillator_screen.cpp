#include "covey/detail/verify/oscillator_screen.hpp"

#include <cfloat>
#include <limits>

#include "covey/detail/base/transfer.hpp"
#include "covey/detail/simd/math.hpp"

namespace covey {
namespace {

#ifdef COVEY_ON_CPU
using Lanes = Pack<double>;
constexpr int screen_lanes = Lanes::lanes;
constexpr int screened_per_item = 1024;
KOKKOS_FORCEINLINE_FUNCTION Lanes load_lanes(const double* from) { return Lanes::load(from); }
KOKKOS_FORCEINLINE_FUNCTION void store_lanes(const Lanes& value, double* to) { value.store(to); }
#else
using Lanes = double;
constexpr int screen_lanes = 1;
constexpr int screened_per_item = 8;
KOKKOS_FORCEINLINE_FUNCTION Lanes load_lanes(const double* from) { return *from; }
KOKKOS_FORCEINLINE_FUNCTION void store_lanes(const Lanes& value, double* to) { *to = value; }
#endif

/// The matrix `identity * I + of_a * A`, where y' = A y with A = [[0, 1], [-stiffness, -damping]].
struct LaneMatrix {
  Lanes identity, of_a;
};

struct LaneSystem {
  Lanes stiffness, damping;

  KOKKOS_FORCEINLINE_FUNCTION LaneMatrix product(const LaneMatrix& a, const LaneMatrix& b) const {
    const Lanes minus_squares = -(a.of_a * b.of_a);
    return {covey::fma(stiffness, minus_squares, a.identity * b.identity),
            covey::fma(damping, minus_squares, covey::fma(a.identity, b.of_a, a.of_a * b.identity))};
  }

  /// RK4's one-step matrix less I, which keeps the digits that adding 1 would round away.
  KOKKOS_FORCEINLINE_FUNCTION LaneMatrix rk4_change(const Lanes& h) const {
    LaneMatrix change{0.0, h * 0.25};
    const auto nest = [&](const Lanes& part) {
      change = {-(part * stiffness * change.of_a), part * (1.0 + change.identity - damping * change.of_a)};
    };
    nest(h * (1.0 / 3));
    nest(h * 0.5);
    nest(h);
    return change;
  }

  /// m times (I + change)
  KOKKOS_FORCEINLINE_FUNCTION LaneMatrix stepped(const LaneMatrix& m, const LaneMatrix& change) const {
    const LaneMatrix more = product(m, change);
    return {m.identity + more.identity, m.of_a + more.of_a};
  }

  KOKKOS_FORCEINLINE_FUNCTION Lanes gain(const LaneMatrix& m, const Lanes& root) const {
    return covey::abs(m.identity - damping * m.of_a * 0.5) + covey::abs(m.of_a) * root;
  }
};

struct ScreenTotals {
  std::int64_t cleared;
  std::int64_t worst_error_bits;  ///< doubles that are not negative have the order of their bits
};

template <class Real>
struct Screen {
  /// Samples in flight: enough for a CPU to overlap their long chains.
  static constexpr int packs = on_cpu ? 4 : 1;
  static constexpr int width = packs * screen_lanes;
  static constexpr double epsilon = std::numeric_limits<Real>::epsilon();
  static constexpr double least_digit = std::numeric_limits<Real>::min() / epsilon;

  struct Planes {
    const Real *x, *v, *omega, *zeta;
    Timeline timeline;
  };

  struct Rows {
    double x0[width], v0[width], x[width], v[width], omega[width], zeta[width];
    double steps[width];  ///< 0 for a sample that is in doubt already
    double h[width], last_h[width];
    double error[width];
  };

  Planes inputs, results;
  int size;
  double factor;
  std::uint8_t* doubts;
  ScreenTotals* totals;

  KOKKOS_FUNCTION void operator()(int item) const {
    const int end = Kokkos::min((item + 1) * screened_per_item, size);
    std::int64_t cleared = 0;
    std::int64_t worst = 0;
    for (int first = item * screened_per_item; first < end; first += width) {
      Rows rows;
      const int count = Kokkos::min(end - first, int{width});
      compare(rows, count == width ? load<true>(first, count, rows) : load<false>(first, count, rows));
      // Whole numbers have a maximum that the compiler may vectorise. A NaN is above every other.
      const auto half = Kokkos::bit_cast<std::int64_t>(0.5);
      std::uint8_t* flags = doubts + first;
      for (int j = 0; j < count; ++j) {
        const std::int64_t error = Kokkos::bit_cast<std::int64_t>(rows.error[j]) & INT64_MAX;
        const std::int64_t is_clear = error <= half ? 1 : 0;
        flags[j] = static_cast<std::uint8_t>(1 - is_clear);
        cleared += is_clear;
        const std::int64_t counted = error & -is_clear;
        worst = counted > worst ? counted : worst;
      }
    }
    Kokkos::atomic_add(&totals->cleared, cleared);
    Kokkos::atomic_max(&totals->worst_error_bits, worst);
  }

  /// Checks all but the states. Returns the bits of all the counts together.
  template <bool IsFull>
  KOKKOS_FORCEINLINE_FUNCTION std::uint32_t load(int first, int count, Rows& rows) const {
    const Timeline& asked = inputs.timeline;
    const Timeline& done = results.timeline;
    const auto at = [&](int j) { return first + (IsFull ? j : Kokkos::min(j, count - 1)); };
    std::uint32_t count_bits = 0;
    for (int j = 0; j < width; ++j) {
      const int i = at(j);
      rows.x0[j] = inputs.x[i];
      rows.v0[j] = inputs.v[i];
      rows.omega[j] = inputs.omega[i];
      rows.zeta[j] = inputs.zeta[i];
      rows.x[j] = results.x[i];
      rows.v[j] = results.v[i];
      rows.h[j] = asked.dt;
      rows.steps[j] = done.taken[i];
      count_bits |= static_cast<std::uint32_t>(done.taken[i]);
    }
    // Mostly all are plain, which a CPU finds out by vectors.
    std::int64_t oddities = asked.t0 != nullptr || asked.t_end != nullptr ||
                                    count_bits > static_cast<std::uint32_t>(asked.max_steps)
                                ? 1
                                : 0;
    for (int j = 0; j < width; ++j) {
      const int i = at(j);
      oddities |= (results.omega[i] != rows.omega[j] ? 1 : 0) | (results.zeta[i] != rows.zeta[j] ? 1 : 0);
    }
    std::int32_t other_ends = 0;
    for (int j = 0; j < width; ++j) {
      const int i = at(j);
      other_ends |= (done.taken[i] ^ asked.requested[i]) | (done.status[i] != Status::finished ? 1 : 0);
    }
    for (int j = 0; j < width && (oddities | other_ends) != 0; ++j) {
      const int i = at(j);
      const bool is_plain =
          done.status[i] == Status::finished && done.taken[i] <= asked.max_steps &&
          results.omega[i] == inputs.omega[i] && results.zeta[i] == inputs.zeta[i] &&
          (asked.t0 == nullptr || done.t0[i] == asked.t0[i]) &&
          (asked.t_end == nullptr ? done.taken[i] == asked.requested[i] : lands(i, j, rows));
      if (!is_plain) rows.steps[j] = 0;
    }
    return count_bits;
  }

  /// Whether the last step, onto t_end, is a whole one at most.
  KOKKOS_FUNCTION bool lands(int i, int j, Rows& rows) const {
    const Timeline& asked = inputs.timeline;
    const double t0 = asked.t0 != nullptr ? asked.t0[i] : 0;
    const double span = asked.t_end[i] - t0;
    rows.h[j] = span < 0 ? -asked.dt : asked.dt;
    rows.last_h[j] = Kokkos::fma(1 - rows.steps[j], rows.h[j], span);
    const double slack =
        Kokkos::min(16 * DBL_EPSILON * (Kokkos::abs(t0) + Kokkos::abs(span)) / asked.dt, 0.5);
    const double ratio = span / rows.h[j];
    return results.timeline.t_end[i] == asked.t_end[i] && rows.steps[j] >= Kokkos::ceil(ratio - slack) &&
           rows.steps[j] <= Kokkos::ceil(ratio);
  }

  KOKKOS_FORCEINLINE_FUNCTION void compare(Rows& rows, std::uint32_t count_bits) const {
    const bool has_last_step = inputs.timeline.t_end != nullptr;
    LaneSystem systems[packs];
    LaneMatrix changes[packs];
    LaneMatrix powers[packs];
    Lanes left[packs];
    for (int p = 0; p < packs; ++p) {
      const int at = p * screen_lanes;
      const Lanes omega = load_lanes(rows.omega + at);
      systems[p] = {omega * omega, 2.0 * load_lanes(rows.zeta + at) * omega};
      changes[p] = systems[p].rk4_change(load_lanes(rows.h + at));
      powers[p] = {1.0, 0.0};
      left[p] = load_lanes(rows.steps + at) - (has_last_step ? 1.0 : 0.0);
    }
    // Squaring I is exact, so a lane's result does not depend on the longer counts beside it.
    for (std::uint32_t bit = Kokkos::bit_floor(count_bits); bit != 0; bit >>= 1U) {
      const Lanes amount = static_cast<double>(bit);
      for (int p = 0; p < packs; ++p) {
        const LaneMatrix squared = systems[p].product(powers[p], powers[p]);
        const LaneMatrix further = systems[p].stepped(squared, changes[p]);
        const auto has_bit = left[p] >= amount;
        left[p] = covey::select(has_bit, left[p] - amount, left[p]);
        powers[p] = {covey::select(has_bit, further.identity, squared.identity),
                     covey::select(has_bit, further.of_a, squared.of_a)};
      }
    }
    for (int p = 0; p < packs; ++p) {
      const int at = p * screen_lanes;
      if (has_last_step)
        powers[p] = systems[p].stepped(powers[p], systems[p].rk4_change(load_lanes(rows.last_h + at)));
      store_lanes(error_of(rows, at, systems[p], changes[p], powers[p]), rows.error + at);
    }
  }

  /// As a share of the tolerance, whose terms oscillator_reference.cpp explains. NaN if that overflows.
  KOKKOS_FORCEINLINE_FUNCTION Lanes error_of(const Rows& rows, int at, const LaneSystem& system,
                                             const LaneMatrix& change, const LaneMatrix& total) const {
    const Lanes x0 = load_lanes(rows.x0 + at);
    const Lanes v0 = load_lanes(rows.v0 + at);
    const Lanes steps = load_lanes(rows.steps + at);
    const Lanes omega = covey::abs(load_lanes(rows.omega + at));
    const Lanes dt = inputs.timeline.dt;
    const Lanes miss_x = load_lanes(rows.x + at) - (total.identity * x0 + total.of_a * v0);
    const Lanes miss_v = load_lanes(rows.v + at) -
                         (total.identity * v0 - total.of_a * (system.stiffness * x0 + system.damping * v0));

    const Lanes z = dt * (omega + covey::abs(system.damping));
    const Lanes stage_growth = 1.0 + z * (1.0 + z * (0.5 + z * (1.0 / 6 + z * (1.0 / 24))));
    const Lanes per_step = 1.0 / steps;
    const Lanes rate = covey::max(omega, per_step * (1 / inputs.timeline.dt));
    const Lanes per_rate = 1.0 / rate;
    const Lanes root = covey::sqrt(covey::abs(system.damping * system.damping * 0.25 - system.stiffness));
    const Lanes step_gain =
        covey::max(system.gain({1.0 + change.identity, change.of_a}, root), Lanes(epsilon));
    const Lanes step_of_a = covey::abs(change.of_a);
    const Lanes transient = 1.0 + (rate + covey::abs(system.damping) * 0.5) * step_of_a /
                                      covey::max(step_gain * per_step, root * step_of_a);
    const Lanes growth = system.gain(total, root) * transient * transient;
    const Lanes cancellation = covey::max(stage_growth / step_gain, Lanes(1.0));
    const Lanes start = covey::abs(x0) + covey::abs(v0) * per_rate;
    const Lanes floor = least_digit * (1.0 + per_rate) * (1.0 + growth);
    const Lanes tolerance = factor * (steps + 4.0) * (epsilon * cancellation * growth * start + floor);
    // A sample at rest must stay exactly so, which the tolerance's floor would not see.
    const Lanes error = (covey::abs(miss_x) + covey::abs(miss_v) * per_rate) / tolerance + 0.0 * tolerance;
    return covey::select(start > Lanes(0.0) && steps > Lanes(0.0), error, Lanes(1.0));
  }
};

template <class Real>
typename Screen<Real>::Planes screened_planes(const Ensemble<Real>& ensemble, const Solver& method) {
  return {ensemble.states[0].data(), ensemble.states[1].data(), ensemble.parameters[0].data(),
          ensemble.parameters[1].data(), ensemble.timeline(method)};
}

}  // namespace

template <class Real>
Verdict screen_oscillators(const Space& space, const Ensemble<Real>& inputs, const Ensemble<Real>& results,
                           const Solver& method, double tolerance_factor, const Plane<std::uint8_t>& doubts) {
  std::vector<ScreenTotals> totals(1);
  const Plane<ScreenTotals> on_device = uploaded(space, "covey::verify::totals", totals);
  const auto size = static_cast<int>(results.batch.size);
  Kokkos::parallel_for("covey::verify::screen",
                       Kokkos::RangePolicy<Space, int>(space, 0, divide_up(size, screened_per_item)),
                       Screen<Real>{screened_planes(inputs, method), screened_planes(results, method), size,
                                    tolerance_factor, doubts.data(), on_device.data()});
  download(space, on_device, totals);
  Verdict verdict;
  verdict.checked = totals[0].cleared;
  verdict.worst_error = Kokkos::bit_cast<double>(totals[0].worst_error_bits);
  return verdict;
}

template Verdict screen_oscillators(const Space&, const Ensemble<double>&, const Ensemble<double>&,
                                    const Solver&, double, const Plane<std::uint8_t>&);
template Verdict screen_oscillators(const Space&, const Ensemble<float>&, const Ensemble<float>&,
                                    const Solver&, double, const Plane<std::uint8_t>&);

}  // namespace covey
