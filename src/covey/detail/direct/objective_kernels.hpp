#pragma once

// The kernels that turn a tile's results into its objective.

#include "covey/detail/ensemble/ensemble.hpp"
#include "covey/detail/kernels/launch/launcher.hpp"

namespace covey::objective {

/// A number for each sample of the whole run.
template <class T>
struct Operand {
  const T* array = nullptr;
  T constant = 0;

  KOKKOS_FUNCTION T operator[](std::int64_t sample) const {
    return array != nullptr ? array[sample] : constant;
  }
};

template <class T>
struct Gather {
  Operand<T> from;
  Batch tile;  ///< counted from the run's first sample
  T* plane;

  KOKKOS_FUNCTION void operator()(int i) const { plane[i] = from[tile.index_at(i)]; }
};

template <class Real>
struct Term {
  const Real* value;  ///< null for the time of the sample's end
  Operand<Real> weight, datum;
  bool has_datum;
  Real* seed;  ///< the objective's derivative by the value
};

template <class Real>
struct PlaneAt {
  Real* data;
};

/// What a tile's kernels share. A work item is a run of samples, which it takes a plane at a time.
template <class Real>
struct Tile {
  static constexpr int run_length = on_cpu ? 256 : 1;

  Batch samples;  ///< counted from the run's first
  Timeline timeline;
  const Term<Real>* terms;
  int term_count;
  Real* loss;
  Real* size;  ///< the sum of each term's seed times its value, in magnitude
  const PlaneAt<Real>* gradients;
  int input_count;
  /// Each term's by each input; null unless the mode is forward.
  const PlaneAt<Real>* sensitivities;

  KOKKOS_FUNCTION Range run(int item) const {
    return Range{0, static_cast<int>(samples.size)}.part(item, run_length);
  }
};

/// Sets the loss and the seeds, and in forward mode the gradient. A term counts only where it has a weight.
template <class Real>
struct Weigh {
  Tile<Real> tile;

  KOKKOS_FUNCTION void operator()(int item) const {
    const Range run = tile.run(item);
    for (int i = run.begin; i < run.end; ++i) tile.loss[i] = tile.size[i] = 0;
    for (int k = 0; k < tile.term_count; ++k) {
      const Term<Real> term = tile.terms[k];
      for (int i = run.begin; i < run.end; ++i) weigh(term, i);
    }
    for (int d = 0; d < tile.input_count && tile.sensitivities != nullptr; ++d) {
      Real* gradient = tile.gradients[d].data;
      for (int i = run.begin; i < run.end; ++i) gradient[i] = 0;
      for (int k = 0; k < tile.term_count; ++k) {
        const Real* seed = tile.terms[k].seed;
        const Real* sensitivity = tile.sensitivities[k * tile.input_count + d].data;
        for (int i = run.begin; i < run.end; ++i) gradient[i] += seed[i] != 0 ? seed[i] * sensitivity[i] : 0;
      }
    }
  }

  KOKKOS_FORCEINLINE_FUNCTION void weigh(const Term<Real>& term, int i) const {
    const std::int64_t sample = tile.samples.index_at(i);
    const Real weight = term.weight[sample];
    const Real datum = term.datum[sample];
    term.seed[i] = 0;
    if (weight == 0 || Kokkos::isnan(datum)) return;
    Real value = term.value != nullptr ? term.value[i] : static_cast<Real>(tile.timeline.time(i));
    if (tile.timeline.status[i] > Status::stopped) value = NAN;
    const Real distance = value - datum;
    tile.loss[i] += weight * (term.has_datum ? distance * distance : value);
    if (Kokkos::isnan(value)) return;
    term.seed[i] = term.has_datum ? 2 * weight * distance : weight;
    tile.size[i] += Kokkos::abs(term.seed[i] * value);
  }
};

/// A sample without a loss has no gradient, and one without weights has 0. Counts those that ended well and
/// lack either.
template <class Real>
struct Conclude {
  Tile<Real> tile;

  KOKKOS_FUNCTION void operator()(int item, std::int64_t& without_loss,
                                  std::int64_t& without_gradient) const {
    const Range run = tile.run(item);
    for (int i = run.begin; i < run.end; ++i) {
      const bool has_failed = tile.timeline.status[i] > Status::stopped;
      const bool has_no_loss = Kokkos::isnan(tile.loss[i]);
      bool is_sound = true;
      for (int d = 0; d < tile.input_count; ++d) {
        Real& gradient = tile.gradients[d].data[i];
        if (has_failed || has_no_loss) gradient = tile.loss[i];
        is_sound = is_sound && is_finite(gradient);
      }
      without_loss += !has_failed && has_no_loss ? 1 : 0;
      without_gradient += !has_no_loss && !is_sound ? 1 : 0;
    }
  }
};

}  // namespace covey::objective
