#pragma once

#include "covey/detail/methods/rosenbrock_stepper.hpp"
#include "covey/detail/methods/step_control.hpp"

namespace covey {

/// The stepper of every stiff method, with the members of RosenbrockStepper. Under `auto` a lane takes
/// explicit steps until a fast decay limits them, and again once it no longer would. A bank computes each
/// kind of step only if some lane wants it.
///
/// A lane's `stiffness` is its Counters, as the one number that its plane and a checkpoint hold.
template <class System>
class SwitchingStepper {
 public:
  using Real = typename System::Real;
  using T = typename System::T;
  using Mask = MaskOf<T>;
  using Tableau = SwitchingTableau<Real>;
  static constexpr bool has_loose_interpolant = true;
  static constexpr bool is_implicit = true;
  static constexpr StepperKind kind = StepperKind::rosenbrock;
  static constexpr Function derivative_function = Function::derivative;
  static constexpr int most_rows = RosenbrockStepper<System>::most_rows;

  KOKKOS_FUNCTION SwitchingStepper(const System& system, const Tableau& tableau, Arena<T>& arena)
      : system_(system),
        tableau_(tableau),
        stiff_(system, tableau.stiff, arena),
        cheap_(system, tableau.cheap, arena),
        other_(arena, switches() ? most_rows * system.states() : 0) {}

  KOKKOS_FORCEINLINE_FUNCTION bool switches() const {
    return may_switch && tableau_->cheap.stages > 0 && system_.features().algebraic == 0;
  }

  /// Comes before each step if it `switches`, and returns the lanes that take it. An implicit step costs the
  /// bank some explicit ones, however few lanes want it. So they wait until that has wasted as much.
  KOKKOS_FUNCTION Mask choose(const T& stiffness, const Mask& active) {
    is_stiff_ = stiffness >= T(int{stiff_count});
    const int stiff = total_of(covey::select(active && is_stiff_, T(1), T(0)));
    const int cheap = total_of(covey::select(active && !is_stiff_, T(1), T(0)));
    wasted_steps_ += stiff;
    has_stiff_ = stiff > 0 && wasted_steps_ > cost_in_cheap_steps * cheap;
    has_cheap_ = !has_stiff_ || cheap > 0;
    if (has_stiff_) wasted_steps_ = 0;
    return has_stiff_ ? active : active && !is_stiff_;
  }

  KOKKOS_FORCEINLINE_FUNCTION int derivative_rows() const { return system_.states(); }
  KOKKOS_FUNCTION T* start_derivative() {
    return switches() ? cheap_.start_derivative() : stiff_.start_derivative();
  }
  KOKKOS_FUNCTION T* end_derivative() {
    return switches() ? cheap_.end_derivative() : stiff_.end_derivative();
  }
  KOKKOS_FUNCTION int dense_rows() const { return stiff_.dense_rows(); }
  KOKKOS_FUNCTION StageMatrix<System>& matrix() { return stiff_.matrix(); }

  KOKKOS_FUNCTION void step(const StepStart<T>& from, T* out) {
    for (int k = 0; k < system_.states() && has_stiff_ && switches(); ++k)
      stiff_.start_derivative()[k] = cheap_.start_derivative()[k];
    merge(out, 0, 1, [&](T* rows) { stiff_.step(from, rows); }, [&](T* rows) { cheap_.step(from, rows); });
  }

  template <class SquaredNorm>
  KOKKOS_FUNCTION const T* error(const StepStart<T>& from, T* out, SquaredNorm /*squared_norm*/) {
    if (!may_switch || !has_cheap_) return stiff_.error(from, out);
    cheap_.error(from, out);
    for (int k = 0; k < system_.states() && has_stiff_; ++k)
      set_where(is_stiff_, out[k], stiff_.error(from, out)[k]);
    return out;
  }

  KOKKOS_FUNCTION void write_cubic(const StepStart<T>& from, const T* end, T* out) {
    merge(
        out, 0, cubic_rows, [&](T* rows) { stiff_.write_cubic(from, end, rows); },
        [&](T* rows) { cheap_.write_cubic(from, end, rows); });
  }

  KOKKOS_FUNCTION void write_beyond_cubic(const StepStart<T>& from, T* out) {
    merge(
        out, cubic_rows, most_rows, [&](T* rows) { stiff_.write_beyond_cubic(from, rows); },
        [&](T* rows) { cheap_.write_beyond_cubic(from, rows); });
  }

  KOKKOS_FUNCTION void interpolant_error(const StepStart<T>& from, const T* path, const T* middle, T* out) {
    merge(
        out, 0, 1, [&](T* rows) { stiff_.interpolant_error(from, path, middle, rows); },
        [&](T* rows) {
          for (int k = 0; k < system_.states(); ++k) rows[k] = T(0);
        });
  }

  KOKKOS_FUNCTION void shorter_step(const StepStart<T>& from, const T& theta, T* out) {
    merge(
        out, 0, 1, [&](T* rows) { stiff_.shorter_step(from, theta, rows); },
        [&](T* rows) { cheap_.step({from.t, from.h * theta, from.y, from.constants}, rows); });
  }

  /// A lane's stiffness after the step that it has just attempted. A rejected one is evidence too.
  template <class Tolerances>
  KOKKOS_FUNCTION T stiffness_after(const StepStart<T>& from, const T& stiffness, Tolerances& tolerances) {
    const Counters before = Counters::of(stiffness);
    const T implicit_start(2 * stiff_count);
    T next = stiffness;
    if (has_cheap_) {
      const auto [reach, weight] = evidence(from, tolerances);
      const Mask pauses = before.pause > T(0) && weight <= T(4);
      const T counted = covey::max(before.evidence - before.pause + weight, T(0));
      const T shortfall = covey::floor(T(gainful_reach - 0.5) - T(int{cost_in_cheap_steps}) * reach);
      const Counters turned_implicit{T(0), implicit_start, covey::select(shortfall > T(0), shortfall, T(0))};
      next = covey::select(counted < T(int{stiff_count}), counted, turned_implicit.packed());
      set_where(pauses, next, Counters{before.pause - T(1), T(0), T(0)}.packed());
    }
    if (has_stiff_) {
      // It takes a long run of short steps, since each jump of a relaxation oscillation has some.
      const Mask is_short = stays_within(T(double{gainful_reach}) - before.discount, from, tolerances);
      const Counters implicit{T(0), covey::select(is_short, before.evidence - T(1), implicit_start),
                              before.discount};
      const Counters turned_explicit{T(int{stiff_count}), T(0), T(0)};
      set_where(is_stiff_, next,
                covey::select(implicit.evidence > T(int{stiff_count}), implicit.packed(),
                              turned_explicit.packed()));
    }
    return next;
  }

 private:
  struct Evidence {
    T reach, weight;
  };
  static constexpr bool may_switch = scheme_or<System>(Scheme::automatic) == Scheme::automatic;
  static constexpr int stiff_count = 32;

  struct Counters {
    T pause;     ///< the steps to wait after a change to explicit ones, so that a marginal sample stays put
    T evidence;  ///< of stiffness; from `stiff_count` on, the steps are implicit
    T discount;  ///< on the gainful reach, for a lane whose explicit steps had been short

    /// The evidence stays below this, and a lane in a pause has neither of the others.
    static constexpr int discount_unit = 4 * stiff_count;

    KOKKOS_FORCEINLINE_FUNCTION static Counters of(const T& stiffness) {
      const T counted = covey::max(stiffness, T(0));
      const T units = covey::floor(counted * T(1.0 / discount_unit));
      return {counted - stiffness, counted - T(int{discount_unit}) * units, units};
    }
    KOKKOS_FORCEINLINE_FUNCTION T packed() const {
      return T(int{discount_unit}) * discount + evidence - pause;
    }
  };

  static constexpr int cost_in_cheap_steps = 2;
  // A step's reach is its size times the largest rate of decay or oscillation. tsit5 is stable up to 3.5.
  static constexpr double stiff_reach = 1;
  /// Below this, explicit steps are cheaper than an implicit one.
  static constexpr double gainful_reach = 3;
  /// At tight tolerances a rate that is so many times the solution's own shortens stable steps too.
  static constexpr double stiff_ratio = 12;

  /// Each writes these groups of rows, and a lane keeps those of its own kind.
  template <class Stiff, class Cheap>
  KOKKOS_FORCEINLINE_FUNCTION void merge(T* out, int first, int end, Stiff stiff, Cheap cheap) {
    if (!may_switch) return stiff(out);
    if (has_stiff_) stiff(has_cheap_ ? static_cast<T*>(other_) : out);
    if (!has_cheap_) return;
    cheap(out);
    for (int k = first * system_.states(); k < end * system_.states() && has_stiff_; ++k)
      set_where(is_stiff_, out[k], other_[k]);
  }

  /// The last two derivatives of an explicit step are at one time, so they tell the rate, as Hairer and
  /// Wanner observed. A step that overflows is unstable too.
  template <class Tolerances>
  KOKKOS_FUNCTION Evidence evidence(const StepStart<T>& from, Tolerances& tolerances) {
    cheap_.combine(tableau_->last_gap, from.h, other_);
    T rise(0);
    T run(0);
    T speed(0);
    T bend(0);
    for (int k = 0; k < system_.own_states(); ++k) {
      const T size = covey::abs(from.y[k]);
      const T weight = T(1) / tolerances.unit(size, k);
      rise = covey::fma(weight, covey::abs(cheap_.end_derivative()[k] - cheap_.last_stage()[k]), rise);
      run =
          covey::fma(weight, covey::fma(T(4 * StepControl<Real>::epsilon), size, covey::abs(other_[k])), run);
      speed = covey::fma(weight, covey::abs(cheap_.end_derivative()[k]), speed);
      bend = covey::fma(weight, covey::abs(cheap_.end_derivative()[k] - cheap_.start_derivative()[k]), bend);
    }
    const T reach = covey::select(rise == T(0), T(0), covey::abs(from.h) * rise / run);
    const T while_stable = covey::select(reach * speed > T(double{stiff_ratio}) * bend, T(1), T(-4));
    const T otherwise = covey::select(reach <= T(2 * gainful_reach), T(4), T(int{stiff_count}));
    return {reach, covey::select(reach <= T(double{stiff_reach}), while_stable, otherwise)};
  }

  /// By three rounds of the power method. The last two together also measure an oscillation.
  template <class Tolerances>
  KOKKOS_FUNCTION Mask stays_within(const T& reach, const StepStart<T>& from, Tolerances& tolerances) {
    const int own = system_.own_states();
    T* vector = other_;
    T* image = other_ + own;
    const auto unit = [&](int k) { return tolerances.unit(covey::abs(from.y[k]), k); };
    for (int k = 0; k < own; ++k) vector[k] = T((k % 2 == 0 ? 1 : -1) * (1 + k % 3)) * unit(k);
    T sizes[3];
    for (T& size : sizes) {
      stiff_.matrix().multiply(vector, image);
      size = T(0);
      for (int k = 0; k < own; ++k) {
        vector[k] = from.h * image[k];
        size = size + covey::abs(vector[k]) / unit(k);
      }
    }
    return sizes[2] <= reach * reach * sizes[0] && sizes[0] < T(HUGE_VAL);
  }

  const System& system_;
  TableauOf<System, Tableau> tableau_;
  RosenbrockStepper<System> stiff_;
  ExplicitStepper<System> cheap_;
  Rows<T, System::if_known(may_switch ? most_rows* System::known_states : 0)> other_;
  Mask is_stiff_ = nowhere<T>();
  bool has_stiff_ = true;
  bool has_cheap_ = false;
  int wasted_steps_ = 0;
};

}  // namespace covey
