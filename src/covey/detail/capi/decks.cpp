// The C interface's calls on whole decks.

#include "covey/detail/base/stopwatch.hpp"
#include "covey/detail/capi/plan.hpp"
#include "covey/detail/session/array_sink.hpp"
#include "covey/detail/session/report.hpp"
#include "covey/detail/session/session.hpp"

namespace covey::capi {

struct DeckRun {
  DeckRun(const RunSpec& spec, Outcome finished)
      : outcome(std::move(finished)), statistics(spec, outcome.summary) {}

  Outcome outcome;
  StatisticsReport statistics;
  Json report;  ///< without the statistics
};

std::string whole_text(const StatisticsReport& statistics, const Json& report) {
  std::string text;
  statistics.write_within(report, [&](std::string_view piece) { text += piece; });
  return text;
}

namespace {

template <class Read>
int open_plan(covey_plan** plan, Read read) {
  return guarded([&] {
    *required(plan, "the place for the plan") = nullptr;
    auto opened = std::make_unique<covey_plan>(read());
    opened->lists();
    *plan = opened.release();
  });
}

/// An axis that is longer than the run has no use for its points.
Json axes_json(const RunSpec& spec) {
  Json axes = Json::object();
  const Names names = spec.layout.value_names();
  if (spec.sampling.order.subjects > 1 || spec.samples.first != 0 ||
      spec.samples.size < grid_size(spec.values, names))
    return axes;
  constexpr std::int64_t longest = 1'000'000;
  for (const std::string& name : names) {
    const Distribution& value = spec.values.at(name);
    if (axis_length(value) > longest) return Json::object();
    for (std::int64_t k = 0; k < axis_length(value); ++k) axes[name].push_back(axis_point(value, k));
  }
  return axes;
}

void append(Names& all, const Names& more) { all.insert(all.end(), more.begin(), more.end()); }

Json report_of(const RunSpec& spec, const Outcome& outcome, const StatisticsReport& statistics,
               double seconds) {
  Json report{{"format", report_format}, {"kind", "run"}};
  report.update(outcome_json(spec, outcome));
  report["seconds"]["total"] = seconds;
  report["deck"] = deck_json(spec);
  Names warnings = result_warnings(spec, outcome, statistics.warnings());
  append(warnings, unused_key_warnings(unused_loop_keys(spec), spec.loop.variant, spec.loop.policy));
  if (outcome.run.sample_steps > 0) {
    append(warnings, unused_key_warnings(unused_shape_keys(spec, outcome.run.shape), outcome.run.variant,
                                         outcome.run.policy));
  }
  report["warnings"] = warnings;
  return report;
}

SessionOptions options_from(const covey_files* files) {
  SessionOptions options;
  if (files == nullptr) return options;
  if (files->output != nullptr) options.output = files->output;
  if (files->checkpoint == nullptr) return options;
  options.checkpoint = files->checkpoint;
  options.checkpoint_every = files->checkpoint_every;
  if (!(options.checkpoint_every > 0))
    throw InputError("checkpoint_every must be above 0, not " + number_text(options.checkpoint_every));
  return options;
}

void run_deck(covey_plan& plan, SessionOptions options, covey_progress progress, void* context,
              const char** json) {
  const Stopwatch total;
  plan.last_deck_run.reset();
  if (!plan.bindings.inputs.empty()) throw InputError("a deck's values are keys: set them, or use covey_run");
  std::optional<RunSpec> described = std::exchange(plan.described, std::nullopt);
  RunSpec spec = described ? std::move(*described) : plan.deck.resolve();
  validate(plan.bindings, spec, host_device, false);
  ArraySink arrays(spec, plan.bindings.outputs);
  if (!plan.bindings.outputs.empty()) options.sinks.push_back(&arrays);

  constexpr std::int64_t whole = 1'000'000;
  std::int64_t done = 0;
  bool is_interrupted = false;
  if (progress != nullptr) {
    options.while_compiling = [&] {
      if (progress(context, 0, 0) != 0) throw Interruption();
    };
    options.progress = [&](double share) { done = static_cast<std::int64_t>(share * whole); };
    options.wants_stop = [&] {
      return is_interrupted = is_interrupted || progress(context, done, whole) != 0;
    };
  }
  std::optional<InterruptionScope> by_progress;
  if (progress != nullptr) by_progress.emplace(options.while_compiling);
  const KokkosTurn turn(options.while_compiling);
  options.threads = turn.threads();
  std::optional<Outcome> outcome = Session(spec, std::move(options)).run();
  if (!outcome) throw Interruption();
  if (outcome->verdict && !outcome->verdict->passed())
    throw std::runtime_error("verification failed: " + outcome->verdict->first_failure);
  const auto run = std::make_shared<DeckRun>(spec, std::move(*outcome));
  run->report = report_of(spec, run->outcome, run->statistics, total.seconds());
  if (json != nullptr) hand_out(whole_text(run->statistics, run->report), json);
  plan.last_deck_run = run;
}

const DeckRun& last_deck_run(covey_plan* plan) {
  if (!idle(plan).last_deck_run) throw InputError("the plan has not finished a run of covey_run_deck");
  return *plan->last_deck_run;
}

}  // namespace

void hand_out(std::string text, const char** json) {
  thread_local std::string kept;
  kept = std::move(text);
  if (json != nullptr) *json = kept.c_str();
}

}  // namespace covey::capi

using namespace covey::capi;

int covey_open_deck(const char* path, covey_plan** plan) {
  return open_plan(plan, [&] { return covey::Deck::from_file(required(path, "the path")); });
}

int covey_parse_deck(const char* text, covey_plan** plan) {
  return open_plan(plan, [&] { return covey::Deck::from_text(required(text, "the text"), ""); });
}

int covey_describe(covey_plan* plan, const char** json) {
  return guarded([&] {
    covey::RunSpec spec = idle(plan).deck.resolve(plan->bindings.as_values(std::nullopt));
    hand_out(
        covey::json_text({{"deck", deck_json(spec)}, {"axes", axes_json(spec)}, {"warnings", spec.warnings}}),
        json);
    if (plan->bindings.inputs.empty()) plan->described = std::move(spec);
  });
}

int covey_run_deck(covey_plan* plan, const covey_files* files, covey_progress progress, void* context,
                   const char** json) {
  return while_running(plan, [&] { run_deck(*plan, options_from(files), progress, context, json); });
}

int covey_last_report(covey_plan* plan, const char** json) {
  return guarded([&] { hand_out(covey::json_text(last_deck_run(plan).report), json); });
}

int covey_last_statistics(covey_plan* plan, const char* column, const char** json) {
  return guarded([&] {
    const covey::StatisticsReport& statistics = last_deck_run(plan).statistics;
    if (column != nullptr) return hand_out(covey::json_text(statistics.column(column)), json);
    const KokkosTurn turn({});
    hand_out(whole_text(statistics, {{"statistics", covey::Json::object()}}), json);
  });
}
