#include "covey/run/repeat.hpp"

#include "covey/base/transfer.hpp"
#include "covey/ensemble/schema.hpp"
#include "covey/loops/plan.hpp"
#include "covey/run/model_code.hpp"

namespace covey {
namespace {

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
    Values values = spec.values;
    for (auto& [name, value] : values) {
      if (!std::holds_alternative<Column>(value)) continue;
      const auto numbers = std::make_shared<std::vector<double>>();
      for (std::int64_t i = 0; i < batch.size; ++i) numbers->push_back(read(name, batch.index_at(i)));
      value = Column{numbers, batch};
    }
    const Ensemble<Real> ensemble = storage.reused_for(batch);
    draw_inputs(space, spec, ensemble, values);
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

template <class Real>
std::vector<SampleResult> integrate_again(RunSpec spec, const std::vector<Inputs>& samples,
                                          const Observer& observer,
                                          const std::vector<std::int64_t>& indices) {
  const Space space;
  spec.sampling = {};
  Values values;
  for (std::size_t k = 0; const std::string& name : spec.layout.value_names()) {
    const auto numbers = std::make_shared<std::vector<double>>();
    for (const Inputs& inputs : samples) numbers->push_back(inputs[k]);
    values[name] = Column{numbers};
    ++k;
  }
  const auto ensemble = Ensemble<Real>::allocate(space, spec.layout, {0, std::ssize(samples)});
  draw_inputs(space, spec, ensemble, values);
  // The plain loop has code of its own, which may be all that was compiled beforehand.
  const LoopOptions loop{.variant =
                             spec.loop.variant == Variant::plain ? Variant::plain : Variant::automatic};
  Plan plan(kernels_for(space, spec, ensemble, 0), ensemble, loop);
  if (!spec.layout.processes.empty()) upload(space, indices, ensemble.paths);
  if (!plan.run(observer).complete) throw RepeatInterrupted();
  HostSamples<Real> host;
  ensemble.copy_to(space, spec.method, host);
  std::vector<SampleResult> results;
  for (std::size_t i = 0; i < samples.size(); ++i) {
    SampleResult& result = results.emplace_back(SampleResult{host.status[i], host.steps[i], host.t[i], {}});
    for_each_column(spec.layout, column_use::summarised, [&](const ColumnKind& kind, std::size_t position) {
      visit_column(host, kind.role, position,
                   [&](const auto& column) { result.values.push_back(static_cast<double>(column[i])); });
    });
  }
  return results;
}

}  // namespace

std::vector<Inputs> inputs_of(const RunSpec& spec, const std::vector<Batch>& batches,
                              const ColumnReader& read) {
  if (batches.empty()) return {};
  return spec.is_float32() ? draw<float>(spec, batches, read) : draw<double>(spec, batches, read);
}

std::vector<SampleResult> repeat(const RunSpec& spec, const std::vector<Inputs>& samples,
                                 const Observer& observer, const std::vector<std::int64_t>& indices) {
  if (samples.empty()) return {};
  return spec.is_float32() ? integrate_again<float>(spec, samples, observer, indices)
                           : integrate_again<double>(spec, samples, observer, indices);
}

}  // namespace covey
