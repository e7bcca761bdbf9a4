#include "covey/detail/sampling/sampling.hpp"

#include <Kokkos_Profiling_ScopedRegion.hpp>
#include <algorithm>
#include <cfloat>
#include <cmath>

#include "covey/detail/base/transfer.hpp"
#include "covey/detail/sampling/philox_rows.hpp"
#include "covey/detail/simd/math.hpp"

namespace covey {
namespace {

/// FNV-1a: unlike std::hash, the same on every platform.
std::uint64_t hash_of(std::string_view name) {
  std::uint64_t hash = 0xCBF29CE484222325;
  for (const char letter : name) hash = (hash ^ static_cast<unsigned char>(letter)) * 0x100000001B3;
  return hash;
}

struct DrawLevel {
  const double* levels;
  std::int64_t count;
  KOKKOS_FUNCTION double draw(const Variate& variate) const { return levels[variate.point_of(count)]; }
};

struct DrawGiven {
  const double* numbers;
  Batch samples;  ///< of those numbers
  KOKKOS_FUNCTION double draw(const Variate& variate) const {
    return numbers[samples.position_of(variate.sample)];
  }
};

KOKKOS_INLINE_FUNCTION std::int32_t step_count(double value) {
  // A point of a linspace that misses a whole number by rounding must not gain a step.
  const double count = Kokkos::ceil(value * (1 - 4 * DBL_EPSILON));
  const double capped = count < Timeline::endless ? count : Timeline::endless;
  const double clamped = capped > 0 ? capped : 0;
  return static_cast<std::int32_t>(Kokkos::isnan(value) ? Timeline::undefined : clamped);
}

template <class T>
KOKKOS_FORCEINLINE_FUNCTION T stored_as(double value) {
  if constexpr (std::is_integral_v<T>) {
    return step_count(value);
  } else {
    return static_cast<T>(value);
  }
}

template <class T, class Shape>
struct FillPlane {
  T* plane;
  Batch batch;
  VariateSource source;
  Shape shape;

  KOKKOS_FUNCTION void operator()(int i) const {
    plane[i] = stored_as<T>(shape.draw(Variate{source, batch.index_at(i)}));
  }
};

template <class Shape>
concept DrawnByRows = Shape::needs_only_fraction;

constexpr int drawn_row_length = 240;
static_assert(drawn_row_length % philox_row == 0);

/// Replaces a row of fractions with values that round up to the distribution's own counts.
template <class Shape>
KOKKOS_FUNCTION void draw_for_counts(const Shape& shape, double* row) {
  for (int j = 0; j < drawn_row_length; ++j) row[j] = shape.draw(ReadyVariate{row[j]});
}

#ifdef COVEY_ON_CPU
/// The vector `exp` may differ from the scalar one in the last digit, which matters only beside a whole
/// number.
void draw_for_counts(const LogUniform::Prepared& shape, double* row) {
  using Lanes = Pack<double>;
  static_assert(drawn_row_length % Lanes::lanes == 0);
  double logarithms[drawn_row_length];
  for (int j = 0; j < drawn_row_length; ++j) logarithms[j] = shape.logarithm.draw(ReadyVariate{row[j]});
  for (int j = 0; j < drawn_row_length; j += Lanes::lanes) {
    const Lanes value = covey::exp(Lanes::load(logarithms + j));
    value.store(row + j);
    if (all_of(ceil(value * (1 - 1e-12)) == ceil(value * (1 + 1e-12)))) continue;
    for (int lane = j; lane < j + Lanes::lanes; ++lane) row[lane] = ReadyVariate::exp(logarithms[lane]);
  }
  for (int j = 0; j < drawn_row_length; ++j) row[j] = shape.range.clamp(row[j]);
}
#endif

/// FillPlane for a CPU, a row at a time, for a distribution that needs only an independent random fraction.
template <class T, class Shape>
struct FillRows {
  T* plane;
  Batch batch;
  Coordinate coordinate;
  Shape shape;

  KOKKOS_FUNCTION void operator()(int row) const {
    const FillRows self = *this;  // or each store would have the members loaded again
    const int first = row * drawn_row_length;
    const int count = Kokkos::min(static_cast<int>(batch.size) - first, int{drawn_row_length});
    std::int64_t words[drawn_row_length];
    self.batch.list_indices(first, drawn_row_length, words);
    for (int j = 0; j < drawn_row_length; j += philox_row)
      draw_philox_row(words + j, self.coordinate.seed, self.coordinate.name_hash);
    T* row_start = self.plane + first;
    if constexpr (std::is_floating_point_v<T>) {
      for (int j = 0; j < count; ++j)
        row_start[j] = static_cast<T>(self.shape.draw(ReadyVariate{vector_fraction_of(words[j])}));
    } else {
      // In a loop of their own, the roundings are vectorised even where the draws cannot be.
      double values[drawn_row_length];
      for (int j = 0; j < drawn_row_length; ++j) values[j] = vector_fraction_of(words[j]);
      draw_for_counts(self.shape, values);
      for (int j = 0; j < count; ++j) row_start[j] = step_count(values[j]);
    }
  }
};

/// Fills one plane from whichever distribution it visits.
template <class T>
struct PlaneFiller {
  const Space& space;
  const Plane<T>& plane;
  Batch batch;
  VariateSource source;

  template <class Shape>
  void launch(const Shape& shape) const {
    static const std::string label = "covey::sampling::fill";
    using Items = Kokkos::RangePolicy<Space, int>;
    const auto size = static_cast<int>(batch.size);
    if constexpr (on_cpu && DrawnByRows<Shape>) {
      if (source.own.design == Design::random && source.term_count == 0 && source.order.sharing_points == 1) {
        return Kokkos::parallel_for(label, Items(space, 0, divide_up(size, drawn_row_length)),
                                    FillRows<T, Shape>{plane.data(), batch, source.own, shape});
      }
    }
    Kokkos::parallel_for(label, Items(space, 0, size),
                         FillPlane<T, Shape>{plane.data(), batch, source, shape});
  }

  template <class Shape>
  void operator()(const Shape& shape) {
    if constexpr (requires { shape.scores(); }) {
      source.is_truncated = true;
      source.window = ScoreWindow::between(shape.scores());
    }
    if constexpr (requires { shape.prepared(); }) {
      launch(shape.prepared());
    } else {
      launch(shape);
    }
  }

  void operator()(const Levels& levels) { draw_levels(levels.values); }
  void operator()(const BySubject& values) { draw_levels(values.numbers); }

  void draw_levels(const std::vector<double>& levels) {
    const Plane<double> staged = uploaded(space, "covey::sampling::levels", levels);
    launch(DrawLevel{staged.data(), std::ssize(levels)});
    wait_for(space, "covey::sampling::levels");
  }

  void operator()(const Column& column) {
    if (batch.size == 0 || !column.numbers) return;
    const std::int64_t offset = column.samples().position_of(batch.first);
    const std::int64_t count = column.samples().position_of(batch.end() - 1) + 1 - offset;
    const Plane<double> staged =
        uploaded(space, "covey::sampling::column", std::span(*column.numbers).subspan(offset, count));
    launch(DrawGiven{staged.data(), column.samples().slice(offset, count)});
    wait_for(space, "covey::sampling::column");
  }
};

/// Draws each value from its coordinates of the design, whose tables on the device live as long as this does.
class ValueDrawer {
 public:
  ValueDrawer(const Space& space, const Batch& batch, const Names& names, const Values& values,
              const Sampling& sampling)
      : space_(space),
        batch_(batch),
        names_(names),
        values_(values),
        sampling_(sampling),
        dimensions_(names.size()) {
    CorrelationCheck check(values);
    for (const Correlation& correlation : sampling.correlations) {
      const std::string objection = check.objection_to(correlation);
      if (!objection.empty()) throw InputError("correlation: " + objection);
    }
    weights_ = score_weights(names, sampling.correlations);
    if (!weights_.objection.empty()) throw InputError(weights_.objection);
    if (sampling.strata < 1) throw InputError("a Latin hypercube has 1 stratum or more");
    if (sampling.design != Design::sobol) return;
    if (const std::string objection = objection_to(sampling.design, values); !objection.empty())
      throw InputError(objection);
    std::vector<std::uint64_t> directions;
    for (std::size_t k = 0, dimension = 0; k < names.size(); ++k) {
      if (!values.contains(names[k]) || !is_random(values.at(names[k]))) continue;
      std::ranges::copy(sobol_directions(dimension), std::back_inserter(directions));
      dimensions_[k] = dimension++;
    }
    directions_ = uploaded(space, "covey::sampling::directions", directions);
  }

  /// With the value of this position among the names, if it is given.
  template <class T>
  void fill(const Plane<T>& plane, std::size_t position) {
    const auto value = values_.find(names_[position]);
    if (value == values_.end()) return;
    VariateSource source = source_of(position);
    if (axis_length(value->second) > 0)
      source.grid_stride =
          grid_size(values_, std::span(names_).subspan(position + 1), sampling_.order.subjects);
    std::visit(PlaneFiller<T>{space_, plane, batch_, source}, value->second);
  }

  bool has_device_tables() const { return directions_.size() > 0 || !terms_.empty(); }

 private:
  VariateSource source_of(std::size_t position) {
    VariateSource source{.own = coordinate_of(position), .order = sampling_.order};
    std::vector<Coordinate> terms;
    for (const auto& [value, weight] : weights_.terms[position])
      terms.emplace_back(coordinate_of(value)).weight = weight;
    if (terms.empty()) return source;
    source.terms = terms_.emplace_back(uploaded(space_, "covey::sampling::terms", terms)).data();
    source.term_count = static_cast<int>(terms.size());
    return source;
  }

  Coordinate coordinate_of(std::size_t position) const {
    return {sampling_.seed, hash_of(names_[position]), sampling_.design, sampling_.strata,
            directions_.data() + 64 * dimensions_[position]};
  }

  const Space& space_;
  Batch batch_;
  const Names& names_;
  const Values& values_;
  const Sampling& sampling_;
  ScoreWeights weights_;
  std::vector<std::size_t> dimensions_;  ///< of Sobol's sequence, for each name
  Plane<std::uint64_t> directions_;
  std::vector<Plane<Coordinate>> terms_;
};

}  // namespace

template <class Real>
void draw_values(const Space& space, const Ensemble<Real>& ensemble, const Values& values,
                 const Sampling& sampling, bool only_states) {
  const Kokkos::Profiling::ScopedRegion region("covey::sampling");
  const Layout& layout = ensemble.layout;
  const Names names = layout.value_names();
  ValueDrawer drawer(space, ensemble.batch, names, values, sampling);
  std::size_t next = 0;
  for (std::size_t k = 0; k < ensemble.states.size(); ++k) {
    if (!layout.is_derived(k)) drawer.fill(ensemble.states[k], next++);
  }
  if (!only_states) {
    for (const Plane<Real>& parameter : ensemble.parameters) drawer.fill(parameter, next++);
    if (layout.has_t0) drawer.fill(ensemble.t0, next++);
    if (layout.has_t_end) drawer.fill(ensemble.t_end, next);
    if (!layout.has_t_end) drawer.fill(ensemble.requested_steps, next);
  }
  if (drawer.has_device_tables()) wait_for(space, "covey::sampling::design");
}

template <class Real>
void fill(const Space& space, const Ensemble<Real>& ensemble, const Values& values, std::uint64_t seed) {
  ensemble.validate();
  validate(values, ensemble.layout, ensemble.batch);
  draw_values(space, ensemble, values, {seed});
}

template void draw_values(const Space&, const Ensemble<double>&, const Values&, const Sampling&, bool);
template void draw_values(const Space&, const Ensemble<float>&, const Values&, const Sampling&, bool);
template void fill(const Space&, const Ensemble<double>&, const Values&, std::uint64_t);
template void fill(const Space&, const Ensemble<float>&, const Values&, std::uint64_t);

}  // namespace covey
