#pragma once

#include "covey/detail/kernels/stepwise/hazard_guard.hpp"
#include "covey/detail/methods/system.hpp"

namespace covey::stepwise {

/// Makes the algebraic states solve their equations at an instant, by Newton's method with Deuflhard's
/// damping. Its matrix is that of a step so short that no other state can move.
template <class System, class Stepper>
class AlgebraicStates {
 public:
  using Real = typename System::Real;
  using T = typename System::T;
  using Mask = MaskOf<T>;

  KOKKOS_FUNCTION AlgebraicStates(const System& system, Tolerances<System>& tolerances, Stepper& stepper,
                                  Lanes<System>& lanes, Arena<T>& arena)
      : system_(system),
        tolerances_(tolerances),
        stepper_(stepper),
        lanes_(lanes),
        correction_(arena, exist() ? system.states() : 0),
        trial_(arena, exist() ? system.states() : 0),
        rest_(arena, exist() ? system.states() : 0),
        guess_(arena, exist() ? system.states() : 0) {}

  KOKKOS_FORCEINLINE_FUNCTION bool exist() const {
    return Stepper::is_implicit && system_.features().algebraic > 0;
  }

  /// Comes before a change at an instant. Along a branch the determinant of the equations keeps its sign.
  KOKKOS_FORCEINLINE_FUNCTION void note_branch([[maybe_unused]] const T& now) {
    if constexpr (Stepper::is_implicit && System::known_algebraic != 0) {
      if (!exist()) return;
      linearise(now);
      orientation_ = stepper_.matrix().sign_of_determinant();
    }
  }

  /// `moved(where)` is told of each change. After the start, states that are about as right as a step leaves
  /// them stay as they are, since a move could take a condition back across the root that it has just passed.
  template <class Moved>
  KOKKOS_FORCEINLINE_FUNCTION void solve([[maybe_unused]] const Mask& where, [[maybe_unused]] const T& now,
                                         [[maybe_unused]] bool is_start, [[maybe_unused]] Moved moved) {
    if constexpr (Stepper::is_implicit && System::known_algebraic != 0) {
      if (exist()) find_solution(where && lanes_.outcome == T(0), now, is_start, moved);
    }
  }

 private:
  static constexpr int known = System::known_algebraic != 0 ? System::known_states : 0;
  static constexpr int most_iterations = 200;
  static constexpr int most_halvings = 60;
  static constexpr int slack = 10;

  enum class Search : std::uint8_t { from_first_guess, along_branch, on_any_branch };

  /// After an event the states follow the branch that they were on. Only where that ends may they leave it.
  template <class Moved>
  COVEY_CALLED_FUNCTION void find_solution(Mask open, const T& now, bool is_start, Moved moved) {
    const Mask asked = open;
    for (int k = 0; k < system_.states(); ++k) guess_[k] = lanes_.y[k];
    for (const Search search :
         {is_start ? Search::from_first_guess : Search::along_branch, Search::on_any_branch}) {
      open = iterate(open, now, search, moved);
      if (search != Search::along_branch || !covey::any_of(open)) break;
      for (int k = 0; k < system_.states(); ++k) set_where(open, lanes_.y[k], guess_[k]);
      moved(open);
    }
    lanes_.end(open, Status::inconsistent);
    // A second change at this instant starts from the branch that these lanes have now.
    set_where(asked, orientation_, stepper_.matrix().sign_of_determinant());
  }

  /// Returns where it finds no solution.
  template <class Moved>
  KOKKOS_FUNCTION Mask iterate(Mask open, const T& now, Search search, Moved moved) {
    Mask has_failed = nowhere<T>();
    for (int iteration = 0; iteration < most_iterations && covey::any_of(open); ++iteration) {
      linearise(now);
      const T size = correct(now, lanes_.y, correction_);
      const Mask stays =
          search == Search::along_branch && iteration == 0 ? size <= T(int{slack}) : nowhere<T>();
      const Mask is_beyond_fold = !stays && size < T(HUGE_VAL) && lies_beyond_fold(search);
      const Mask converges = (size <= T(1) || stays) && !is_beyond_fold;
      T share =
          covey::select(converges, T(1), damping(open && !converges && !is_beyond_fold, now, size, search));
      set_where(is_beyond_fold, share, T(-1));
      has_failed = has_failed || (open && share == T(0));
      open = open && share != T(0);
      for (int k = 0; k < system_.states(); ++k) {
        if (!is_algebraic(k)) continue;
        set_where(k < system_.own_states() ? open && !stays : open, lanes_.y[k],
                  covey::fma(share, correction_[k], lanes_.y[k]));
      }
      moved(open && !converges);
      open = open && !converges;
    }
    return has_failed || open;
  }

  /// A jump can leave the states beyond a fold, from where Newton's method leads to the other root. Going the
  /// opposite way takes them back over it.
  KOKKOS_FUNCTION Mask lies_beyond_fold(Search search) {
    if (search != Search::along_branch) return nowhere<T>();
    return stepper_.matrix().sign_of_determinant() != orientation_;
  }

  COVEY_CALLED_FUNCTION void linearise(const T& now) {
    stepper_.matrix().evaluate({now, T(0), lanes_.y, lanes_.constants});
    stepper_.matrix().factor(T(1e20), T(1));
  }

  KOKKOS_FORCEINLINE_FUNCTION bool is_algebraic(int k) const {
    return k % system_.own_states() >= system_.own_states() - system_.features().algebraic;
  }

  /// Writes Newton's correction at these states, and returns its size in tolerances.
  KOKKOS_FUNCTION T correct(const T& now, const T* y, T* out) {
    call<Function::derivative>(system_, now, y, lanes_.constants, out);
    for_each_differential(system_, [&](int k) { out[k] = T(0); });
    stepper_.matrix().solve(out);
    return size_of(out);
  }

  KOKKOS_FUNCTION T size_of(const T* change) {
    T size(0);
    for (int k = system_.own_states() - system_.features().algebraic; k < system_.own_states(); ++k) {
      const T magnitude = covey::max(covey::abs(lanes_.y[k]), covey::abs(lanes_.y[k] + correction_[k]));
      size = size + covey::abs(change[k]) / tolerances_.unit(magnitude, k);
    }
    return size / T(system_.features().algebraic);
  }

  /// The share of the correction after which less remains to be corrected; 0 if there is none. Along a branch
  /// the equations must have no hazard up to that share, and be nearly straight at it and at four halvings of
  /// it. A periodic function can pass fewer by chance.
  KOKKOS_FUNCTION T damping(const Mask& where, const T& now, const T& size, Search search) {
    Mask open = where && size < T(HUGE_VAL);
    T found(0);
    T longest(0);
    Mask is_loose = nowhere<T>();
    Real share = 1;
    for (int halving = 0; halving < most_halvings && covey::any_of(open); ++halving, share /= 2) {
      for (int k = 0; k < system_.states(); ++k)
        trial_[k] = is_algebraic(k) ? covey::fma(T(share), correction_[k], lanes_.y[k]) : lanes_.y[k];
      Mask is_better = open && correct(now, trial_, rest_) < T(1 - share / 4) * size;
      T chosen(share);
      if (search == Search::along_branch) {
        const T bend = bend_up_to_trial(now, share);
        const Mask is_straight = open && bend <= T(share / 2) * size;
        // A share that is not quite straight may end just beyond a fold, and half of it does not.
        is_loose = is_straight && (is_loose || bend > T(share / 16) * size);
        longest = covey::select(is_straight, covey::max(longest, T(share)), T(0));
        is_better = is_straight && longest >= T(16 * share);
        chosen = covey::select(is_loose, T(0.5) * longest, longest);
      }
      set_where(is_better, found, chosen);
      open = open && !is_better;
    }
    return found;
  }

  /// How far the equations are from straight, in tolerances; infinite across a hazard. Comes after `correct`
  /// at the trial, whose result it overwrites.
  KOKKOS_FUNCTION T bend_up_to_trial(const T& now, Real share) {
    for (int k = 0; k < system_.own_states(); ++k)
      rest_[k] = covey::fma(T(share - 1), correction_[k], rest_[k]);
    const T bend = size_of(rest_);
    if (!system_.features().has_hazards) return bend;
    nudge(system_, tolerances_, static_cast<const T*>(trial_), static_cast<T*>(rest_));
    const T times[probe_count]{now, now, now};
    T safe_share;
    call<Function::safe_share>(system_, now, lanes_.y, lanes_.constants, times, trial_, trial_, rest_,
                               safe_share);
    return covey::select(safe_share >= T(1), bend, T(HUGE_VAL));
  }

  const System& system_;
  Tolerances<System>& tolerances_;
  Stepper& stepper_;
  Lanes<System>& lanes_;
  Rows<T, known> correction_, trial_, rest_, guess_;
  T orientation_{0};  ///< see note_branch
};

}  // namespace covey::stepwise
