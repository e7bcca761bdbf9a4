#include "covey/capi/covey.h"

#include <algorithm>
#include <utility>

#include "covey/base/error.hpp"
#include "covey/base/status.hpp"
#include "covey/capi/failure.hpp"
#include "covey/capi/kokkos_turn.hpp"

using covey::InputError;
using covey::capi::Array;
using covey::capi::guarded;
using covey::capi::Interruption;
using covey::capi::KokkosTurn;
using covey::capi::required;

static_assert(COVEY_WHEN == static_cast<int>(covey::Trigger::when));
static_assert(COVEY_STEP_UNDERFLOW == static_cast<int>(covey::Status::step_underflow));

struct covey_plan {  // NOLINT(readability-identifier-naming)
  covey::Equations model;
  covey::capi::Settings settings = {};
  std::vector<double> times = {};
  covey::Names saved_names = {};
  covey::Names sensitivities = {};
  covey::Names sensitivity_names = {};
  covey::capi::Bindings bindings = {};
  bool is_running = false;
  covey::LaunchShape last_shape = {};

  // Serves the next run too, if nothing has changed.
  covey::capi::Runner* runner = nullptr;
  covey::capi::Bindings runner_bindings = {};
  std::int64_t runner_samples = 0;
  bool runner_reverses = false;
  bool has_new_bindings = true;  ///< since they were last compared with the runner's

  covey::Layout layout() const {
    covey::Layout whole = model.layout();
    whole.has_t0 = bindings.inputs.contains("t0");
    whole.has_t_end = bindings.inputs.contains("t_end");
    whole.adaptive = settings.solver().is_adaptive();
    whole.times = times;
    whole.sensitivities = sensitivities;
    return whole;
  }

  void check_gradient() const {
    const std::string objection = objection_to_gradient(settings.solver(), layout());
    if (!objection.empty()) throw InputError(objection);
  }

  void drop_runner() { KokkosTurn::drop(std::exchange(runner, nullptr)); }
};

namespace {

covey_plan& idle(covey_plan* plan) {
  return !required(plan, "the plan")->is_running ? *plan : throw InputError("the plan is running");
}

covey::capi::Bindings& bindings_to_change(covey_plan* plan) {
  idle(plan).has_new_bindings = true;
  return plan->bindings;
}

template <class T>
std::span<const T> list_of(const T* items, int count, const char* name) {
  if (count < 0) throw InputError(std::string(name) + " has a negative count");
  return {count > 0 ? required(items, name) : items, static_cast<std::size_t>(count)};
}

void make_runner(covey_plan& plan, std::int64_t samples, bool reverses, const KokkosTurn& turn,
                 const covey::equations::Waiting& waiting) {
  plan.drop_runner();
  covey::validate(covey::Batch{0, samples});
  if (reverses) plan.check_gradient();
  plan.model.require_values(plan.bindings.input_names());
  const covey::Layout layout = plan.layout();
  validate(plan.bindings, {layout, samples, plan.settings.is_float32(), turn.device(), reverses});
  plan.runner_bindings = plan.bindings;
  plan.runner_samples = samples;
  plan.runner_reverses = reverses;
  plan.runner = turn.keep(covey::capi::make_runner(
      {plan.model, plan.settings, layout, plan.bindings, samples, reverses}, waiting));
}

covey::RunReport run_plan(covey_plan& plan, std::int64_t samples, bool reverses, covey_progress progress,
                          void* context) {
  const auto waiting = [&] {
    if (progress != nullptr && progress(context, 0, 0) != 0) throw Interruption();
  };
  const KokkosTurn turn(waiting);
  if (plan.runner == nullptr || plan.runner_samples != samples || plan.runner_reverses != reverses ||
      (plan.has_new_bindings && plan.runner_bindings != plan.bindings)) {
    make_runner(plan, samples, reverses, turn, waiting);
  }
  plan.has_new_bindings = false;
  covey::Observer observer;
  if (progress != nullptr) {
    observer = [&](const covey::Progress& now) {
      return progress(context, now.sample_steps, now.planned_steps) == 0;
    };
  }
  const covey::RunReport report = plan.runner->run(observer);
  return report.complete ? report : throw Interruption();
}

int run_guarded(covey_plan* plan, std::int64_t samples, bool reverses, covey_progress progress, void* context,
                covey_report* report) {
  if (const int code = guarded([&] { idle(plan).is_running = true; }); code != COVEY_OK) return code;
  const int code = guarded([&] {
    const covey::RunReport done = run_plan(*plan, samples, reverses, progress, context);
    plan->last_shape = done.shape;
    if (report == nullptr) return;
    // NOLINTNEXTLINE(bugprone-suspicious-stringview-data-usage): the names are whole string literals
    *report = {done.sample_steps, done.seconds, name_of(done.variant).data(), name_of(done.policy).data()};
  });
  plan->is_running = false;
  return code;
}

}  // namespace

int covey_c_version(void) { return COVEY_C_VERSION; }

const char* covey_message(void) { return covey::capi::last_message; }

int covey_create(const char* equations, const covey_stop* stops, int stop_count, covey_plan** plan) {
  return guarded([&] {
    *required(plan, "the place for the plan") = nullptr;
    std::vector<covey::StopText> texts;
    for (const covey_stop& stop : list_of(stops, stop_count, "the list of stops")) {
      if (stop.trigger < COVEY_CROSSING || stop.trigger > COVEY_WHEN)
        throw InputError("there is no trigger " + std::to_string(stop.trigger));
      texts.push_back({required(stop.name, "a stop's name"),
                       static_cast<covey::Trigger>(stop.trigger),
                       {required(stop.condition, "a stop's condition")}});
    }
    *plan = new covey_plan{
        covey::Equations(std::string(required(equations, "the text of the equations")), texts)};
  });
}

void covey_destroy(covey_plan* plan) {
  if (plan != nullptr) plan->drop_runner();
  delete plan;
}

const char* covey_name(const covey_plan* plan, int list, int index) {
  if (plan == nullptr || list < COVEY_STATES || list > COVEY_SENSITIVITIES) return nullptr;
  const covey::Layout& layout = plan->model.layout();
  const covey::Names& names =
      *std::array{&layout.states, &layout.parameters, &plan->saved_names, &plan->sensitivity_names}[list];
  return index >= 0 && index < std::ssize(names) ? names[index].c_str() : nullptr;
}

int covey_set(covey_plan* plan, const char* key, const char* value) {
  return guarded([&] {
    idle(plan).settings.set(required(key, "the key"), required(value, "the value"));
    plan->drop_runner();
  });
}

int covey_set_times(covey_plan* plan, const double* times, int count) {
  return guarded([&] {
    covey::Layout layout = idle(plan).model.layout();
    const std::span<const double> given = list_of(times, count, "the list of times");
    layout.times.assign(given.begin(), given.end());
    covey::validate(layout);
    plan->saved_names = layout.saved_names();
    plan->times = std::move(layout.times);
    plan->drop_runner();
  });
}

int covey_set_sensitivities(covey_plan* plan, const char* const* names, int count) {
  return guarded([&] {
    covey::Layout layout = idle(plan).model.layout();
    for (const char* name : list_of(names, count, "the list of names"))
      layout.sensitivities.emplace_back(required(name, "a sensitivity's name"));
    covey::validate(layout);
    plan->sensitivity_names = layout.sensitivity_names();
    plan->sensitivities = std::move(layout.sensitivities);
    plan->drop_runner();
  });
}

int covey_input(covey_plan* plan, const char* name, const void* data, int64_t length, int type, int device) {
  const Array array{const_cast<void*>(data), length, type, device};
  return guarded([&] { bindings_to_change(plan).inputs[required(name, "the name")] = array; });
}

int covey_constant(covey_plan* plan, const char* name, double value) {
  return guarded([&] { bindings_to_change(plan).inputs[required(name, "the name")] = value; });
}

int covey_output(covey_plan* plan, const char* name, void* data, int64_t length, int type, int device) {
  return guarded(
      [&] { bindings_to_change(plan).outputs[required(name, "the name")] = {data, length, type, device}; });
}

int covey_unbind(covey_plan* plan) {
  return guarded([&] { bindings_to_change(plan) = {}; });
}

int covey_run(covey_plan* plan, int64_t samples, covey_progress progress, void* context,
              covey_report* report) {
  return run_guarded(plan, samples, false, progress, context, report);
}

int covey_last_shape(const covey_plan* plan, covey_shape* shape) {
  return guarded([&] {
    const covey::LaunchShape& used = required(plan, "the plan")->last_shape;
    // NOLINTNEXTLINE(bugprone-suspicious-stringview-data-usage): the names are whole string literals
    const char* schedule = name_of(used.schedule).data();
    *required(shape, "the shape") = {used.team_size, used.vector_length, used.chunk_size, schedule};
  });
}

int covey_check_gradient(const covey_plan* plan) {
  return guarded([&] { required(plan, "the plan")->check_gradient(); });
}

int covey_run_gradient(covey_plan* plan, int64_t samples, covey_progress progress, void* context,
                       covey_report* report) {
  return run_guarded(plan, samples, true, progress, context, report);
}
