#pragma once

#include <algorithm>

#include "covey/detail/kernels/problem.hpp"
#include "covey/detail/simd/pack.hpp"

namespace covey::cpu {

/// The samples that one CPU thread advances together: a few packs, held in the first-level cache.
///
/// The packs take each step in turn, and the processor overlaps them. That keeps the FMA units full for
/// any size of model, where one wide pack would spill, and it makes a single lane cheap to replace.
template <class P>
struct Bank {
  using Real = typename P::Real;
  using Lanes = Pack<Real>;
  static constexpr int packs = 3;
  static constexpr int lanes = packs * Lanes::lanes;

  template <int N>
  using Rows = Vec<Real[lanes], N>;

  alignas(64) Rows<P::state_count> state;
  alignas(64) Rows<P::constant_count> constant;
  // Each lane's Segment, kept only if the problem needs own_clocks.
  alignas(64) Real h[lanes];
  alignas(64) Real base[lanes];
  alignas(64) Real offset[lanes];
  /// The step at which `run_masked` starts to hold each lane.
  alignas(64) Real stop[lanes];

  Bank() = default;
  /// A table's bank takes its size from the problem.
  explicit Bank(const P& /*problem*/) {}

  void clear() { *this = Bank(); }

  static bool own_clocks(const P& problem) { return P::uses_time || problem.timeline.t_end != nullptr; }

  /// The lanes of the packs that `count` samples occupy.
  static int width_for(int count) { return divide_up(count, Lanes::lanes) * Lanes::lanes; }

  void set_clock(int lane, const Segment& segment) {
    h[lane] = static_cast<Real>(segment.h);
    base[lane] = static_cast<Real>(segment.base);
    offset[lane] = static_cast<Real>(segment.offset);
  }

  template <class Places>
  COVEY_PACK_INLINE void load(const P& problem, const Places& places) {
    Rows<P::parameter_count> parameters;
    for (int k = 0; k < P::state_count; ++k) places.gather(problem.states[k], state[k]);
    for (int k = 0; k < P::parameter_count; ++k) places.gather(problem.parameters[k], parameters[k]);
    for (int lane = 0; lane < lanes; lane += Lanes::lanes) {
      put(problem.prepare(get<P::parameter_count>(parameters, lane)), constant, lane);
    }
  }

  /// `load`, for the samples at `origin + offsets[lane]`.
  COVEY_PACK_INLINE void load_sorted(const P& problem, int origin, const std::uint16_t* offsets) {
    for (int lane = 0; lane < lanes; lane += Lanes::lanes) {
      std::size_t at[Lanes::lanes];
      std::copy_n(offsets + lane, Lanes::lanes, at);
      typename P::template Parameters<Lanes> parameters;
      COVEY_UNROLL
      for (int k = 0; k < P::state_count; ++k)
        Lanes::gather(problem.states[k] + origin, at).store(state[k] + lane);
      COVEY_UNROLL
      for (int k = 0; k < P::parameter_count; ++k)
        parameters[k] = Lanes::gather(problem.parameters[k] + origin, at);
      put(problem.prepare(parameters), constant, lane);
    }
  }

  typename P::template State<Real> state_of(int lane) const {
    typename P::template State<Real> y;
    for (int k = 0; k < P::state_count; ++k) y[k] = state[k][lane];
    return y;
  }

  bool all_finite() const {
    Lanes probe(0);
    for (int lane = 0; lane < lanes; lane += Lanes::lanes) {
      Lanes of_pack = Lanes::load(state[0] + lane) * Lanes(0);
      for (int k = 1; k < P::checked_count; ++k)
        of_pack = covey::fma(Lanes::load(state[k] + lane), Lanes(0), of_pack);
      probe += of_pack;
    }
    return all_of(probe == Lanes(0));
  }

  /// Takes steps `from..to` of their segments in the first `width` lanes. `Masked` heeds `stop`.
  template <bool Masked>
  void run(const P& problem, int from, int to, int width) {
    if (own_clocks(problem)) {
      if constexpr (P::Step::depends_on_step) fit_to_steps(problem, width);
      take_steps<Masked, true>(problem, from, to, width);
    } else if constexpr (!P::uses_time) {
      take_steps<Masked, false>(problem, from, to, width);
    }
  }

 private:
  template <int N, int Size>
  COVEY_PACK_INLINE static Vec<Lanes, N> get(const Rows<Size>& rows, int lane, int first = 0) {
    Vec<Lanes, N> values;
    COVEY_UNROLL
    for (int k = 0; k < N; ++k) values[k] = Lanes::load(rows[first + k] + lane);
    return values;
  }

  template <int N, int Size>
  COVEY_PACK_INLINE static void put(const Vec<Lanes, N>& values, Rows<Size>& rows, int lane, int first = 0) {
    COVEY_UNROLL
    for (int k = 0; k < N; ++k) values[k].store(rows[first + k] + lane);
  }

  void fit_to_steps(const P& problem, int width) {
    for (int lane = 0; lane < width; lane += Lanes::lanes) {
      if (all_of(Lanes::load(constant[P::Step::step_slot] + lane) == Lanes::load(h + lane))) continue;
      auto constants = get<P::constant_count>(constant, lane);
      problem.fit(Lanes::load(h + lane), constants);
      put(constants, constant, lane);
    }
  }

  /// One pack's rows, as FixedStep takes them.
  template <bool Masked>
  struct PackRows {
    Bank& bank;
    int lane;
    Lanes step;

    template <int N>
    COVEY_PACK_INLINE Vec<Lanes, N> states(int first) const {
      return get<N>(bank.state, lane, first);
    }

    template <int N>
    COVEY_PACK_INLINE Vec<Lanes, N> constants(int first) const {
      return get<N>(bank.constant, lane, first);
    }

    template <int N>
    COVEY_PACK_INLINE void set_states(int first, const Vec<Lanes, N>& next) const {
      if constexpr (Masked) {
        const auto moves = step < Lanes::load(bank.stop + lane);
        Vec<Lanes, N> y = states<N>(first);
        COVEY_UNROLL
        for (int k = 0; k < N; ++k) y[k] = select(moves, next[k], y[k]);
        put(y, bank.state, lane, first);
      } else {
        put(next, bank.state, lane, first);
      }
    }
  };

  // The inner loop of every CPU variant. The copy of the problem cannot alias the stores.
  template <bool Masked, bool OwnClocks>
  COVEY_CALLED_FUNCTION void take_steps(const P& shared, int from, int to, int width) {
    constexpr int in_a_row = Masked ? 1 : P::Step::steps_in_a_row;
    const P problem = shared;
    const Lanes dt(problem.timeline.dt);
    for (int j = from; j < to; j += in_a_row) {
      const Lanes step(j);
      const int steps = std::min(in_a_row, to - j);
      for (int lane = 0; lane < width; lane += Lanes::lanes) {
        const PackRows<Masked> rows{*this, lane, step};
        if constexpr (OwnClocks) {
          const Lanes size = Lanes::load(h + lane);
          const Lanes t = covey::fma(Lanes::load(offset + lane) + step, size, Lanes::load(base + lane));
          P::Step::advance(problem.model, t, size, steps, rows);
        } else {
          P::Step::advance(problem.model, Lanes(0), dt, steps, rows);
        }
      }
    }
  }
};

}  // namespace covey::cpu
