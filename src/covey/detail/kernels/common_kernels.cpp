#include "covey/detail/kernels/common_kernels.hpp"

#include "covey/detail/base/error.hpp"
#include "covey/detail/ensemble/compatibility.hpp"

namespace covey {
namespace {

struct SurveySteps {
  using value_type = Survey;
  static constexpr int run_length = on_cpu ? 4096 : 1;

  Timeline timeline;
  int count;

  KOKKOS_FUNCTION void operator()(int item, Survey& survey) const {
    const Range run = Range{0, count}.part(item, run_length);
    std::int64_t total = 0;
    int longest = 0;
    for (int i = run.begin; i < run.end; ++i) {
      const int request = timeline.t_end == nullptr ? timeline.requested[i] : timeline.request(i);
      const int steps = timeline.is_adaptive() ? estimate(i) : Kokkos::max(timeline.capped(request), 0);
      total += steps;
      longest = Kokkos::max(longest, steps);
    }
    join(survey, {run.size(), total, longest});
  }

  KOKKOS_FUNCTION int estimate(int i) const {
    if (timeline.status[i] != Status::running || timeline.elapsed[i] == 0) return timeline.taken[i];
    const double steps =
        timeline.taken[i] * ((timeline.t_end[i] - timeline.start_time(i)) / timeline.elapsed[i]);
    return steps < timeline.max_steps ? static_cast<int>(steps) : timeline.max_steps;
  }

  KOKKOS_FUNCTION static void init(Survey& survey) { survey = {}; }

  KOKKOS_FUNCTION static void join(Survey& survey, const Survey& other) {
    survey = {survey.samples + other.samples, survey.total + other.total,
              Kokkos::max(survey.longest, other.longest)};
  }
};

struct TakeOver {
  Timeline timeline;

  KOKKOS_FUNCTION void operator()(int i, std::int64_t& ended, std::int64_t& steps) const {
    if (timeline.t_end != nullptr) timeline.requested[i] = timeline.request(i);
    ended += timeline.status[i] != Status::running ? 1 : 0;
    steps += timeline.taken[i];
  }
};

}  // namespace

template <class Real>
CommonKernels::CommonKernels(const Space& space, const Ensemble<Real>& ensemble, const Solver& method,
                             int team_size)
    : launcher_(space, team_size),
      timeline_(ensemble.timeline(method)),
      rejected_(method.is_adaptive() ? ensemble.rejected.data() : nullptr),
      size_(static_cast<int>(ensemble.batch.size)),
      compactor_(launcher_, timeline_.status, size_, ensemble.raw_planes()),
      is_continued_(ensemble.layout.is_continued) {}

void CommonKernels::reserve(Workspace workspace) {
  if (workspace == Workspace::index_maps || workspace == Workspace::index_maps_and_swaps) {
    compactor_.reserve_maps();
  }
  if (workspace == Workspace::index_maps_and_swaps) compactor_.reserve_swaps();
}

void CommonKernels::rehearse(Advance kernel, Policy policy) {
  if (on_cpu || size_ == 0) return;
  (this->*kernel)({.samples = {nullptr, 0}, .policy = policy});
  wait_for(launcher_.space(), "covey::kernels::rehearse");
}

void CommonKernels::advance_plain(const Launch& launch) {
  const int samples = launch.samples.count;
  if (!launch.starts) plain::recount(launcher_, timeline_, rejected_, samples, -1);
  if (launch.budget > 0) launcher_.note_shape(plain::shape_of(launcher_, launch));
  // Kokkos skips an empty range, so a rehearsal covers one sample. It has no budget, and changes nothing.
  Launch covering = launch;
  covering.samples.count = Kokkos::max(samples, 1);
  launcher_.count_launches(1);
  launch_plain(covering);
  plain::recount(launcher_, timeline_, rejected_, samples, 1);
}

void CommonKernels::replay() {
  if (!graph_) throw std::logic_error("covey: no graph was recorded");
  launcher_.count_launches(graph_launches_);
  launcher_.note_shape(graph_shape_);
  graph_->submit(launcher_.space());
}

void CommonKernels::record_device_loop() {
  if (!graph_) throw std::logic_error("covey: no graph was recorded");
  device_loop_.emplace(launcher_, *graph_, graph_launches_, size_);
}

void CommonKernels::replay_on_device(double seconds) {
  if (!device_loop_) throw std::logic_error("covey: no device loop was recorded");
  launcher_.note_shape(graph_shape_);
  device_loop_->submit(launcher_, seconds);
}

Selection CommonKernels::compact(const Selection& from, int running, Policy policy) {
  return compactor_.compact(from, running, policy);
}

Selection CommonKernels::move_together(int extent, int running, Policy policy) {
  return compactor_.move_together(extent, running, policy);
}

void CommonKernels::restore_order(Policy policy) { compactor_.restore_order(policy); }

Survey CommonKernels::survey(int count) {
  const SurveySteps kernel{timeline_, count};
  const int items = divide_up(count, SurveySteps::run_length);
  Survey result;
  if (on_cpu && items <= 1) {
    // Waking the other threads would cost more than the work.
    launcher_.space().fence("covey::kernels::survey");
    kernel(0, result);
  } else {
    launcher_.count_launches(1);
    Kokkos::parallel_reduce("covey::kernels::survey",
                            Kokkos::RangePolicy<Space, int>(launcher_.space(), 0, items), kernel, result);
    check_launches("covey::kernels::survey");
  }
  return result;
}

void CommonKernels::reset_counts() { launcher_.reset_counts(); }

void CommonKernels::start() {
  for (const auto& launch : first_launches_) {
    launcher_.count_launches(1);
    launch();
  }
}

std::int64_t CommonKernels::take_over() {
  std::int64_t ended = 0;
  std::int64_t steps = 0;
  Kokkos::parallel_reduce("covey::kernels::take_over",
                          Kokkos::RangePolicy<Space, int>(launcher_.space(), 0, size_), TakeOver{timeline_},
                          ended, steps);
  check_launches("covey::kernels::take_over");
  launcher_.reset_counts();
  launcher_.count_launches(1);
  Kokkos::deep_copy(launcher_.space(), Plane<std::int64_t>(&launcher_.counters()->ended, 1), ended);
  return steps;
}

FullTally CommonKernels::tally() {
  const Counters counters = launcher_.read();
  return {{counters.ended, counters.useful_steps, counters.executed_steps}, counters.lu_fallbacks};
}

std::int64_t CommonKernels::launches() const {
  return launcher_.launches() + (device_loop_ ? launcher_.read().device_loop_launches : 0);
}

template <class Real>
void check_ensemble(const Ensemble<Real>& ensemble, const Layout& model) {
  validate(ensemble.layout);
  ensemble.validate();
  const auto describe = [](const Layout& layout) {
    return "states (" + joined(layout.states) + ") and parameters (" + joined(layout.parameters) + ")" +
           (layout.stops.empty() ? "" : " and stops (" + joined(layout.stops) + ")");
  };
  if (ensemble.layout.states != model.states || ensemble.layout.parameters != model.parameters ||
      ensemble.layout.stops != model.stops) {
    throw InputError("the model has " + describe(model) + ", but the ensemble has " +
                     describe(ensemble.layout));
  }
  const auto parts = [](const Layout& layout) {
    return std::tie(layout.events, layout.helpers, layout.switch_conditions, layout.switch_modes,
                    layout.algebraic_states, layout.processes);
  };
  if (parts(ensemble.layout) != parts(model))
    throw InputError("the ensemble is laid out for a model with other events, outputs, switches or noise");
}

void check_compiled_for(const Solver& method, const Layout& layout, int directions) {
  if (method.linear) throw InputError("a C++ model takes covey::LinearRk4 itself, not a Solver made from it");
  if (layout.sensitivities.size() * layout.states.size() > limits::sensitivities_in_cpp)
    throw InputError("a C++ model has at most " + std::to_string(limits::sensitivities_in_cpp) +
                     " sensitivities");
  if (std::ssize(layout.sensitivities) == directions) return;
  const std::string count = std::to_string(layout.sensitivities.size());
  throw InputError(
      "the ensemble has sensitivities in " + count + " directions, so the plan needs " +
      (layout.sensitivities.empty() ? "the plain model" : "covey::differentiated<" + count + ">(model)"));
}

template <class Real>
void check_gradient(const Ensemble<Real>& ensemble, const Layout& model, const Gradient<Real>& gradient) {
  check_ensemble(ensemble, model);
  gradient.validate(ensemble);
}

template void check_gradient(const Ensemble<double>&, const Layout&, const Gradient<double>&);
template void check_gradient(const Ensemble<float>&, const Layout&, const Gradient<float>&);
template CommonKernels::CommonKernels(const Space&, const Ensemble<double>&, const Solver&, int);
template CommonKernels::CommonKernels(const Space&, const Ensemble<float>&, const Solver&, int);
template void check_ensemble(const Ensemble<double>&, const Layout&);
template void check_ensemble(const Ensemble<float>&, const Layout&);

}  // namespace covey
