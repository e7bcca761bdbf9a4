#pragma once

#include <atomic>

#include "covey/detail/kernels/reverse/checkpoints.hpp"
#include "covey/detail/kernels/reverse/sweep_clocks.hpp"
#include "covey/detail/kernels/table/table_problem.hpp"

namespace covey::table {

template <class Real>
struct TableGradientProblem : TableProblem<Real> {
  const Gradient<Real>* gradient = nullptr;
  const std::atomic<bool>* abandoned = nullptr;
};

/// What reverse::Sweep is for a C++ model: it takes a bank forward and back.
template <class Real>
class TableSweep {
 public:
  using T = Wide<Real>;
  static constexpr int lanes = T::lanes;

  /// `slots` has room for the checkpoints.
  TableSweep(const TableGradientProblem<Real>& problem, T* slots, Tally& tally)
      : problem_(problem),
        functions_(*problem.model->bank),
        stepping_(problem.model->shape, functions_),
        n_(problem.state_count),
        weights_(n_ + problem.model->shape.weighted_constants),
        slots_(slots),
        tally_(tally) {}

  void run(const int* positions, int count) {
    const Timeline& timeline = problem_.timeline;
    clocks_.read(timeline, positions);
    packs_ = divide_up(count, Pack<Real>::lanes);
    load();
    const T probe = turn_round(slot(reverse::Checkpoints::go_forward(*this, clocks_.longest)));
    reverse::Checkpoints::go_back(*this, clocks_.longest);
    if (is_abandoned()) return;
    store(probe, count);
    const int steps = clocks_.longest + (timeline.t_end != nullptr ? 1 : 0);
    tally_.executed_steps += std::int64_t{steps} * packs_ * Pack<Real>::lanes;
  }

  bool is_abandoned() const { return problem_.abandoned->load(std::memory_order_relaxed); }

  void copy(int from, int to) { std::copy_n(slot(from), n_, slot(to)); }

  void forward(int first, int count, int from_slot, bool keeps_each) {
    const int unmasked = std::clamp(set_clocks(first, count), 0, count);
    if (!keeps_each) {
      stepping_.take_steps(slot(from_slot), {0, unmasked, packs_}, false);
      return stepping_.take_steps(slot(from_slot), {unmasked, count, packs_}, true);
    }
    for (int j = 0; j < count; ++j) {
      copy(from_slot + j, from_slot + j + 1);
      stepping_.take_steps(slot(from_slot + j + 1), {j, j + 1, packs_}, j >= unmasked);
    }
  }

  void backward(int first, int count) {
    set_clocks(first, count);
    for (int j = count - 1; j >= 0; --j) step_back(j, slot(j));
  }

 private:
  T* slot(int number) const { return slots_ + std::ptrdiff_t{number} * n_; }

  template <class ValueOf>
  static T by_lane(ValueOf value_of) {
    Real values[lanes];
    for (int lane = 0; lane < lanes; ++lane) values[lane] = static_cast<Real>(value_of(lane));
    constexpr int part = Pack<Real>::lanes;
    return {Pack<Real>::load(values), Pack<Real>::load(values + part), Pack<Real>::load(values + 2 * part)};
  }

  T gather(const Real* plane) const {
    return by_lane([&](int lane) { return plane[clocks_.positions[lane]]; });
  }

  void load() {
    T* start = slot(reverse::Checkpoints::start_slot(clocks_.longest));
    std::ranges::fill(weights_, T(0));
    for (int k = 0; k < n_; ++k) {
      start[k] = gather(problem_.states[k]);
      weights_[k] = gather(problem_.gradient->weights[k].data());
    }
    for (int k = 0; k < problem_.parameter_count; ++k)
      stepping_.parameters()[k] = gather(problem_.parameters[k]);
    stepping_.prepare(problem_.timeline.dt);
    if (problem_.timeline.t_end != nullptr) use_whole_steps();
  }

  void use_whole_steps() {
    *stepping_.h() =
        by_lane([&](int lane) { return problem_.timeline.signed_step(clocks_.positions[lane]); });
    stepping_.fit_to_h();
  }

  /// Returns the steps from `first` that every lane takes.
  int set_clocks(int first, int count) {
    T* clock = stepping_.clock();
    clock[hold_row] = first + count <= clocks_.shortest
                          ? T(count)
                          : by_lane([&](int lane) { return std::min(clocks_.whole[lane] - first, count); });
    clock[offset_row] = T(clocks_.index_of(first));
    if (problem_.uses_time)
      clock[base_row] = by_lane([&](int lane) { return clocks_.base(problem_.timeline, lane, first); });
    return clocks_.shortest - first;
  }

  void step_back(int j, const T* y) {
    functions_.call(Function::step_back, {stepping_.clock(), stepping_.constants(), y, weights_.data()},
                    {j, j + 1, packs_});
  }

  /// Takes the last step and takes it back. Returns NaN where the final state is not finite.
  T turn_round(const T* before) {
    const Timeline& timeline = problem_.timeline;
    T* y = stepping_.y();
    std::copy_n(before, n_, y);
    if (timeline.t_end != nullptr) {
      T* clock = stepping_.clock();
      clock[hold_row] = by_lane([&](int lane) { return clocks_.ends_short[lane] ? 1 : 0; });
      clock[offset_row] = T(0);
      clock[base_row] = by_lane([&](int lane) { return clocks_.last_start(timeline, lane); });
      *stepping_.h() = by_lane([&](int lane) { return clocks_.last_length(timeline, lane); });
      stepping_.fit_to_h();
      stepping_.take_steps(y, {0, 1, packs_}, true);
      step_back(0, before);
      use_whole_steps();
    }
    return select(all_finite(y, n_), T(0), T(NAN));
  }

  void store(const T& probe, int count) {
    const Gradient<Real>& gradient = *problem_.gradient;
    const T fault = by_lane([&](int lane) {
      return lane < count ? clocks_.settle(problem_.timeline, lane, lane_of(probe, lane), tally_) : 0;
    });
    T weight(0);
    for (int k = 0; k < n_; ++k) weight = weight + abs(gather(gradient.weights[k].data()));
    const auto scatter = [&](const T& row, const Plane<Real>& plane) {
      const T values = select(weight == T(0), T(0), row + fault);
      for (int lane = 0; lane < count; ++lane) plane[clocks_.positions[lane]] = lane_of(values, lane);
    };
    by_parameters_.resize(problem_.parameter_count);
    functions_.call(Function::prepare_back, {stepping_.parameters(), weights_.data(), by_parameters_.data()});
    for (int k = 0; k < n_; ++k) scatter(weights_[k], gradient.by_states[k]);
    for (int k = 0; k < problem_.parameter_count; ++k) scatter(by_parameters_[k], gradient.by_parameters[k]);
  }

  const TableGradientProblem<Real>& problem_;
  const FunctionTable& functions_;
  Stepping<T> stepping_;
  reverse::SweepClocks<lanes> clocks_;
  int n_;
  int packs_ = 0;
  std::vector<T> weights_;  ///< of the states, and then of the constants
  std::vector<T> by_parameters_;
  T* slots_;
  Tally& tally_;
};

}  // namespace covey::table
