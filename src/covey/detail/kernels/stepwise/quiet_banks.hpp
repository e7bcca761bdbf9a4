#pragma once

#include <algorithm>

#include "covey/detail/kernels/cpu/places.hpp"
#include "covey/detail/kernels/stepwise/sample_io.hpp"
#include "covey/detail/methods/explicit_stepper.hpp"
#include "covey/detail/methods/quiet_step.hpp"
#include "covey/detail/methods/step_path.hpp"

namespace covey::stepwise {

/// A CPU's hot loop for rk4 with stops or with saved times. It takes a whole bank of samples that share a
/// clock through their quiet steps, as the plain kernels would, and so passes each saved time in all lanes at
/// once.
///
/// It leaves a sample at the first step that it cannot be sure of. WatchedStepper goes on from there, and
/// would have reached that step with the same bits.
template <class Real>
class QuietBanks {
 public:
  using System = BankSystem<Real>;
  using T = typename System::T;
  static constexpr int lanes = Wide<Real>::lanes;
  using Places = cpu::Listed<lanes>;

  QuietBanks(const System& system, const ExplicitTableau<Real>& tableau, const SampleIo<Real>& sample_io,
             Arena<T>& arena)
      : system_(system),
        sample_io_(sample_io),
        timeline_(sample_io.timeline),
        stepper_(system, tableau, arena),
        path_(system, stepper_, arena),
        y_(arena, system.states()),
        ahead_(arena, system.states()),
        before_(arena, system.states()),
        parameters_(arena, system.shape().parameters),
        constants_(arena, system.shape().constants),
        conditions_(arena, system.features().conditions),
        clock_(arena, quiet::clock_rows),
        now_(arena, 1) {}

  /// Takes at most `budget` steps of each sample, and calls `hand_over(i, steps)` with those of each that
  /// still runs.
  template <class HandOver>
  void advance(const Places& places, int budget, Tally& tally, const HandOver& hand_over) {
    if (plan(places, budget) >= fewest_lanes) {
      load(places);
      take_whole_steps(places, tally);
      take_last_steps(places, budget, tally);
      store(places, tally);
    }
    for (int lane = 0; lane < places.count; ++lane) {
      if (status_[lane] == Status::running) hand_over(places[lane], taken_[lane] - taken_before_[lane]);
    }
  }

 private:
  static constexpr int parts = lanes / T::lanes;
  /// With fewer samples than this, WatchedStepper's narrower bank wastes less.
  static constexpr int fewest_lanes = lanes / 4;
  static constexpr int longest_burst = 128;

  /// Rows of the whole bank. The model's other functions take one part of each at a time.
  class BankRows {
   public:
    BankRows(Arena<T>& arena, int count) : count_(count), whole_(arena, count * parts), part_(arena, count) {}

    Wide<Real>* rows() const { return reinterpret_cast<Wide<Real>*>(whole_.values); }
    auto& operator[](int k) const { return reinterpret_cast<Real(*)[lanes]>(whole_.values)[k]; }

    T* part() const { return part_; }
    const T* read_part(int part) const {
      for (int k = 0; k < count_; ++k) part_[k] = whole_[k * parts + part];
      return part_;
    }
    void write_part(int part) const {
      for (int k = 0; k < count_; ++k) whole_[k * parts + part] = part_[k];
    }

   private:
    int count_;
    Rows<T, -1> whole_, part_;
  };

  /// Finds the lanes that share the first one's clock, and returns their number.
  int plan(const Places& places, int budget) {
    places.gather(timeline_.status, status_);
    places.gather(timeline_.taken, taken_);
    places.gather(timeline_.requested, last_step_);
    std::fill_n(passed_, lanes, 0);
    if (sample_io_.time_count > 0) places.gather(sample_io_.times_passed, passed_);
    t0_ = timeline_.start_time(places[0]);
    // Where the clock hardly resolves a step, a saved time may count as a sample's end many steps before it.
    const bool resolves_steps = timeline_.dt > 1e-12 * std::abs(t0_);
    for (int lane = 0; lane < lanes; ++lane) {
      taken_before_[lane] = taken_[lane];
      last_step_[lane] -= 1;
      is_in_bank_[lane] = int{resolves_steps} & int{lane < places.count} &
                          int{status_[lane] == Status::running} & int{taken_[lane] == taken_[0]} &
                          int{passed_[lane] == passed_[0]};
    }
    for (int lane = 0; lane < lanes && timeline_.t0 != nullptr; ++lane)
      is_in_bank_[lane] &= int{timeline_.t0[places[lane]] == t0_};
    for (int lane = 0; lane < lanes && timeline_.t_end != nullptr; ++lane)
      is_in_bank_[lane] &= int{timeline_.t_end[places[lane]] > t0_};
    int count = 0;
    for (int lane = 0; lane < lanes; ++lane) {
      const int whole_steps = std::min(last_step_[lane], timeline_.max_steps - 1) - taken_[lane];
      steps_left_[lane] = is_in_bank_[lane] * std::clamp(whole_steps, 0, budget);
      count += is_in_bank_[lane];
    }
    return count;
  }

  void load(const Places& places) {
    for (int k = 0; k < system_.states(); ++k) places.gather(sample_io_.first_results()[k].data, y_[k]);
    for (int k = 0; k < system_.shape().parameters; ++k)
      places.gather(sample_io_.parameter(k), parameters_[k]);
    for (int part = 0; part < parts; ++part) {
      call<Function::prepare>(system_, parameters_.read_part(part), constants_.part());
      constants_.write_part(part);
    }
    if (taken_[0] == 0) leave_those_that_stop_at_once();
  }

  /// A quiet step sees that a condition keeps its sign, but not that it held from the start.
  void leave_those_that_stop_at_once() {
    const Watch* const stops = sample_io_.rules.watches;
    const auto holds_when_positive = [](const Watch& stop) { return stop.trigger == Trigger::when; };
    if (std::none_of(stops, stops + system_.features().stops, holds_when_positive)) return;
    *now_.rows() = Wide<Real>(static_cast<Real>(t0_));
    evaluate_conditions();
    for (int k = 0; k < system_.features().stops; ++k) {
      for (int lane = 0; lane < lanes && holds_when_positive(stops[k]); ++lane) {
        if (conditions_[k][lane] > 0) is_in_bank_[lane] = steps_left_[lane] = 0;
      }
    }
  }

  void evaluate_conditions() {
    for (int part = 0; part < parts; ++part) {
      call<Function::conditions>(system_, now_.read_part(part), y_.read_part(part),
                                 constants_.read_part(part), conditions_.part());
      conditions_.write_part(part);
    }
  }

  /// All steps but each sample's last. In those the lanes that move have the same time.
  void take_whole_steps(const Places& places, Tally& tally) {
    int next_time = passed_[0];
    for (int step = taken_[0]; true;) {
      int longest = 0;
      int moving = 0;
      for (const int left : steps_left_) {
        longest = std::max(longest, left);
        moving += int{left > 0};
      }
      if (longest == 0 || (moving < fewest_lanes && longest > longest_burst)) return;
      const int offset = step & (Timeline::block - 1);
      Segment burst{std::min({longest, Timeline::block - offset, int{longest_burst}}), offset, timeline_.dt,
                    std::fma(step - offset, timeline_.dt, t0_)};
      if (next_time < sample_io_.time_count && share_of_step(next_time, burst, 0) <= 1)
        next_time = save_times(places, next_time, burst);
      if (next_time < sample_io_.time_count) burst.steps = steps_before(next_time, burst);
      clock_.rows()[quiet::origin_row] = Wide<Real>(burst.base);
      clock_.rows()[quiet::offset_row] = Wide<Real>(burst.offset);
      clock_.rows()[quiet::size_row] = Wide<Real>(burst.h);
      run(burst.steps, tally);
      step += burst.steps;
    }
  }

  /// Where a saved time lies, in steps from the start of a burst's step `j`. It rounds as in SavedTimes.
  Real share_of_step(int time, const Segment& burst, int j) const {
    const auto size = static_cast<Real>(burst.h);
    return (static_cast<Real>(sample_io_.schedule.times[time] - burst.base) -
            static_cast<Real>(burst.offset + j) * size) /
           size;
  }

  /// How many of the burst's steps come before the one that holds this time, which is not the first.
  int steps_before(int time, const Segment& burst) const {
    auto steps = static_cast<int>(std::clamp<Real>(share_of_step(time, burst, 0) - 2, 1, burst.steps));
    while (steps < burst.steps && share_of_step(time, burst, steps) > 1) ++steps;
    return steps;
  }

  /// Saves the times in the burst's first step, from `first` on, and returns the next. It moves no lane.
  int save_times(const Places& places, int first, const Segment& burst) {
    int end = first;
    while (end < sample_io_.time_count && share_of_step(end, burst, 0) <= 1) ++end;
    const T size(burst.h);
    const T start = covey::fma(T(burst.offset), size, T(burst.base));
    for (int part = 0; part < parts; ++part) {
      const Step<T> step{.from = {start, size, y_.read_part(part), constants_.read_part(part)},
                         .base = start,
                         .start = T(0),
                         .reached = T(burst.offset + 1) * size,
                         .end_time = covey::fma(T(burst.offset + 1), size, T(burst.base)),
                         .cut = T(2)};
      call<Function::derivative>(system_, start, step.from.y, step.from.constants,
                                 stepper_.start_derivative());
      path_.take(step);
      const T is_finite = covey::select(all_finite<T>(path_.end, system_.states()), T(1), T(0));
      const Range own = Range{0, lanes}.part(part, T::lanes);
      // A time next to a sample's end may have to be its final state.
      for (int lane = own.begin; lane < own.end; ++lane)
        steps_left_[lane] *=
            int{taken_[lane] + 1 < last_step_[lane]} & int{lane_of(is_finite, lane - own.begin) > 0};
      for (int time = first; time < end; ++time)
        write(places, own, time, path_.at(step, T(std::max<Real>(share_of_step(time, burst, 0), 0))));
    }
    for (int lane = 0; lane < lanes; ++lane) passed_[lane] = steps_left_[lane] > 0 ? end : passed_[lane];
    return end;
  }

  void write(const Places& places, Range own, int time, const T* y) const {
    for (int k = 0; k < system_.states(); ++k) {
      Real* const plane = sample_io_.saved(0, time)[k].data;
      for (int lane = own.begin; lane < own.end; ++lane) {
        if (steps_left_[lane] > 0) plane[places[lane]] = lane_of(y[k], lane - own.begin);
      }
    }
  }

  /// Each has its own time, and may be shorter.
  void take_last_steps(const Places& places, int budget, Tally& tally) {
    places.scatter(taken_, timeline_.taken);
    for (int lane = 0; lane < lanes; ++lane) {
      steps_left_[lane] = is_in_bank_[lane] & int{taken_[lane] == last_step_[lane]} &
                          int{taken_[lane] - taken_before_[lane] < budget};
    }
    for (int lane = 0; lane < lanes; ++lane) {
      const Segment last = timeline_.segment(places[lane], 1);
      clock_[quiet::origin_row][lane] = static_cast<Real>(last.base);
      clock_[quiet::offset_row][lane] = static_cast<Real>(last.offset);
      clock_[quiet::size_row][lane] = static_cast<Real>(last.h);
      // A saved time counts as the end if it is that in float32, which is within a millionth of the span.
      const double reach = t0_ + (last_step_[lane] + 2.0) * (1 + 2e-6) * timeline_.dt;
      if (passed_[lane] < sample_io_.time_count && sample_io_.schedule.times[passed_[lane]] <= reach)
        steps_left_[lane] = 0;
    }
    run(1, tally);
  }

  /// Takes a burst by the clock's origin, offset and size. A lane that cannot keep a step is left there.
  void run(int length, Tally& tally) {
    Wide<Real>* const clock = clock_.rows();
    Wide<Real>* const y = y_.rows();
    clock[quiet::half_row] = clock[quiet::size_row] * Wide<Real>(0.5);
    clock[quiet::sixth_row] = clock[quiet::size_row] * Wide<Real>(1.0 / 6);
    for (int lane = 0; lane < lanes; ++lane)
      clock_[quiet::limit_row][lane] = static_cast<Real>(std::min(steps_left_[lane], length));
    for (int k = 0; k < system_.states(); ++k) before_.rows()[k] = ahead_.rows()[k] = y[k];
    if (system_.features().conditions > 0) {
      take_steps({0, length});
    } else {
      run_ahead(length);
    }
    tally.executed_steps += std::int64_t{length} * lanes;

    Wide<Real>& moved = clock[quiet::limit_row];
    if (const auto has_failed = !all_finite(y, system_.states()); covey::any_of(has_failed)) {
      for (int k = 0; k < system_.states(); ++k) set_where(has_failed, y[k], before_.rows()[k]);
      set_where(has_failed, moved, Wide<Real>(0));
    }
    set_where(moved > Wide<Real>(0), *now_.rows(),
              covey::fma(clock[quiet::offset_row] + moved, clock[quiet::size_row], clock[quiet::origin_row]));
    for (int lane = 0; lane < lanes; ++lane) {
      const auto steps = static_cast<int>(clock_[quiet::limit_row][lane]);
      taken_[lane] += steps;
      steps_left_[lane] = steps == length ? steps_left_[lane] - steps : 0;
    }
  }

  void take_steps(const Turns& turns) {
    system_.template call<Function::quiet_bank>({clock_.rows(), constants_.rows(), ahead_.rows(), y_.rows()},
                                                turns, -1);
  }

  /// Without conditions no step needs a mask. The lanes take the states ahead wherever one of them ends.
  void run_ahead(int length) {
    for (int done = 0; done < length;) {
      int next_end = length;
      for (const int left : steps_left_) next_end = std::min(next_end, left > done ? left : length);
      take_steps({done, next_end});
      const auto has_moved = Wide<Real>(done) < clock_.rows()[quiet::limit_row];
      for (int k = 0; k < system_.states(); ++k) set_where(has_moved, y_.rows()[k], ahead_.rows()[k]);
      done = next_end;
    }
  }

  void store(const Places& places, Tally& tally) {
    int paused = 0;
    int ended = 0;
    int steps = 0;
    for (int lane = 0; lane < lanes; ++lane) {
      const int ends = is_in_bank_[lane] & int{taken_[lane] > std::max(last_step_[lane], 0)};
      status_[lane] = ends != 0 ? Status::finished : status_[lane];
      ended += ends;
      paused += int{taken_[lane] > taken_before_[lane]} - ends;
      steps += taken_[lane] - taken_before_[lane];
    }
    tally.ended += ended;
    tally.useful_steps += steps;
    for (int k = 0; k < system_.states(); ++k) places.scatter(y_[k], sample_io_.first_results()[k].data);
    places.scatter(taken_, timeline_.taken);
    places.scatter(status_, timeline_.status);
    if (sample_io_.time_count > 0) places.scatter(passed_, sample_io_.times_passed);
    if (paused == 0 || system_.features().conditions == 0) return;
    evaluate_conditions();
    for (int k = 0; k < system_.features().conditions; ++k) {
      for (int lane = 0; lane < places.count; ++lane) {
        if (taken_[lane] > taken_before_[lane]) sample_io_.memory(k)[places[lane]] = conditions_[k][lane];
      }
    }
  }

  const System& system_;
  const SampleIo<Real>& sample_io_;
  const Timeline timeline_;
  ExplicitStepper<System> stepper_;
  StepPath<System, ExplicitStepper<System>> path_;
  BankRows y_, ahead_, before_, parameters_, constants_, conditions_, clock_, now_;
  double t0_ = 0;
  alignas(64) int is_in_bank_[lanes] = {}, steps_left_[lanes] = {}, last_step_[lanes] = {};
  alignas(64) int taken_[lanes] = {}, taken_before_[lanes] = {};
  alignas(64) int passed_[lanes] = {};  ///< of the saved times
  Status status_[lanes] = {};
};

}  // namespace covey::stepwise
