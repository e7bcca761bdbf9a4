#include "covey/ensemble/sampling.hpp"

#include <Kokkos_Profiling_ScopedRegion.hpp>
#include <algorithm>
#include <cfloat>
#include <cmath>
#include <numbers>

// Random123 marks its functions for the device alone unless told otherwise.
#define R123_CUDA_DEVICE KOKKOS_FUNCTION
#define R123_USE_SSE 0
#include <Random123/philox.h>

#include "covey/base/transfer.hpp"

namespace covey {
namespace {

/// FNV-1a: unlike std::hash, the same on every platform.
std::uint64_t hash_of(std::string_view name) {
  std::uint64_t hash = 0xCBF29CE484222325;
  for (const char letter : name) hash = (hash ^ static_cast<unsigned char>(letter)) * 0x100000001B3;
  return hash;
}

/// The random numbers of one named value.
struct Stream {
  std::uint64_t seed;
  std::uint64_t name_hash;

  struct Fractions {
    double first, second;  ///< in [0, 1)
  };

  KOKKOS_FUNCTION Fractions operator()(std::int64_t sample) const {
    const philox2x64_ctr_t counter{{static_cast<std::uint64_t>(sample), name_hash}};
    const philox2x64_ctr_t bits = philox2x64_R(10, counter, philox2x64_key_t{{seed}});
    return {fraction(bits.v[0]), fraction(bits.v[1])};
  }

  KOKKOS_FUNCTION static double fraction(std::uint64_t bits) {
    return static_cast<double>(static_cast<std::int64_t>(bits >> 11U)) * 0x1p-53;
  }
};

struct DrawConstant {
  double value;
  KOKKOS_FUNCTION double operator()(std::int64_t /*sample*/) const { return value; }
};

struct DrawUniform {
  Stream stream;
  Uniform range;
  KOKKOS_FUNCTION double operator()(std::int64_t sample) const {
    return Kokkos::min(range.low + (range.high - range.low) * stream(sample).first, range.high);
  }
};

struct DrawLogUniform {
  DrawUniform logarithm;
  LogUniform range;
  KOKKOS_FUNCTION double operator()(std::int64_t sample) const {
    return Kokkos::clamp(Kokkos::exp(logarithm(sample)), range.low, range.high);
  }
};

struct DrawNormal {
  Stream stream;
  Normal shape;
  KOKKOS_FUNCTION double operator()(std::int64_t sample) const {
    const Stream::Fractions fractions = stream(sample);  // Box-Muller
    const double radius = Kokkos::sqrt(-2 * Kokkos::log(1 - fractions.first));
    return shape.mean + shape.sd * radius * Kokkos::cos(2 * std::numbers::pi * fractions.second);
  }
};

struct DrawPoint {
  double first, last;
  std::int64_t count;
  std::int64_t stride;
  KOKKOS_FUNCTION double operator()(std::int64_t sample) const {
    const std::int64_t point = sample / stride % count;
    if (point == 0) return first;
    if (point == count - 1) return last;
    return first + (last - first) / static_cast<double>(count - 1) * static_cast<double>(point);
  }
};

struct DrawGiven {
  const double* numbers;
  Batch samples;  ///< of those numbers
  KOKKOS_FUNCTION double operator()(std::int64_t sample) const {
    return numbers[samples.position_of(sample)];
  }
};

KOKKOS_INLINE_FUNCTION std::int32_t step_count(double value) {
  if (Kokkos::isnan(value)) return Timeline::undefined;
  // A point of a linspace that misses a whole number by rounding must not gain a step.
  const double count = Kokkos::ceil(value * (1 - 4 * DBL_EPSILON));
  return static_cast<std::int32_t>(Kokkos::clamp(count, 0.0, double{Timeline::endless}));
}

template <class T, class Draw>
struct FillPlane {
  T* plane;
  Batch batch;
  Draw draw;

  KOKKOS_FUNCTION void operator()(int i) const {
    if constexpr (std::is_integral_v<T>) {
      plane[i] = step_count(draw(batch.index_at(i)));
    } else {
      plane[i] = static_cast<T>(draw(batch.index_at(i)));
    }
  }
};

/// Fills one plane from whichever distribution it visits.
template <class T>
struct PlaneFiller {
  const Space& space;
  const Plane<T>& plane;
  Batch batch;
  Stream stream;
  std::int64_t grid_stride;

  template <class Draw>
  void launch(const Draw& draw) const {
    Kokkos::parallel_for("covey::sampling::fill",
                         Kokkos::RangePolicy<Space, int>(space, 0, static_cast<int>(batch.size)),
                         FillPlane<T, Draw>{plane.data(), batch, draw});
  }

  void operator()(const Constant& d) const { launch(DrawConstant{d.value}); }
  void operator()(const Uniform& d) const { launch(DrawUniform{stream, d}); }
  void operator()(const Normal& d) const { launch(DrawNormal{stream, d}); }
  void operator()(const Linspace& d) const { launch(DrawPoint{d.first, d.last, d.count, 1}); }
  void operator()(const Grid& d) const { launch(DrawPoint{d.first, d.last, d.count, grid_stride}); }

  void operator()(const LogUniform& d) const {
    launch(DrawLogUniform{{stream, {std::log(d.low), std::log(d.high)}}, d});
  }

  void operator()(const Column& d) const {
    if (batch.size == 0) return;
    const std::int64_t offset = d.samples().position_of(batch.first);
    const std::int64_t count = d.samples().position_of(batch.end() - 1) + 1 - offset;
    const Plane<double> staged =
        uploaded(space, "covey::sampling::column", std::span(*d.numbers).subspan(offset, count));
    launch(DrawGiven{staged.data(), d.samples().slice(offset, count)});
    wait_for(space, "covey::sampling::column");
  }
};

/// The product of the counts of the grids after `name`. It saturates, beyond every sample index.
std::int64_t grid_stride(const Values& values, const Names& names, const std::string& name) {
  std::int64_t stride = 1;
  for (auto later = names.rbegin(); *later != name; ++later) {
    if (const auto* grid = std::get_if<Grid>(&values.at(*later))) {
      stride = grid->count > INT64_MAX / stride ? INT64_MAX : stride * grid->count;
    }
  }
  return stride;
}

}  // namespace

template <class Real>
void fill(const Space& space, const Ensemble<Real>& ensemble, const Values& values, std::uint64_t seed) {
  const Kokkos::Profiling::ScopedRegion region("covey::sampling");
  const Layout& layout = ensemble.layout;
  ensemble.validate();
  validate(values, layout, ensemble.batch);

  const Names names = layout.value_names();
  const auto fill_plane = [&](const std::string& name, const auto& plane) {
    using Value = typename std::remove_cvref_t<decltype(plane)>::value_type;
    const Stream stream{seed, hash_of(name)};
    std::visit(PlaneFiller<Value>{space, plane, ensemble.batch, stream, grid_stride(values, names, name)},
               values.at(name));
  };
  for (std::size_t k = 0; k < layout.states.size() && !layout.derives_states; ++k) {
    fill_plane(layout.states[k], ensemble.states[k]);
  }
  for (std::size_t k = 0; k < layout.parameters.size(); ++k) {
    fill_plane(layout.parameters[k], ensemble.parameters[k]);
  }
  if (layout.has_t0) fill_plane("t0", ensemble.t0);
  if (layout.has_t_end) {
    fill_plane("t_end", ensemble.t_end);
  } else {
    fill_plane("steps", ensemble.requested_steps);
  }
}

template void fill(const Space&, const Ensemble<double>&, const Values&, std::uint64_t);
template void fill(const Space&, const Ensemble<float>&, const Values&, std::uint64_t);

}  // namespace covey
