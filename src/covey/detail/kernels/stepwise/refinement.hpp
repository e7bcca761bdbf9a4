#pragma once

#include "covey/detail/ensemble/measures.hpp"
#include "covey/detail/kernels/stepwise/scales.hpp"
#include "covey/detail/methods/timeline.hpp"

namespace covey::stepwise {

/// Has each sample answer for its own error. docs/guide/accuracy.md describes the passes.
///
/// The first solution goes to the planes of the results, and each later one to those of the trial. The two
/// are compared as the sample ends, and the better is kept.
template <class Real>
struct Refinement {
  static constexpr int main_pass = 0;
  static constexpr int coarse_pass = 1;
  static constexpr int first_finer_pass = 2;

  /// What the states' atols follow. A sample goes down this list as its solutions fail.
  enum Scaling : std::uint8_t { by_traces, by_peaks, by_peaks_above_rounding };

  struct Column {
    Measure measure;
    Real *kept, *trial;
  };

  const Column* columns;  ///< null if the run is not refined
  int column_count, carried_count, last_pass;
  Real allowed_error;
  const Address<Real>*first_values, *kept_peaks;
  const Address<Real>* inputs;  ///< of the sensitivities; null for a time
  Real* global_error;
  double* kept_elapsed;
  std::int32_t* ledger[ledger_rows];

  /// A sample's planes that all its solutions share.
  struct Sample {
    int i;
    const Timeline& timeline;
    const Scales<Real>& scales;
    std::int32_t* rejected;
    std::uint8_t* stop;  ///< may be null
    bool may_slide;

    KOKKOS_FUNCTION int stop_number() const { return stop != nullptr ? stop[i] : 0; }
  };

  KOKKOS_FUNCTION bool exists() const { return columns != nullptr; }
  KOKKOS_FUNCTION int pass_of(int i) const { return exists() ? ledger[pass_row][i] : int{main_pass}; }
  KOKKOS_FUNCTION bool follows_traces(int i) const {
    return pass_of(i) != main_pass && ledger[scaling_row][i] == by_traces;
  }
  /// Whether one of its solutions has ended well.
  KOKKOS_FUNCTION bool has_kept(int i) const {
    return is_well(static_cast<Status>(ledger[kept_status_row][i]));
  }
  /// How many steps the present solution may take, apart from the run's own cap.
  KOKKOS_FUNCTION int step_cap(int i) const { return exists() ? ledger[step_cap_row][i] : INT32_MAX; }

  /// `carried` are the planes of the states and their tangents.
  KOKKOS_FUNCTION void begin(int first, int end, const Address<Real>* carried) const {
    for (int k = 0; k < carried_count; ++k) {
      for (int i = first; i < end; ++i) first_values[k].data[i] = carried[k].data[i];
    }
    for (int row = 0; row < ledger_rows; ++row) {
      for (int i = first; i < end; ++i) ledger[row][i] = row == step_cap_row ? INT32_MAX : 0;
    }
    for (int i = first; i < end; ++i) global_error[i] = NAN;
  }

  /// Takes in a solution that has ended. Returns whether the sample needs another, whose scales are then set.
  /// Otherwise the planes have the kept one.
  COVEY_CALLED_FUNCTION bool wants_another(const Sample& sample) const {
    const int i = sample.i;
    const int pass = pass_of(i);
    if (pass != main_pass && was_cut_short_on_new_ground(sample)) {
      ledger[step_cap_row][i] = INT32_MAX;
      set_scales(sample, pass);
      return true;
    }
    const int next = pass == main_pass                    ? after_main(sample)
                     : is_well(sample.timeline.status[i]) ? after_success(sample, pass)
                                                          : after_failure(i, pass);
    if (next == no_pass) {
      restore(sample);
      return false;
    }
    const std::int64_t steps = ledger[kept_steps_row][i];
    const std::int64_t cap = next == coarse_pass ? 3 * steps + 2000 : 10 * steps + 20'000;
    ledger[step_cap_row][i] = static_cast<std::int32_t>(Kokkos::min<std::int64_t>(cap, INT32_MAX));
    ledger[pass_row][i] = next;
    set_scales(sample, next);
    return true;
  }

 private:
  using Kind = Measure::Kind;
  static constexpr int no_pass = -1;
  static constexpr Real epsilon = std::numeric_limits<Real>::epsilon();

  KOKKOS_FUNCTION static bool is_well(Status status) {
    return status == Status::finished || status == Status::stopped;
  }
  KOKKOS_FUNCTION bool ignores_rounding(int i) const {
    return ledger[scaling_row][i] == by_peaks_above_rounding;
  }

  KOKKOS_FUNCTION Real rounding_of(const Sample& sample) const {
    Real largest = 0;
    for (int k = 0; k < sample.scales.states; ++k)
      largest = Kokkos::max(largest, sample.scales.is_still[k] != 0 ? 0 : kept_peaks[k].data[sample.i]);
    return 100 * epsilon * largest;
  }
  /// The least peak that is taken for a state's own size.
  KOKKOS_FUNCTION Real least_size(const Sample& sample) const {
    return ignores_rounding(sample.i) ? 100 * rounding_of(sample) : 0;
  }

  KOKKOS_FUNCTION void set_scales(const Sample& sample, int pass) const {
    const int i = sample.i;
    const Scales<Real>& scales = sample.scales;
    scales.begin(i, pass, first_values);
    if (is_well(sample.timeline.status[i]) || has_kept(i)) {
      scales.expect(i, pass, first_values, is_well(sample.timeline.status[i]) ? scales.peaks : kept_peaks,
                    least_size(sample));
    } else {
      // Nothing is known of the sizes, but that the borrowed ones were too large.
      for (int k = 0; k < scales.states; ++k) scales.floors[k].data[i] *= Real(1e-12);
    }
    if (follows_traces(i)) scales.follow_traces(i, pass, first_values);
  }

  KOKKOS_FUNCTION int after_main(const Sample& sample) const {
    const int i = sample.i;
    keep(sample);
    if (has_kept(i)) {
      const bool has_moved = sample.timeline.taken[i] > 0;
      global_error[i] = has_moved ? HUGE_VAL : 0;
      return has_moved ? int{coarse_pass} : int{no_pass};
    }
    // A trace that an error has made negative can wreck a model which is sound.
    const Status status = sample.timeline.status[i];
    const bool may_be_saved = status == Status::non_finite || status == Status::step_underflow;
    return may_be_saved && sample.timeline.taken[i] > 0 && last_pass > coarse_pass ? int{coarse_pass}
                                                                                   : int{no_pass};
  }

  /// A solution that has gone where the kept one never went needs its steps for that, and not for rounding.
  KOKKOS_FUNCTION bool was_cut_short_on_new_ground(const Sample& sample) const {
    const int i = sample.i;
    if (sample.timeline.status[i] != Status::max_steps || step_cap(i) == INT32_MAX || !has_kept(i))
      return false;
    const Real least = 100 * rounding_of(sample);
    for (int k = 0; k < sample.scales.states; ++k) {
      const Real kept = kept_peaks[k].data[i];
      if (kept > least && sample.scales.peaks[k].data[i] > (1 + 10 * allowed_error) * kept) return true;
    }
    return false;
  }

  /// Traces that are only rounding take endless steps, so the same pass gets a try without them.
  KOKKOS_FUNCTION int after_failure(int i, int pass) const {
    if (!has_kept(i)) return no_pass;
    if (!ignores_rounding(i)) {
      ++ledger[scaling_row][i];
      return pass;
    }
    return pass == coarse_pass && pass < last_pass ? int{first_finer_pass} : int{no_pass};
  }

  KOKKOS_FUNCTION int after_success(const Sample& sample, int pass) const {
    const int i = sample.i;
    constexpr int most_rescalings = 8;
    if (ledger[rescalings_row][i] < most_rescalings &&
        sample.scales.has_unseen_state(i, pass, least_size(sample))) {
      ++ledger[rescalings_row][i];
      return pass;
    }
    bool has_negative = false;
    const Real error = has_kept(i) ? distance(sample, has_negative) : Real(HUGE_VAL);
    if (pass != coarse_pass) {
      for (int c = 0; c < column_count; ++c) Kokkos::kokkos_swap(columns[c].kept[i], columns[c].trial[i]);
      keep(sample);
    }
    if (has_kept(i)) global_error[i] = error;
    // A further pass gains two digits, and could not be confirmed by one that has none.
    const bool is_hopeless = pass + 1 == last_pass && pass > first_finer_pass && error > Real(0.1);
    // Two solutions that are about as accurate as each other can agree by chance.
    const bool is_first_loose = pass == coarse_pass && sample.scales.was_first_looser(
                                                           i, first_values, kept_peaks, least_size(sample));
    if (!(error <= allowed_error / (is_first_loose ? 20 : 2)) && pass < last_pass && !is_hopeless)
      return pass + 1;
    if (has_negative) clear_false_signs(sample);
    return no_pass;
  }

  KOKKOS_FUNCTION void keep(const Sample& sample) const {
    const int i = sample.i;
    ledger[kept_steps_row][i] = sample.timeline.taken[i];
    ledger[kept_rejected_row][i] = sample.rejected[i];
    ledger[kept_status_row][i] = static_cast<std::int32_t>(sample.timeline.status[i]);
    ledger[kept_stop_row][i] = sample.stop_number();
    kept_elapsed[i] = sample.timeline.elapsed[i];
    for (int k = 0; k < sample.scales.peak_count; ++k) kept_peaks[k].data[i] = sample.scales.peaks[k].data[i];
  }

  KOKKOS_FUNCTION void restore(const Sample& sample) const {
    const int i = sample.i;
    sample.timeline.taken[i] = ledger[kept_steps_row][i];
    sample.rejected[i] = ledger[kept_rejected_row][i];
    sample.timeline.status[i] = static_cast<Status>(ledger[kept_status_row][i]);
    if (sample.stop != nullptr) sample.stop[i] = static_cast<std::uint8_t>(ledger[kept_stop_row][i]);
    sample.timeline.elapsed[i] = kept_elapsed[i];
    for (int k = 0; k < sample.scales.peak_count; ++k) sample.scales.peaks[k].data[i] = kept_peaks[k].data[i];
    ledger[is_unmended_row][i] = global_error[i] > allowed_error ? 1 : 0;
  }

  /// The lesser peak counts, so that a solution which has run wild does not widen its own allowance.
  KOKKOS_FUNCTION Real size_of(const Sample& sample, int column) const {
    const int i = sample.i;
    if (column == column_count || columns[column].measure.kind == Kind::time)
      return static_cast<Real>(Kokkos::abs(kept_elapsed[i]));
    const Real own = Kokkos::min(Kokkos::abs(columns[column].kept[i]), Kokkos::abs(columns[column].trial[i]));
    const int row = columns[column].measure.peak_row;
    if (row < 0) return own;
    return Kokkos::max(own, Kokkos::min(kept_peaks[row].data[i], sample.scales.peaks[row].data[i]));
  }

  /// A state can be told from rounding by a finer solution, if that ends. An output cannot.
  KOKKOS_FUNCTION bool may_be_rounding(int i, int column) const {
    if (column == column_count) return false;
    const Kind kind = columns[column].measure.kind;
    return kind == Kind::output || (kind == Kind::state && ignores_rounding(i));
  }

  /// How far the two solutions are apart in a column, as a share of its size.
  KOKKOS_FUNCTION Real distance_in(const Sample& sample, int column, Real rounding) const {
    const int i = sample.i;
    const Measure& measure = columns[column].measure;
    const Real kept = columns[column].kept[i];
    const Real trial = columns[column].trial[i];
    if (kept == trial || measure.kind == Kind::none) return 0;
    const Real apart = Kokkos::abs(kept - trial);
    // A state that has slid along 0 from the start holds only what its switch's root was overshot by.
    const int own = measure.kind == Kind::sensitivity ? measure.subject : column;
    if (sample.may_slide && measure.kind != Kind::time && is_finite(apart) &&
        size_of(sample, own) <= rounding)
      return 0;
    if (measure.kind != Kind::sensitivity) {
      if (!is_finite(apart)) return Kokkos::isnan(kept) && Kokkos::isnan(trial) ? 0 : 1;
      return apart <= rounding && may_be_rounding(i, column) ? 0 : share_of(apart, size_of(sample, column));
    }
    const Real subject = size_of(sample, measure.subject);
    if (!is_finite(apart) || (subject <= rounding && may_be_rounding(i, measure.subject))) return 0;
    const Real* plane = inputs[measure.direction].data;
    const Real input = Kokkos::abs(plane != nullptr ? plane[i] : static_cast<Real>(kept_elapsed[i]));
    // Below this, doubling the input moves the subject by less than its own error may be.
    const Real least = allowed_error * subject / (input > 0 ? input : 1);
    return share_of(apart, Kokkos::max(size_of(sample, column), least));
  }

  KOKKOS_FUNCTION static Real share_of(Real apart, Real size) { return apart < size ? apart / size : 1; }

  /// Each column lies on a page of its own, and a CPU does not foresee that.
  KOKKOS_FORCEINLINE_FUNCTION void prefetch([[maybe_unused]] int i, [[maybe_unused]] int column) const {
#ifdef COVEY_ON_CPU
    const Column& ahead = columns[Kokkos::min(column + 16, column_count - 1)];
    __builtin_prefetch(ahead.kept + i);
    __builtin_prefetch(ahead.trial + i);
#endif
  }

  /// Also notes whether either solution `has_negative` values.
  KOKKOS_FUNCTION Real distance(const Sample& sample, bool& has_negative) const {
    const int i = sample.i;
    ledger[worst_column_row][i] = column_count;
    if (static_cast<std::int32_t>(sample.timeline.status[i]) != ledger[kept_status_row][i] ||
        sample.stop_number() != ledger[kept_stop_row][i])
      return 1;
    const auto late = static_cast<Real>(Kokkos::abs(sample.timeline.elapsed[i] - kept_elapsed[i]));
    Real worst = late > 0 ? share_of(late, size_of(sample, column_count)) : 0;
    const Real rounding = rounding_of(sample);
    for (int column = 0; column < column_count; ++column) {
      prefetch(i, column);
      // Most columns are not the worst even by their own value, which is no more than their size.
      const Real kept = columns[column].kept[i];
      const Real trial = columns[column].trial[i];
      const Real apart = Kokkos::abs(kept - trial);
      has_negative = has_negative || kept < 0 || trial < 0;
      if (apart <= worst * (Kokkos::abs(kept) - apart) && columns[column].measure.kind != Kind::time)
        continue;
      const Real error = distance_in(sample, column, rounding);
      if (!(error > worst)) continue;
      worst = error;
      ledger[worst_column_row][i] = column;
    }
    return worst;
  }

  /// What has decayed to nearly nothing may come out on either side of 0. If a quantity has never been
  /// clearly negative, a negative value is such an error, unless the two solutions agree on it.
  KOKKOS_FUNCTION void clear_false_signs(const Sample& sample) const {
    const int i = sample.i;
    const Real least = least_size(sample) / allowed_error;
    for (int column = 0; column < column_count; ++column) {
      Real& value = columns[column].kept[i];
      const int row = columns[column].measure.depth_row;
      if (!(value < 0) || row < 0) continue;
      const Real size = Kokkos::max(size_of(sample, column), least);
      const bool is_confirmed =
          -value > Real(1e-7) * size && Kokkos::abs(value - columns[column].trial[i]) <= Real(-1e-3) * value;
      // A dip that only one of the solutions has is an error of that one.
      const Real depth = Kokkos::min(kept_peaks[row].data[i], sample.scales.peaks[row].data[i]);
      if (!is_confirmed && Kokkos::max(-value, depth) <= allowed_error / 4 * size) value = 0;
    }
  }
};

}  // namespace covey::stepwise
