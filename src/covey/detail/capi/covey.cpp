#include "covey/capi/covey.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <utility>

#include "covey/detail/base/status.hpp"
#include "covey/detail/capi/plan.hpp"
#include "covey/detail/direct/objective.hpp"
#include "covey/detail/equations/suitability.hpp"

using covey::Array;
using covey::InputError;
using covey::capi::guarded;
using covey::capi::idle;
using covey::capi::Interruption;
using covey::capi::KokkosTurn;
using covey::capi::list_of;
using covey::capi::required;

static_assert(COVEY_WHEN == static_cast<int>(covey::Trigger::when));
static_assert(COVEY_UNSTEADY == static_cast<int>(covey::Status::unsteady));
static_assert(COVEY_UINT8 == static_cast<int>(covey::ValueType::uint8) && COVEY_HOST == covey::host_device);

const covey_plan::Lists& covey_plan::lists() const {
  const std::scoped_lock lock(lists_mutex_);
  if (!has_stale_lists_) return lists_;
  const covey::RunSpec spec = deck.outline();
  const covey::Layout& layout = spec.layout;
  std::array names{layout.states, layout.parameters, layout.saved_names(), layout.sensitivity_names(),
                   layout.stops};
  for (std::size_t k = 0; k < names.size(); ++k) {
    if (lists_.names.at(k) != names[k]) lists_.names.at(k) = std::move(names[k]);
  }
  lists_.arrays = covey::arrays_among(layout.value_names());
  covey::Layout whole = layout;
  whole.fit_to(spec.method);
  lists_.schema = schema_of(whole, covey::column_use::result, spec.is_float32());
  lists_.columns.clear();
  for (const covey::SchemaColumn& column : lists_.schema) {
    if (column.role == covey::Role::index) continue;
    lists_.columns.push_back(
        {column.name.c_str(), kind_of(column.role).label, static_cast<int>(column.type), nullptr});
  }
  has_stale_lists_ = false;
  return lists_;
}

void covey_plan::set(const std::string& key, const std::string& value) {
  deck.set_checked(key, value);
  forget_runs();
}

void covey_plan::forget_runs() {
  has_stale_lists_ = true;
  described.reset();
  drop_runner();
  drop_cell_runner();
}

namespace {

covey::Bindings& bindings_to_change(covey_plan* plan) {
  idle(plan).has_new_bindings = true;
  return plan->bindings;
}

/// An array on another device than covey's is refused later, and must not be read.
covey::DeviceBounds bounds_on(const KokkosTurn& turn) {
  return [device = turn.device()](const Array& array) {
    return array.device == device ? covey::bounds_on_device(array) : covey::Uniform{HUGE_VAL, -HUGE_VAL};
  };
}

/// Whether the runner has taken the plan's present bindings.
bool rebind_runner(covey_plan& plan, const covey::codegen::Waiting& waiting) try {
  if (plan.runner_bindings == plan.bindings) return true;
  std::optional<covey::Names> warnings = plan.runner->rebind(plan.bindings, plan.was_unbound, waiting);
  if (!warnings) return false;
  plan.pending_warnings = std::move(*warnings);
  plan.runner_bindings.take_entries_of(plan.bindings);
  return true;
} catch (...) {
  plan.drop_runner();
  throw;
}

void make_runner(covey_plan& plan, std::int64_t samples, bool reverses, const KokkosTurn& turn,
                 const covey::codegen::Waiting& waiting) {
  plan.drop_runner();
  covey::validate(covey::Batch{0, samples});
  if (reverses) check_gradient(plan.deck.settings());
  covey::RunSpec spec = plan.deck.resolve(plan.bindings.as_values(samples, bounds_on(turn)));
  if (spec.sample_file) throw InputError("a deck with ensemble.file is run by covey_run_deck");
  if (spec.layout.has_loss) throw InputError("a deck with [objective] is run by covey_run_deck");
  validate(plan.bindings, spec, turn.device(), reverses);
  plan.pending_warnings = spec.warnings;
  if (std::string warning =
          reverses ? covey::equations::doubt_of_gradient(spec.arithmetic(), spec.method.scheme) : "";
      !warning.empty())
    plan.pending_warnings.push_back(std::move(warning));
  plan.runner_bindings = plan.bindings;
  plan.runner_samples = samples;
  plan.runner_reverses = reverses;
  plan.runner = turn.keep(make_array_runner(std::move(spec), plan.bindings, reverses, waiting));
}

/// The GPU of the first array that lies on one, or COVEY_HOST.
int device_of(const covey::Bindings& bindings) {
  for (const auto& [name, input] : bindings.inputs) {
    const Array* array = std::get_if<Array>(&input);
    if (array != nullptr && array->device != COVEY_HOST) return array->device;
  }
  for (const auto& [name, array] : bindings.outputs) {
    if (array.device != COVEY_HOST) return array.device;
  }
  return COVEY_HOST;
}

covey::RunReport run_plan(covey_plan& plan, std::int64_t samples, bool reverses, covey_progress progress,
                          void* context) {
  const auto waiting = [&] {
    if (progress != nullptr && progress(context, 0, 0) != 0) throw Interruption();
  };
  std::optional<covey::InterruptionScope> by_progress;
  if (progress != nullptr) by_progress.emplace(waiting);
  const KokkosTurn turn(waiting, plan.runner == nullptr ? device_of(plan.bindings) : COVEY_HOST);
  if (plan.runner == nullptr || plan.runner_samples != samples || plan.runner_reverses != reverses ||
      (plan.has_new_bindings && !rebind_runner(plan, waiting))) {
    make_runner(plan, samples, reverses, turn, waiting);
  }
  plan.has_new_bindings = plan.was_unbound = false;
  covey::Observer observer;
  if (progress != nullptr) {
    observer = [&](const covey::Progress& now) {
      return progress(context, now.sample_steps, now.planned_steps) == 0;
    };
  }
  const covey::RunReport report = plan.runner->run(observer);
  if (!report.complete) throw Interruption();
  plan.warnings = std::exchange(plan.pending_warnings, {});
  plan.accuracy = {};
  plan.unchecked = 0;
  if (const std::optional<covey::Findings>& findings = plan.runner->findings) {
    const covey::Accuracy& accuracy = findings->accuracy;
    for (const covey::Names* more : {&findings->failures, &accuracy.warnings})
      plan.warnings.insert(plan.warnings.end(), more->begin(), more->end());
    plan.accuracy = {accuracy.checked, accuracy.doubtful, accuracy.worst};
    plan.unchecked = accuracy.unchecked;
  }
  return report;
}

int run_guarded(covey_plan* plan, std::int64_t samples, bool reverses, covey_progress progress, void* context,
                covey_report* report) {
  return covey::capi::while_running(plan, [&] {
    const covey::RunReport done = run_plan(*plan, samples, reverses, progress, context);
    plan->last_run = done;
    if (report == nullptr) return;
    // NOLINTNEXTLINE(bugprone-suspicious-stringview-data-usage): the names are whole string literals
    *report = {done.sample_steps, done.seconds, name_of(done.variant).data(), name_of(done.policy).data()};
  });
}

}  // namespace

int covey_c_version(void) { return COVEY_C_VERSION; }

void covey_set_interrupt(int (*asks_to_stop)(void)) { covey::capi::asks_to_stop = asks_to_stop; }

const char* covey_message(void) { return covey::capi::last_message; }

int covey_create(const char* equations, const covey_stop* stops, int stop_count, covey_plan** plan) {
  return covey_create_with(equations, stops, stop_count, "", plan);
}

int covey_create_with(const char* equations, const covey_stop* stops, int stop_count, const char* sections,
                      covey_plan** plan) {
  return guarded([&] {
    *required(plan, "the place for the plan") = nullptr;
    std::vector<covey::StopText> texts;
    for (const covey_stop& stop : list_of(stops, stop_count, "the list of stops")) {
      if (stop.trigger < COVEY_CROSSING || stop.trigger > COVEY_STEADY)
        throw InputError("there is no trigger " + std::to_string(stop.trigger));
      texts.push_back({required(stop.name, "a stop's name"),
                       static_cast<covey::Trigger>(std::min<int>(stop.trigger, COVEY_WHEN)),
                       {required(stop.condition, "a stop's condition")},
                       stop.trigger == COVEY_STEADY});
    }
    *plan = new covey_plan(covey::Deck::of(required(equations, "the text of the equations"), texts,
                                           required(sections, "the text of the sections")));
  });
}

void covey_destroy(covey_plan* plan) {
  if (plan == nullptr) return;
  plan->drop_runner();
  plan->drop_cell_runner();
  delete plan;
}

const char* covey_name(const covey_plan* plan, int list, int index) {
  const char* name = nullptr;
  if (plan == nullptr || list < COVEY_STATES || list > COVEY_STOPS) return name;
  guarded([&] {
    const covey::Names& names = plan->lists().names.at(list);
    if (index >= 0 && index < std::ssize(names)) name = names[index].c_str();
  });
  return name;
}

const covey_column* covey_column_at(const covey_plan* plan, int index) {
  const covey_column* column = nullptr;
  guarded([&] {
    const std::vector<covey_column>& columns = required(plan, "the plan")->lists().columns;
    if (index >= 0 && index < std::ssize(columns)) column = &columns[index];
  });
  return column;
}

int covey_set(covey_plan* plan, const char* key, const char* value) {
  return guarded([&] { idle(plan).set(required(key, "the key"), required(value, "the value")); });
}

int covey_set_times(covey_plan* plan, const double* times, int count) {
  return guarded([&] {
    idle(plan);
    const std::span<const double> given = list_of(times, count, "the list of times");
    covey::Layout layout;
    layout.times.assign(given.begin(), given.end());
    covey::validate(layout);
    plan->set("output.times", fmt::format("[{:.17e}]", fmt::join(layout.times, ",")));
  });
}

int covey_set_sensitivities(covey_plan* plan, const char* const* names, int count) {
  return guarded([&] {
    const auto& lists = idle(plan).lists().names;
    covey::Layout layout{lists[COVEY_STATES], lists[COVEY_PARAMETERS]};
    for (const char* name : list_of(names, count, "the list of names"))
      layout.sensitivities.emplace_back(required(name, "a sensitivity's name"));
    layout.sensitivities = with_elements(layout.sensitivities, layout);
    covey::validate(layout);  // so these are the model's own names, which need no escapes
    plan->set("output.sensitivities",
              count > 0 ? fmt::format("['{}']", fmt::join(layout.sensitivities, "','")) : "[]");
  });
}

int covey_input(covey_plan* plan, const char* name, const void* data, int64_t length, int type, int device) {
  const Array array{const_cast<void*>(data), length, type, device};
  return guarded([&] { bindings_to_change(plan).inputs[required(name, "the name")] = array; });
}

int covey_constant(covey_plan* plan, const char* name, double value) {
  return guarded([&] {
    auto& inputs = bindings_to_change(plan).inputs;
    const auto array = plan->lists().arrays.find(required(name, "the name"));
    if (array == plan->lists().arrays.end()) {
      inputs[name] = value;
    } else {
      for (const std::string& element : array->second) inputs[element] = value;
    }
  });
}

int covey_output(covey_plan* plan, const char* name, void* data, int64_t length, int type, int device) {
  return guarded(
      [&] { bindings_to_change(plan).outputs[required(name, "the name")] = {data, length, type, device}; });
}

int covey_unbind(covey_plan* plan) {
  return guarded([&] {
    bindings_to_change(plan) = {};
    plan->was_unbound = true;
  });
}

int covey_run(covey_plan* plan, int64_t samples, covey_progress progress, void* context,
              covey_report* report) {
  return run_guarded(plan, samples, false, progress, context, report);
}

const char* covey_last_warning(const covey_plan* plan, int index) {
  const bool exists = plan != nullptr && index >= 0 && index < std::ssize(plan->warnings);
  return exists ? plan->warnings[index].c_str() : nullptr;
}

int covey_last_accuracy(const covey_plan* plan, covey_accuracy* accuracy) {
  return guarded(
      [&] { *required(accuracy, "the place for the answer") = required(plan, "the plan")->accuracy; });
}

int covey_last_unchecked(const covey_plan* plan, int64_t* samples) {
  return guarded(
      [&] { *required(samples, "the place for the answer") = required(plan, "the plan")->unchecked; });
}

int covey_last_lu_fallbacks(const covey_plan* plan, int64_t* count) {
  return guarded([&] {
    *required(count, "the place for the answer") = required(plan, "the plan")->last_run.lu_fallbacks;
  });
}

int covey_last_shape(const covey_plan* plan, covey_shape* shape) {
  return guarded([&] {
    const covey::LaunchShape& used = required(plan, "the plan")->last_run.shape;
    // NOLINTNEXTLINE(bugprone-suspicious-stringview-data-usage): the names are whole string literals
    const char* schedule = name_of(used.schedule).data();
    *required(shape, "the shape") = {used.team_size, used.vector_length, used.chunk_size, schedule};
  });
}

int covey_last_model_code(const covey_plan* plan, covey_model_code* code) {
  return guarded([&] {
    const covey::RunReport& run = required(plan, "the plan")->last_run;
    // NOLINTNEXTLINE(bugprone-suspicious-stringview-data-usage): the names are whole string literals
    *required(code, "the place for the answer") = {name_of(run.model_code).data(),
                                                   run.compiler_warning.c_str()};
  });
}

int covey_method(const covey_plan* plan, const char** name) {
  return guarded([&] {
    const covey::Scheme scheme = required(plan, "the plan")->deck.outline().method.scheme;
    // NOLINTNEXTLINE(bugprone-suspicious-stringview-data-usage): the names are whole string literals
    *required(name, "the place for the answer") = name_of(scheme).data();
  });
}

int covey_check_gradient(const covey_plan* plan) {
  return guarded([&] { check_gradient(required(plan, "the plan")->deck.settings()); });
}

int covey_run_gradient(covey_plan* plan, int64_t samples, covey_progress progress, void* context,
                       covey_report* report) {
  return run_guarded(plan, samples, true, progress, context, report);
}
