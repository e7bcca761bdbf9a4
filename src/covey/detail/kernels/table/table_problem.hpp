#pragma once

#include "covey/detail/ensemble/ensemble.hpp"
#include "covey/detail/kernels/cpu/lockstep.hpp"
#include "covey/detail/kernels/table/stepping.hpp"

namespace covey::table {

/// The addresses of a batch's states with their tangents, and of its parameters.
template <class Real>
struct Planes {
  std::vector<Real*> states, parameters;

  explicit Planes(const Ensemble<Real>& ensemble) {
    for (const auto* group : {&ensemble.states, &ensemble.sensitivities}) {
      for (const Plane<Real>& plane : *group) states.push_back(plane.data());
    }
    for (const Plane<Real>& plane : ensemble.parameters) parameters.push_back(plane.data());
  }
};

/// What Problem is for a C++ model. Its functions of the same names do the same.
template <class RealType>
struct TableProblem {
  using Real = RealType;

  /// One lane of a bank's rows.
  struct LaneOfRows {
    const Real* first;
    int stride;

    Real operator[](int k) const { return first[std::ptrdiff_t{k} * stride]; }
  };

  const ModelTable* model;
  Real* const* states;
  Real* const* parameters;
  Timeline timeline;
  int state_count = model->shape.states;
  int checked_count = model->shape.own_states;
  int parameter_count = model->shape.parameters;
  int constant_count = model->shape.constants + model->shape.step_constants;
  bool uses_time = model->shape.uses_time;

  /// Starts the samples of a range, a plane at a time, and returns how many that already ends.
  int start(Range range) const {
    constexpr int most = 256;
    int ended = 0;
    for (; range.size() > 0; range.begin += most) {
      const int first = range.begin;
      const int count = std::min(range.size(), most);
      Real probes[most];
      std::fill_n(probes, count, 0);
      for (int k = 0; k < checked_count; ++k) {
        for (int j = 0; j < count; ++j) probes[j] = covey::fma(states[k][first + j], Real(0), probes[j]);
      }
      for (int k = 0; k < parameter_count; ++k) {
        for (int j = 0; j < count; ++j) probes[j] += covey::abs(parameters[k][first + j]);
      }
      ended += start_clocks(timeline, {first, first + count}, probes);
    }
    return ended;
  }

  template <class T>
  bool commit(int i, int steps, LaneOfRows y, Tally& tally) const {
    const bool failed = !all_finite(y);
    if (failed) {
      steps = replay<std::conditional_t<std::is_same_v<T, Real>, Real, Wide<Real>>>(
          i, timeline.segment(i, steps));
    } else {
      for (int k = 0; k < state_count; ++k) states[k][i] = y[k];
    }
    timeline.taken[i] += steps;
    const Status status =
        failed ? Status::non_finite : timeline.status_at(timeline.taken[i], timeline.requested[i]);
    timeline.status[i] = status;
    tally.useful_steps += steps;
    tally.ended += status != Status::running ? 1 : 0;
    return status == Status::running;
  }

  /// Puts sample i in every lane.
  template <class T>
  void load(int i, Stepping<T>& stepping) const {
    for (int k = 0; k < state_count; ++k) stepping.y()[k] = T(states[k][i]);
    for (int k = 0; k < parameter_count; ++k) stepping.parameters()[k] = T(parameters[k][i]);
    stepping.prepare(T(static_cast<Real>(timeline.dt)));
  }

  template <class T>
  static void begin(const Segment& segment, Stepping<T>& stepping) {
    *stepping.h() = T(static_cast<Real>(segment.h));
    stepping.clock()[base_row] = T(static_cast<Real>(segment.base));
    stepping.clock()[offset_row] = T(static_cast<Real>(segment.offset));
    stepping.fit_to_h();
  }

 private:
  /// A probe is NaN if a state is not finite or a parameter is NaN.
  static int start_clocks(const Timeline timeline, Range range, Real* probes) {
    for (int i = range.begin; i < range.end && timeline.t_end != nullptr; ++i)
      timeline.requested[i] = timeline.request(i);
    for (int i = range.begin; i < range.end && timeline.t0 != nullptr; ++i)
      probes[i - range.begin] += static_cast<Real>(timeline.t0[i] * 0);
    int ended = 0;
    for (int i = range.begin; i < range.end; ++i) {
      const std::int32_t request = timeline.requested[i];
      const int faults = int(!(probes[i - range.begin] >= 0)) | int(request < 0);
      const Status usable = timeline.status_at(0, request);
      const Status status = faults != 0 ? Status::non_finite : usable;
      timeline.taken[i] = 0;
      timeline.status[i] = status;
      ended += status != Status::running ? 1 : 0;
    }
    return ended;
  }

  bool all_finite(LaneOfRows y) const {
    Real probe = 0;
    for (int k = 0; k < checked_count; ++k) probe = covey::fma(y[k], Real(0), probe);
    return probe == 0;
  }

  /// Leaves the last finite state in the planes, and returns the steps up to it.
  template <class T>
  [[gnu::cold, gnu::noinline]] int replay(int i, const Segment& segment) const {
    constexpr int lanes = std::is_same_v<T, Real> ? 1 : Wide<Real>::lanes;
    Stepping<T> stepping(model->shape, std::is_same_v<T, Real> ? *model->lone : *model->bank);
    load(i, stepping);
    begin(segment, stepping);
    const LaneOfRows y{reinterpret_cast<const Real*>(stepping.y()), lanes};
    for (int j = 0; j < segment.steps; ++j) {
      stepping.take_steps(stepping.y(), {j, j + 1, 1}, false);
      if (!all_finite(y)) return j;
      for (int k = 0; k < state_count; ++k) states[k][i] = y[k];
    }
    return segment.steps;
  }
};

/// Lockstep's callers find it by its argument.
template <class Real>
[[gnu::noinline]] int start_samples(const TableProblem<Real>& problem, Range range) {
  return problem.start(range);
}

}  // namespace covey::table

namespace covey::cpu {

/// The members of Bank, on rows whose number is known only at run time.
template <class RealType>
struct Bank<table::TableProblem<RealType>> {
  using P = table::TableProblem<RealType>;
  using Real = RealType;
  using Lanes = Pack<Real>;
  static constexpr int lanes = Wide<Real>::lanes;
  using Row = Real[lanes];

  const Outline& shape;
  table::Stepping<Wide<Real>> stepping;
  Row* state = as_rows(stepping.y());
  Row* constant = as_rows(stepping.constants());
  Real* offset = as_rows(stepping.clock())[offset_row];
  Real* stop = as_rows(stepping.clock())[hold_row];

  explicit Bank(const P& problem) : shape(problem.model->shape), stepping(shape, *problem.model->bank) {}
  Bank(const Bank&) = delete;
  Bank& operator=(const Bank&) = delete;
  ~Bank() = default;

  /// Its rows start at 0.
  void clear() {}

  static bool own_clocks(const P& problem) { return problem.uses_time || problem.timeline.t_end != nullptr; }
  static int width_for(int count) { return divide_up(count, Lanes::lanes) * Lanes::lanes; }

  void set_clock(int lane, const Segment& segment) {
    set_lane(*stepping.h(), lane, segment.h);
    set_lane(stepping.clock()[base_row], lane, segment.base);
    offset[lane] = static_cast<Real>(segment.offset);
  }

  template <class Places>
  COVEY_PACK_INLINE void load(const P& problem, const Places& places) {
    Row* parameters = as_rows(stepping.parameters());
    for (int k = 0; k < shape.states; ++k) places.gather(problem.states[k], state[k]);
    for (int k = 0; k < shape.parameters; ++k) places.gather(problem.parameters[k], parameters[k]);
    stepping.prepare(problem.timeline.dt);
  }

  COVEY_PACK_INLINE void load_sorted(const P& problem, int origin, const std::uint16_t* offsets) {
    Row* parameters = as_rows(stepping.parameters());
    for (int lane = 0; lane < lanes; lane += Lanes::lanes) {
      std::size_t at[Lanes::lanes];
      std::copy_n(offsets + lane, Lanes::lanes, at);
      for (int k = 0; k < shape.states; ++k)
        Lanes::gather(problem.states[k] + origin, at).store(state[k] + lane);
      for (int k = 0; k < shape.parameters; ++k)
        Lanes::gather(problem.parameters[k] + origin, at).store(parameters[k] + lane);
    }
    stepping.prepare(problem.timeline.dt);
  }

  typename P::LaneOfRows state_of(int lane) const { return {state[0] + lane, lanes}; }

  bool all_finite() { return !any_of(!covey::all_finite(stepping.y(), shape.own_states)); }

  template <bool Masked>
  void run(const P& problem, int from, int to, int width) {
    if (problem.timeline.t_end != nullptr) stepping.fit_to_h();
    stepping.take_steps(stepping.y(), {from, to, width / Lanes::lanes}, Masked);
  }

 private:
  static Row* as_rows(Wide<Real>* rows) { return reinterpret_cast<Row*>(rows); }
};

}  // namespace covey::cpu
