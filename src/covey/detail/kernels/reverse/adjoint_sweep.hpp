#pragma once

#include <ranges>

#include "covey/detail/ensemble/ensemble.hpp"
#include "covey/detail/kernels/launch/launcher.hpp"
#include "covey/detail/kernels/reverse/adjoint_instants.hpp"
#include "covey/detail/kernels/reverse/adjoint_stepper.hpp"
#include "covey/detail/kernels/reverse/seeds.hpp"
#include "covey/detail/kernels/stepwise/tape.hpp"

namespace covey::reverse {

/// What all threads of a sweep share.
template <class Real>
struct AdjointProblem {
  BankSystem<Real> model, adjoint;
  Solver solver;
  Ensemble<Real> ensemble;
  Timeline timeline;
  Seeds<Real> seeds;
  std::vector<int> parameters = seeds.parameters(model.states(), model.shape().parameters);
};

/// Takes the weights of one bank of samples from their ends back to their starts, a tape at a time.
template <class Real, class Stepper>
class AdjointSweep {
 public:
  using T = typename AdjointLanes<Real>::T;
  using Mask = MaskOf<T>;
  using Tape = stepwise::Tape<T>;

  AdjointSweep(const AdjointProblem<Real>& problem, const typename Stepper::Tableau& tableau, Arena<T>& arena)
      : problem_(problem),
        lanes_(problem.model, problem.adjoint, dense_rows_of(problem.solver.scheme), arena),
        instants_(lanes_, problem.ensemble.layout, arena),
        stepper_(lanes_, tableau, problem.solver, problem.parameters, arena) {}

  /// The planes must hold the samples' ends.
  void begin(Range samples) {
    samples_ = samples;
    const Timeline& timeline = problem_.timeline;
    for (int k = 0; k < problem_.model.shape().parameters; ++k)
      lanes_.parameters[k] = row_of(problem_.ensemble.parameters[k].data());
    lanes_.begin();
    stepper_.begin();
    instants_.leave(!nowhere<T>());
    const T status = each_sample([&](int i) { return static_cast<int>(timeline.status[i]); });
    const Mask has_stopped = status == T(static_cast<int>(Status::stopped));
    is_sound_ = has_stopped || status == T(static_cast<int>(Status::finished));
    t0_ = each_sample([&](int i) { return timeline.start_time(i); });
    direction_ = each_sample([&](int i) { return runs_backward(i) ? -1 : 1; });

    const T end = each_sample([&](int i) { return timeline.time(i); });
    load_point(end);
    seed_of_time_ = T(0);
    for (int lane = 0; lane < T::lanes; ++lane) add_seeds(problem_.seeds.at_end, lane);
    T of_end = seed_of_time_ + pull_back_helpers(end, is_sound_);
    of_end = of_end + lanes_.along_derivative(end, lanes_.point(), lanes_.weights);
    instants_.unknown_shift = covey::select(seed_of_time_ != T(0), T(NAN), T(0));
    instants_.of_shift = covey::select(has_stopped, of_end, T(0));
    of_t_end_ = covey::select(has_stopped, T(0), of_end);

    for (int lane = 0; lane < T::lanes; ++lane) {
      times_left_[lane] = static_cast<int>(problem_.seeds.at_times.size());
      find_next_time(lane);
    }
    const T span = each_sample([&](int i) { return timeline.time(i) - timeline.start_time(i); });
    while (covey::any_of(is_sound_ && is_not_before(span))) take_seeds(is_sound_ && is_not_before(span), end);
  }

  void go_back(const Tape& tape) {
    for (const auto& [kind, number, first_row] : std::views::reverse(tape.entries)) {
      const T* head = &tape.rows[first_row];
      const Mask where = is_sound_ && head[Tape::where_row] > T(0);
      if (!covey::any_of(where)) continue;
      const T& t = head[Tape::time_row];
      const T* details = head + Tape::first_detail_row;
      const T* y = head + Tape::head_rows + lanes_.inputs.features.modes;
      lanes_.set_modes(head + Tape::head_rows);
      if (kind == Tape::Kind::step) {
        undo_step(where, t, details, y);
        continue;
      }
      std::copy_n(y, states(), lanes_.point());
      if (kind == Tape::Kind::root) instants_.undo_root(number, where, t, details[0] > T(0));
      if (kind == Tape::Kind::flip) instants_.undo_flip(number, where, t, details[0], y + states());
      if (kind == Tape::Kind::firing) instants_.undo_firing(number, where, t, details[0], details[1] > T(0));
      if (kind == Tape::Kind::settling)
        instants_.undo_settling(where, t, details[0], details[1], y + states());
    }
  }

  /// The planes must hold the samples' starts.
  void finish() {
    load_point(t0_);
    for (int k = 0; k < states(); ++k) lanes_.constants[lanes_.inputs.of_start(k)] = lanes_.weights[k];
    lanes_.pull_back(t0_);
    lanes_.add_pulled(is_sound_);
    T by_t0 = instants_.of_shift - lanes_.along_derivative(t0_, lanes_.point(), lanes_.weights);
    if (problem_.timeline.t_end == nullptr) by_t0 = by_t0 + of_t_end_;
    const int first_time = states() + problem_.model.shape().parameters;
    for (int next_parameter = states(); const auto& [input, gradient] : problem_.seeds.results) {
      T row = input == first_time ? by_t0 : of_t_end_;
      if (input < first_time) row = lanes_.weights[input < states() ? input : next_parameter++];
      for (int lane = 0; lane < samples_.size(); ++lane) gradient[samples_.begin + lane] = lane_of(row, lane);
    }
  }

 private:
  int states() const { return lanes_.inputs.states; }
  /// Spare lanes repeat the last.
  int sample_in(int lane) const { return std::min(samples_.begin + lane, samples_.end - 1); }

  template <class Value>
  T each_sample(Value value) const {
    T row(0);
    for (int lane = 0; lane < T::lanes; ++lane) set_lane(row, lane, value(sample_in(lane)));
    return row;
  }
  T row_of(const Real* plane) const {
    return each_sample([&](int i) { return plane[i]; });
  }

  bool runs_backward(int i) const {
    return problem_.timeline.t_end != nullptr && problem_.timeline.t_end[i] < problem_.timeline.start_time(i);
  }

  void load_point(const T& t) {
    for (int k = 0; k < states(); ++k) lanes_.point()[k] = row_of(problem_.ensemble.states[k].data());
    lanes_.settle_modes(t);
  }

  /// The weights of helpers wait among the AdjointInputs.
  void add_seeds(const std::vector<typename Seeds<Real>::Seed>& seeds, int lane) {
    const int helpers = lanes_.inputs.features.helpers;
    for (const auto& [target, weights] : seeds) {
      const bool is_helper = target >= states() && target < states() + helpers;
      T& other = target < states() ? lanes_.weights[target] : seed_of_time_;
      T& row = is_helper ? lanes_.constants[lanes_.inputs.of_helper(target - states())] : other;
      set_lane(row, lane, lane_of(row, lane) + weights[sample_in(lane)]);
    }
  }

  /// Returns the weight of the time.
  T pull_back_helpers(const T& t, const Mask& where) {
    if (lanes_.inputs.features.helpers == 0) return T(0);
    const T of_time = lanes_.pull_back(t);
    lanes_.add_pulled(where);
    return of_time;
  }

  const typename Seeds<Real>::Time& next_time(int lane) const {
    const auto& times = problem_.seeds.at_times;
    return times[runs_backward(sample_in(lane)) ? times.size() - times_left_[lane] : times_left_[lane] - 1];
  }

  void find_next_time(int lane) {
    const double t0 = problem_.timeline.start_time(sample_in(lane));
    set_lane(next_time_, lane, times_left_[lane] > 0 ? next_time(lane).time - t0 : NAN);
  }

  /// A time that is saved at an instant has the state after it, however the two round.
  Mask is_not_before(const T& since_t0) const {
    const T slack = T(4 * StepControl<Real>::epsilon) * (covey::abs(since_t0) + covey::abs(t0_));
    return direction_ * (next_time_ - since_t0) >= -slack;
  }

  void take_seeds(const Mask& due, const T& t) {
    for (std::uint64_t left = zeros_of(covey::select(due, T(0), T(1))); left != 0; left &= left - 1) {
      const int lane = first_of(left);
      add_seeds(next_time(lane).seeds, lane);
      --times_left_[lane];
      find_next_time(lane);
    }
    pull_back_helpers(t, due);
  }

  void undo_step(Mask where, const T& t, const T* details, const T* path) {
    const AdjointInputs& inputs = lanes_.inputs;
    const T& length = details[0];
    const T start = (details[2] - t0_) + details[3];
    instants_.leave(where);
    where = where && length != T(0);
    lanes_.constants[inputs.step_start()] = t;
    lanes_.constants[inputs.per_step()] = T(1) / length;
    std::copy_n(path, inputs.point() - inputs.path(), lanes_.constants + inputs.path());
    stepper_.enter_step(length);
    for (T at = details[1] * length;;) {
      const Mask is_due = where && is_not_before(start);
      const T ahead = covey::max(T(0), covey::min(direction_ * (next_time_ - start), direction_ * at));
      stepper_.go_back(where, at, covey::select(is_due, direction_ * ahead, T(0)));
      if (!covey::any_of(is_due)) return;
      for (int k = 0; k < states() && inputs.features.helpers > 0; ++k)
        lanes_.point()[k] =
            interpolated(path[k], path + states() + k, inputs.dense_rows, states(), at / length);
      take_seeds(is_due, t + at);
    }
  }

  const AdjointProblem<Real>& problem_;
  AdjointLanes<Real> lanes_;
  AdjointInstants<Real> instants_;
  AdjointStepper<Real, Stepper> stepper_;
  Range samples_{0, 0};
  Mask is_sound_ = nowhere<T>();  ///< the sample has ended well
  T t0_{0}, direction_{1};
  T seed_of_time_{0}, of_t_end_{0};
  T next_time_{0};  ///< that has seeds, on the way back and since t0; NaN if there is none
  int times_left_[T::lanes] = {};
};

}  // namespace covey::reverse
