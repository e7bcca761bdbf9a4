#include "covey/detail/direct/objective_tile.hpp"

#include <numeric>

#include "covey/detail/base/transfer.hpp"
#include "covey/detail/codegen/model_as_data.hpp"
#include "covey/detail/kernels/reverse/adjoint_kernels.hpp"
#include "covey/detail/loops/plan.hpp"
#include "covey/detail/run/compile.hpp"
#include "covey/detail/run/model_code.hpp"

namespace covey {
namespace {

using Items = Kokkos::RangePolicy<Space, int>;

#ifdef COVEY_ON_CPU

template <class Real>
reverse::Seeds<Real> seeds_of(const Objective& objective, Layout layout,
                              const std::vector<Plane<Real>>& weights,
                              const std::vector<Plane<Real>>& gradients) {
  const auto states = static_cast<int>(layout.states.size());
  std::vector<int> saved_targets(states);
  std::iota(saved_targets.begin(), saved_targets.end(), 0);
  for (const Output& output : layout.outputs) {
    if (output.reduction == Reduction::none) saved_targets.push_back(states + output.helper);
  }
  reverse::Seeds<Real> seeds;
  for (std::size_t k = 0; k < objective.terms.size(); ++k) {
    const SchemaColumn& column = objective.terms[k].column;
    if (column.role == Role::saved) {
      const double time = layout.times[column.position / saved_targets.size()];
      if (seeds.at_times.empty() || seeds.at_times.back().time != time) seeds.at_times.push_back({time, {}});
      seeds.at_times.back().seeds.push_back(
          {saved_targets[column.position % saved_targets.size()], weights[k].data()});
      continue;
    }
    auto target = static_cast<int>(column.position);
    if (column.role == Role::output)
      target = states + layout.outputs[column.position - layout.events.size()].helper;
    if (column.role == Role::time) target = states + static_cast<int>(layout.helpers.size());
    seeds.at_end.push_back({target, weights[k].data()});
  }
  layout.sensitivities = objective.by;
  for (const int input : layout.sensitivity_inputs())
    seeds.results.push_back({input, gradients[seeds.results.size()].data()});
  return seeds;
}

#endif

}  // namespace

template <class Real>
ObjectiveTile<Real>::ObjectiveTile(const RunSpec& spec, const Objective& objective, const Bindings& bindings,
                                   std::int64_t capacity)
    : spec_(spec),
      objective_(objective),
      bindings_(bindings),
      storage_(Ensemble<Real>::allocate(space_, spec.layout, {0, capacity})),
      ensemble_(storage_) {
  for (std::size_t k = 0; k < storage_.states.size(); ++k)
    add_input(bindings, spec.layout.states[k], storage_.states[k]);
  for (std::size_t k = 0; k < storage_.parameters.size(); ++k)
    add_input(bindings, spec.layout.parameters[k], storage_.parameters[k]);
  add_input(bindings, "t0", storage_.t0);
  add_input(bindings, "t_end", storage_.t_end);
  add_input(bindings, "steps", storage_.requested_steps);
  const auto new_plane = [&] { return allocate_plane<Real>(space_, "covey::objective::plane", capacity); };
  loss = new_plane();
  size = new_plane();
  std::generate_n(std::back_inserter(gradients), objective.by.size(), new_plane);
  std::generate_n(std::back_inserter(seeds_), objective.terms.size(), new_plane);
  describe_terms();
}

template <class Real>
template <class T>
objective::Operand<T> ObjectiveTile<Real>::operand_of(const Input& input) {
  const Array* array = std::get_if<Array>(&input);
  if (array == nullptr) return {nullptr, static_cast<T>(std::get<double>(input))};
  const std::span values(static_cast<const T*>(array->data), array->length);
  if (on_cpu || array->device != host_device) return {values.data()};
  const Plane<T> copy = allocate_plane<T>(space_, "covey::objective::input", values.size());
  uploads_.emplace_back([this, values, copy] { upload(space_, values, copy); });
  return {copy.data()};
}

template <class Real>
template <class T>
void ObjectiveTile<Real>::add_input(const Bindings& bindings, const std::string& name,
                                    const Plane<T>& plane) {
  const auto input = bindings.inputs.find(name);
  if (input == bindings.inputs.end()) return;
  gathers_.emplace_back([this, from = operand_of<T>(input->second), plane](const Batch& tile) {
    Kokkos::parallel_for("covey::objective::gather", Items(space_, 0, static_cast<int>(tile.size)),
                         objective::Gather<T>{from, tile, plane.data()});
  });
}

template <class Real>
void ObjectiveTile<Real>::describe_terms() {
  std::vector<objective::Term<Real>> terms;
  std::map<std::pair<Role, std::size_t>, std::size_t> numbers;
  for (const auto& [column, weight, datum] : objective_.terms) {
    const Real* value = nullptr;
    visit_column(storage_, column.role, column.position, [&](const auto& plane) {
      if constexpr (std::is_same_v<decltype(plane.data()), Real*>) value = plane.data();
    });
    numbers[{column.role, column.position}] = terms.size();
    terms.push_back({value, operand_of<Real>(weight), operand_of<Real>(datum.value_or(0.0)),
                     datum.has_value(), seeds_[terms.size()].data()});
  }
  std::vector<objective::PlaneAt<Real>> of_gradients;
  of_gradients.reserve(gradients.size());
  for (const Plane<Real>& gradient : gradients) of_gradients.push_back({gradient.data()});
  // One more, so that there is a plane even without terms.
  std::vector<objective::PlaneAt<Real>> of_sensitivities(terms.size() * spec_.layout.sensitivities.size() +
                                                         1);
  auto next = storage_.sensitivities.begin();
  for_each_sensitivity(spec_.layout, [&](Role role, std::size_t position, std::size_t input) {
    if (const auto term = numbers.find({role, position}); term != numbers.end())
      of_sensitivities[term->second * gradients.size() + input] = {next->data()};
    ++next;
  });
  terms_ = uploaded(space_, "covey::objective::terms", terms);
  gradient_planes_ = uploaded(space_, "covey::objective::gradients", of_gradients);
  if (objective_.route == Objective::Route::forward)
    sensitivity_planes_ = uploaded(space_, "covey::objective::sensitivities", of_sensitivities);
}

template <class Real>
void ObjectiveTile<Real>::upload_arrays() {
  for (const auto& copy : uploads_) copy();
}

template <class Real>
void ObjectiveTile<Real>::load(const Batch& batch, Values values) {
  drawn_ = std::move(values);
  std::erase_if(drawn_, [&](const auto& value) { return bindings_.inputs.contains(value.first); });
  ensemble_ = storage_.reused_for(batch);
  for (const auto& gather : gathers_) gather(kernel_view().samples);
  if (!drawn_.empty() || spec_.layout.derives_states) draw_inputs(space_, spec_, ensemble_, drawn_);
}

template <class Real>
objective::Tile<Real> ObjectiveTile<Real>::kernel_view() const {
  Batch samples = ensemble_.batch;
  samples.first -= spec_.samples.first;
  // A tile of a striped batch is a run of its positions.
  if (spec_.samples.gap > 0) samples = {spec_.samples.position_of(ensemble_.batch.first), samples.size};
  return {samples,
          ensemble_.timeline(spec_.method),
          terms_.data(),
          terms_.extent_int(0),
          loss.data(),
          size.data(),
          gradient_planes_.data(),
          gradient_planes_.extent_int(0),
          sensitivity_planes_.data()};
}

template <class Real>
RunReport ObjectiveTile<Real>::evaluate(const Observer& observer, const codegen::Waiting& waiting) {
  const RunReport report =
      Plan(kernels_for(space_, spec_, ensemble_, spec_.loop, waiting), ensemble_, spec_.loop).run(observer);
  if (!report.complete) return report;
  const objective::Tile<Real> tile = kernel_view();
  Kokkos::parallel_for("covey::objective::weigh",
                       Items(space_, 0, divide_up(static_cast<int>(tile.samples.size), tile.run_length)),
                       objective::Weigh<Real>{tile});
  check_launches("covey::objective::weigh");
  return report;
}

template <class Real>
RunReport ObjectiveTile<Real>::sweep_back([[maybe_unused]] const Solver& method,
                                          [[maybe_unused]] const Observer& observer,
                                          [[maybe_unused]] const codegen::Waiting& waiting) {
#ifdef COVEY_ON_CPU
  load(Batch(ensemble_.batch), drawn_);
  Ensemble<Real> untimed = ensemble_;
  untimed.layout.times.clear();
  untimed.saved.clear();
  untimed.times_passed = {};
  const reverse::Seeds<Real> seeds = seeds_of(objective_, spec_.layout, seeds_, gradients);
  const auto [forward, backward] = objective_.requests_of_adjoint(spec_);
  const codegen::ModelAsData model = codegen::model_as_data(forward, waiting);
  const codegen::ModelAsData adjoint = codegen::model_as_data(backward, waiting);
  model.loader->load(false);
  std::unique_ptr<Kernels> kernels =
      reverse::make_adjoint_kernels(space_, model.model, adjoint.model, method, untimed, seeds);
  kernels->loader = adjoint.loader;
  return Plan(std::move(kernels), untimed, gradient_loop).run(observer);
#else
  throw std::logic_error("covey: a GPU has no adjoint");
#endif
}

template <class Real>
ObjectiveRunner::Gaps ObjectiveTile<Real>::conclude() {
  ObjectiveRunner::Gaps gaps;
  const objective::Tile<Real> tile = kernel_view();
  Kokkos::parallel_reduce("covey::objective::conclude",
                          Items(space_, 0, divide_up(static_cast<int>(tile.samples.size), tile.run_length)),
                          objective::Conclude<Real>{tile}, gaps.without_loss, gaps.without_gradient);
  check_launches("covey::objective::conclude");
  return gaps;
}

template class ObjectiveTile<double>;
template class ObjectiveTile<float>;

}  // namespace covey
