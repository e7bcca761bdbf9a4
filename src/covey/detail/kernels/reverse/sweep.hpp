#pragma once

#include <atomic>

#include "covey/detail/kernels/problem.hpp"
#include "covey/detail/kernels/reverse/checkpoints.hpp"
#include "covey/detail/kernels/reverse/sweep_clocks.hpp"
#include "covey/detail/methods/rk4.hpp"
#include "covey/detail/methods/rk4_adjoint.hpp"

namespace covey::reverse {

template <class M, class Real>
struct GradientProblem : Problem<M, Rk4Tableau, Real> {
  model_parts::State<M, const Real*> weights;
  model_parts::State<M, Real*> by_states;
  model_parts::Parameters<M, Real*> by_parameters;
  const std::atomic<bool>* abandoned = nullptr;  ///< read on a CPU alone
};

/// Takes the samples that one thread has in hand forward and back: `Packs` numbers of type T, which on a CPU
/// step in turn as a Bank's do. The states on the way have the bits of a plain run.
template <class M, class Real, class T, int Packs>
class Sweep {
 public:
  static constexpr int width = sizeof(T) / sizeof(Real);  // NOLINT(bugprone-sizeof-expression)
  static constexpr int lanes = Packs * width;
  static constexpr int n = model_parts::State<M, T>::size;
  static constexpr int rows_per_slot = Packs * n;

  /// The thread's checkpoints are every `stride`-th row from `rows`. On a CPU that is 1.
  KOKKOS_FUNCTION Sweep(const GradientProblem<M, Real>& problem, T* rows, int stride, Tally& tally)
      : problem_(problem), rows_(rows), stride_(stride), tally_(tally) {}

  /// Takes the started samples at these positions forward and back. Lanes from `count` on repeat one of them,
  /// and are not stored.
  KOKKOS_FUNCTION void run(const int* positions, int count) {
    clocks_.read(problem_.timeline, positions);
    packs_ = divide_up(count, width);
    for (int pack = 0; pack < packs_; ++pack) load(pack, positions + pack * width);
    const int last_slot = Checkpoints::go_forward(*this, clocks_.longest);
    for (int pack = 0; pack < packs_; ++pack) turn_round(pack, last_slot);
    Checkpoints::go_back(*this, clocks_.longest);
    if (is_abandoned()) return;
    for (int pack = 0; pack < packs_; ++pack)
      store(pack, positions + pack * width, Kokkos::min(count - pack * width, int{width}));
    tally_.executed_steps += (std::int64_t{clocks_.longest} + (has_last_steps() ? 1 : 0)) * packs_ * width;
  }

  KOKKOS_FUNCTION bool is_abandoned() const {
#ifdef COVEY_ON_CPU
    return problem_.abandoned != nullptr && problem_.abandoned->load(std::memory_order_relaxed);
#else
    return false;
#endif
  }

  KOKKOS_FUNCTION void copy(int from, int to) {
    for (int pack = 0; pack < packs_; ++pack) put(get(from, pack), to, pack);
  }

  COVEY_CALLED_FUNCTION void forward(int first, int count, int slot, bool keeps_each) {
    const int unmasked = set_clocks(first, count);
    for (int j = 0; j < count; ++j, slot += keeps_each ? 1 : 0) {
      for (int pack = 0; pack < packs_; ++pack) {
        const InHand& own = in_hand_[pack];
        const State y = get(slot, pack);
        State next = problem_.step(own.base, T(clocks_.index_of(first + j)), own.h, y, own.constants);
        if (j >= unmasked) next = choose(T(j) < own.allowed_steps, next, y);
        put(next, keeps_each ? slot + 1 : slot, pack);
      }
    }
  }

  KOKKOS_FUNCTION void backward(int first, int count) {
    step_back(clocks_.index_of(first), count, set_clocks(first, count), 0, packs_);
  }

 private:
  using Adjoint = Rk4Adjoint<M, T>;
  using State = typename Adjoint::State;
  using Constants = typename Adjoint::Constants;

  struct InHand {
    Constants constants, of_constants;
    State of_state;
    T h, base;
    T allowed_steps;  ///< the steps that each lane takes in the present run of them
    T probe;          ///< NaN where the sample has failed
  };

  template <class Number>
  KOKKOS_FORCEINLINE_FUNCTION static T gather(const Number* from, const int* at) {
    if constexpr (width == 1) {
      return static_cast<Real>(from[*at]);
    } else {
      return T::gather(from, at);
    }
  }

  template <class ValueOf>
  KOKKOS_FORCEINLINE_FUNCTION static T by_lane(int pack, ValueOf value_of) {
    Real values[width];
    for (int k = 0; k < width; ++k) values[k] = static_cast<Real>(value_of(pack * width + k));
    if constexpr (width == 1) {
      return values[0];
    } else {
      return T::load(values);
    }
  }

  KOKKOS_FORCEINLINE_FUNCTION static void spread(const T& number, Real* values) {
    if constexpr (width == 1) {
      *values = number;
    } else {
      number.store(values);
    }
  }

  template <class Planes>
  KOKKOS_FORCEINLINE_FUNCTION static Vec<T, Planes::size> gather_each(const Planes& planes, const int* at) {
    Vec<T, Planes::size> values;
    for (int k = 0; k < Planes::size; ++k) values[k] = gather(planes[k], at);
    return values;
  }

  template <class Mask, int N>
  KOKKOS_FORCEINLINE_FUNCTION static Vec<T, N> choose(const Mask& where, Vec<T, N> yes, const Vec<T, N>& no) {
    COVEY_UNROLL
    for (int k = 0; k < N; ++k) yes[k] = covey::select(where, yes[k], no[k]);
    return yes;
  }

  KOKKOS_FORCEINLINE_FUNCTION T& row(int slot, int pack, int k) const {
    return rows_[std::ptrdiff_t{(slot * Packs + pack) * n + k} * (width > 1 ? 1 : stride_)];
  }

  KOKKOS_FORCEINLINE_FUNCTION State get(int slot, int pack) const {
    State y;
    COVEY_UNROLL
    for (int k = 0; k < n; ++k) y[k] = row(slot, pack, k);
    return y;
  }

  KOKKOS_FORCEINLINE_FUNCTION void put(const State& y, int slot, int pack) {
    COVEY_UNROLL
    for (int k = 0; k < n; ++k) row(slot, pack, k) = y[k];
  }

  KOKKOS_FUNCTION bool has_last_steps() const { return problem_.timeline.t_end != nullptr; }

  /// Returns the steps from `first` that every lane takes.
  KOKKOS_FORCEINLINE_FUNCTION int set_clocks(int first, int count) {
    const Timeline& timeline = problem_.timeline;
    for (int pack = 0; pack < packs_; ++pack) {
      if (first + count > clocks_.shortest) {
        in_hand_[pack].allowed_steps =
            by_lane(pack, [&](int lane) { return Kokkos::min(clocks_.whole[lane] - first, count); });
      }
      if constexpr (model_parts::UsesTime<M>) {
        in_hand_[pack].base = by_lane(pack, [&](int lane) { return clocks_.base(timeline, lane, first); });
      }
    }
    return clocks_.shortest - first;
  }

  COVEY_CALLED_FUNCTION void load(int pack, const int* at) {
    const Timeline& timeline = problem_.timeline;
    InHand& own = in_hand_[pack];
    put(gather_each(problem_.states, at), Checkpoints::start_slot(clocks_.longest), pack);
    own.constants = problem_.prepare(gather_each(problem_.parameters, at));
    own.of_state = gather_each(problem_.weights, at);
    for (int k = 0; k < Constants::size; ++k) own.of_constants[k] = T(0);
    own.base = own.allowed_steps = T(0);
    own.h = has_last_steps()
                ? by_lane(pack, [&](int lane) { return timeline.signed_step(clocks_.positions[lane]); })
                : T(static_cast<Real>(timeline.dt));
  }

  /// Takes the last step and takes it back, and sees whether the final state is finite.
  COVEY_CALLED_FUNCTION void turn_round(int pack, int slot) {
    const Timeline& timeline = problem_.timeline;
    InHand& own = in_hand_[pack];
    State y = get(slot, pack);
    if (has_last_steps()) {
      const T whole_step = own.h;
      own.allowed_steps = by_lane(pack, [&](int lane) { return clocks_.ends_short[lane] ? 1 : 0; });
      own.base = by_lane(pack, [&](int lane) { return clocks_.last_start(timeline, lane); });
      own.h = by_lane(pack, [&](int lane) { return clocks_.last_length(timeline, lane); });
      y = choose(own.allowed_steps > T(0), problem_.step(own.base, T(0), own.h, y, own.constants), y);
      step_back(0, 1, 0, pack, pack + 1, slot);
      own.h = whole_step;
    }
    own.probe = T(0);
    for (int k = 0; k < n; ++k) own.probe = covey::fma(y[k], T(0), own.probe);
  }

  COVEY_CALLED_FUNCTION void step_back(int first_index, int count, int unmasked, int first_pack, int end_pack,
                                       int first_slot = 0) {
    for (int j = count - 1; j >= 0; --j) {
      for (int pack = first_pack; pack < end_pack; ++pack) {
        InHand& own = in_hand_[pack];
        State of_state = own.of_state;
        Constants of_constants = own.of_constants;
        Adjoint::step_back(problem_.model, covey::fma(T(first_index + j), own.h, own.base), own.h,
                           get(first_slot + j, pack), own.constants, of_state, of_constants);
        if (j >= unmasked) {
          of_state = choose(T(j) < own.allowed_steps, of_state, own.of_state);
          of_constants = choose(T(j) < own.allowed_steps, of_constants, own.of_constants);
        }
        own.of_state = of_state;
        own.of_constants = of_constants;
      }
    }
  }

  /// A failed sample's gradient is NaN. One without any weight has 0, so that a loss can leave it out.
  COVEY_CALLED_FUNCTION void store(int pack, const int* at, int count) {
    const Timeline& timeline = problem_.timeline;
    const InHand& own = in_hand_[pack];
    Real probes[width];
    spread(own.probe, probes);
    for (int k = 0; k < count; ++k) probes[k] = clocks_.settle(timeline, pack * width + k, probes[k], tally_);

    const T fault = by_lane(0, [&](int k) { return probes[k]; });
    T weight(0);
    for (int k = 0; k < n; ++k) weight = weight + covey::abs(gather(problem_.weights[k], at));
    const auto scatter = [&](const T& gradient, Real* plane) {
      Real values[width];
      spread(covey::select(weight == T(0), T(0), gradient + fault), values);
      for (int k = 0; k < count; ++k) plane[at[k]] = values[k];
    };
    const auto of_parameters = Adjoint::of_parameters(problem_.model, gather_each(problem_.parameters, at),
                                                      own.of_constants, own.of_state);
    for (int k = 0; k < n; ++k) scatter(own.of_state[k], problem_.by_states[k]);
    for (int k = 0; k < of_parameters.size; ++k) scatter(of_parameters[k], problem_.by_parameters[k]);
  }

  InHand in_hand_[Packs];
  SweepClocks<lanes> clocks_;
  int packs_ = 0;

  const GradientProblem<M, Real>& problem_;
  T* rows_;
  int stride_;
  Tally& tally_;
};

}  // namespace covey::reverse
