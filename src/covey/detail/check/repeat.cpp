#include "covey/detail/check/repeat.hpp"

#include <Kokkos_Profiling_ScopedRegion.hpp>

#include "covey/detail/base/transfer.hpp"
#include "covey/detail/ensemble/schema.hpp"
#include "covey/detail/loops/plan.hpp"
#include "covey/detail/run/model_code.hpp"

namespace covey {
namespace {

/// It sets the check's kernels apart from the run's own in a profile.
constexpr const char* check_region = "covey::check";

template <class Real>
void append_inputs(const Layout& layout, const HostSamples<Real>& host, std::vector<Inputs>& all) {
  for (std::int64_t i = 0; i < host.batch.size; ++i) {
    Inputs& inputs = all.emplace_back();
    for (std::size_t k = 0; k < host.states.size(); ++k) {
      if (!layout.is_derived(k)) inputs.push_back(host.states[k][i]);
    }
    for (const std::vector<Real>& parameter : host.parameters) inputs.push_back(parameter[i]);
    if (layout.has_t0) inputs.push_back(host.t0[i]);
    inputs.push_back(layout.has_t_end ? host.t_end[i] : host.requested_steps[i]);
  }
}

template <class Real>
std::vector<Inputs> draw(const RunSpec& spec, const std::vector<Batch>& batches, const ColumnReader& read) {
  const Space space;
  const Layout& whole = spec.layout;
  Layout layout{whole.states, whole.parameters, whole.has_t0, whole.has_t_end, whole.derives_states};
  layout.derived_states = whole.derived_states;
  const auto storage =
      Ensemble<Real>::allocate(space, layout, {0, std::ranges::max(batches, {}, &Batch::size).size});
  std::vector<Inputs> all;
  for (const Batch& batch : batches) {
    const Ensemble<Real> ensemble = storage.reused_for(batch);
    draw_inputs(space, spec, ensemble, values_of(spec, batch, read));
    HostSamples<Real> host;
    host.batch = batch;
    const auto fetch = [&](const auto& planes, auto& columns) {
      for (const auto& plane : planes) download(space, plane, columns.emplace_back());
    };
    fetch(ensemble.states, host.states);
    fetch(ensemble.parameters, host.parameters);
    download(space, ensemble.t0, host.t0);
    download(space, ensemble.t_end, host.t_end);
    download(space, ensemble.requested_steps, host.requested_steps);
    append_inputs(layout, host, all);
  }
  return all;
}

/// A prime, so that the looks do not keep meeting an oscillation at one phase.
int steps_between_looks(const RunSpec& spec, const std::vector<Inputs>& samples, int looks) {
  double longest = 0;
  for (const Inputs& inputs : samples) {
    const double span = std::abs(inputs.back() - start_time(spec.layout, inputs));
    longest = std::max(longest, spec.layout.has_t_end ? span / spec.method.dt : inputs.back());
  }
  // A sample that runs until a stop has no known length.
  constexpr double for_an_open_end = 1000;
  const double spacing =
      longest <= static_cast<double>(spec.method.max_steps) ? longest / looks : for_an_open_end;
  const auto has_factor = [](int number) {
    for (int factor = 2; factor * factor <= number; ++factor) {
      if (number % factor == 0) return true;
    }
    return false;
  };
  auto steps = static_cast<int>(std::clamp<double>(spacing, 1, LoopOptions::most_steps_per_launch / 2.0));
  while (has_factor(steps)) ++steps;
  return steps;
}

/// Raises one row of each sample's peaks to what a plane holds.
template <class Real>
void raise_row(const Space& space, const Plane<Real>& plane, std::size_t row, std::vector<Real>& peaks) {
  std::vector<Real> values;
  download(space, plane, values);
  for (std::size_t i = 0; i < values.size(); ++i) {
    Real& peak = peaks[i * (peaks.size() / values.size()) + row];
    if (std::isfinite(values[i])) peak = std::max(peak, std::abs(values[i]));
  }
}

/// Raises the peaks of the states and their tangents to what the planes hold now.
template <class Real>
void raise_peaks(const Space& space, const Ensemble<Real>& ensemble, std::vector<Real>& peaks) {
  const PeakRows rows = ensemble.layout.peak_rows();
  for (int row = 0; row < rows.helper(0); ++row)
    raise_row(space, row < rows.states ? ensemble.states[row] : ensemble.sensitivities[row - rows.states],
              row, peaks);
}

template <class Real>
std::vector<SampleResult> integrate_again(RunSpec spec, const std::vector<Inputs>& samples,
                                          const Observer& observer, const RepeatOptions& options) {
  const Space space;
  spec.sampling = {};
  spec.layout.notes_peaks = options.notes_peaks;
  Values values;
  for (std::size_t k = 0; const std::string& name : spec.layout.value_names()) {
    const auto numbers = std::make_shared<std::vector<double>>();
    for (const Inputs& inputs : samples) numbers->push_back(inputs[k]);
    values[name] = Column{numbers};
    ++k;
  }
  auto ensemble = Ensemble<Real>::allocate(space, spec.layout, {0, std::ssize(samples)});
  const std::size_t peak_count = options.notes_peaks ? ensemble.peaks.size() : 0;
  std::vector<Real> peaks(samples.size() * peak_count);
  // The kernels of plain rk4 leave these planes alone.
  for (std::size_t row = 0; row < peak_count; ++row) Kokkos::deep_copy(space, ensemble.peaks[row], Real(0));
  draw_inputs(space, spec, ensemble, values);
  // The plain loop has code of its own, which may be all that was compiled beforehand.
  LoopOptions loop{.variant = spec.loop.variant == Variant::plain ? Variant::plain : Variant::automatic};
  Observer watcher = observer;
  if (options.notes_peaks && options.looks > 0 && !spec.method.is_adaptive()) {
    loop.variant = Variant::fused;
    loop.steps_per_launch = steps_between_looks(spec, samples, options.looks);
    watcher = [&](const Progress& progress) {
      raise_peaks(space, ensemble, peaks);
      return !observer || observer(progress);
    };
  }
  // On a GPU, the run's own variant says which library was compiled.
  Plan plan(kernels_for(space, spec, ensemble, {.variant = spec.loop.variant}), ensemble, loop);
  if (!spec.layout.processes.empty()) upload(space, options.indices, ensemble.paths);
  if (!plan.run(watcher).complete) throw RepeatInterrupted();
  for (std::size_t row = 0; row < peak_count; ++row) raise_row(space, ensemble.peaks[row], row, peaks);
  HostSamples<Real> host;
  ensemble.copy_to(space, spec.method, host);
  std::vector<SampleResult> results;
  for (std::size_t i = 0; i < samples.size(); ++i) {
    SampleResult& result = results.emplace_back(SampleResult{host.status[i], host.steps[i], host.t[i], {}});
    result.peaks.assign(peaks.begin() + i * peak_count, peaks.begin() + (i + 1) * peak_count);
    for_each_column(spec.layout, column_use::summarised, [&](const ColumnKind& kind, std::size_t position) {
      visit_column(host, kind.role, position,
                   [&](const auto& column) { result.values.push_back(static_cast<double>(column[i])); });
    });
  }
  return results;
}

}  // namespace

double start_time(const Layout& layout, const Inputs& inputs) {
  return layout.has_t0 ? inputs[inputs.size() - 2] : 0;
}

Values values_of(const RunSpec& spec, const Batch& batch, const ColumnReader& read) {
  Values values = spec.values;
  for (auto& [name, value] : values) {
    if (!std::holds_alternative<Column>(value)) continue;
    const auto numbers = std::make_shared<std::vector<double>>();
    for (std::int64_t i = 0; i < batch.size; ++i) numbers->push_back(read(name, batch.index_at(i)));
    value = Column{numbers, batch};
  }
  return values;
}

std::vector<Inputs> inputs_of(const RunSpec& spec, const std::vector<Batch>& batches,
                              const ColumnReader& read) {
  if (batches.empty()) return {};
  const Kokkos::Profiling::ScopedRegion region(check_region);
  return spec.is_float32() ? draw<float>(spec, batches, read) : draw<double>(spec, batches, read);
}

std::vector<SampleResult> repeat(const RunSpec& spec, const std::vector<Inputs>& samples,
                                 const Observer& observer, const RepeatOptions& options) {
  if (samples.empty()) return {};
  const Kokkos::Profiling::ScopedRegion region(check_region);
  return spec.is_float32() ? integrate_again<float>(spec, samples, observer, options)
                           : integrate_again<double>(spec, samples, observer, options);
}

}  // namespace covey
