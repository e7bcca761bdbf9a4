#include "output/json_report.hpp"

#include <cmath>

#include "cluster/job.hpp"
#include "covey/base/error.hpp"
#include "output/audit.hpp"
#include "output/console.hpp"

namespace covey::app {
namespace {

struct DistributionJson {
  // JSON has no NaN or infinity.
  Json operator()(const Constant& d) const {
    return std::isfinite(d.value) ? Json(d.value) : Json(number_text(d.value));
  }
  Json operator()(const Uniform& d) const { return {{"uniform", {d.low, d.high}}}; }
  Json operator()(const LogUniform& d) const { return {{"loguniform", {d.low, d.high}}}; }
  Json operator()(const Normal& d) const { return {{"normal", {d.mean, d.sd}}}; }
  Json operator()(const Linspace& d) const { return {{"linspace", {d.first, d.last, d.count}}}; }
  Json operator()(const Grid& d) const { return {{"grid", {d.first, d.last, d.count}}}; }
  Json operator()(const Column& /*column*/) const { return nullptr; }
};

Json solver_json(const Deck& deck) {
  const Solver& method = deck.method;
  Json solver{{"method", name_of(method.scheme)}};
  if (method.dt > 0) solver["dt"] = method.dt;
  if (method.is_adaptive()) solver.update({{"rtol", method.rtol}, {"atol", method.atol}});
  if (std::isfinite(method.max_dt)) solver["max_dt"] = method.max_dt;
  if (method.linear) solver["linear"] = true;
  solver.update({{"max_steps", method.max_steps}, {"precision", name_of(deck.precision)}});
  return solver;
}

Json stop_json(const StopText& stop) {
  if (stop.trigger == Trigger::when) return {{"name", stop.name}, {"when", stop.condition.text}};
  return {{"name", stop.name},
          {"crossing", stop.condition.text},
          {"direction", direction_names.at(static_cast<std::size_t>(stop.trigger))}};
}

Json loop_json(const Deck& deck) {
  const LoopOptions& options = deck.loop;
  Json loop{{"variant", name_of(options.variant)},
            {"policy", name_of(options.policy)},
            {"steps_per_launch", options.steps_per_launch},
            {"launches_per_graph", options.launches_per_graph},
            {"batch_size", deck.batch_size}};
  if (options.steps_per_launch == LoopOptions::adaptive) loop["steps_per_launch"] = "auto";
  if (options.compact_every > 0) loop["compact_every"] = options.compact_every;
  if (options.team_size > 0) loop["team_size"] = options.team_size;
  if (options.vector_length > 0) loop["vector_length"] = options.vector_length;
  if (options.chunk_size > 0) loop["chunk_size"] = options.chunk_size;
  if (options.schedule != LoopSchedule::automatic) loop["schedule"] = name_of(options.schedule);
  return loop;
}

Json verification_json(const std::optional<Verdict>& verdict) {
  if (!verdict) return {{"passed", nullptr}, {"checked", 0}};
  Json json{{"passed", verdict->says_nothing() ? Json() : Json(verdict->passed())},
            {"checked", verdict->checked},
            {"unchecked", verdict->unchecked},
            {"failed", verdict->failed},
            {"worst_error_over_tolerance", verdict->worst_error}};
  if (!verdict->passed()) json["first_failure"] = verdict->first_failure;
  return json;
}

Json statistics_json(const Deck& deck, const Summary& summary, std::size_t state) {
  const Statistics plain = summary.states[state].statistics();
  const Bins bins = summary.bins(state, deck.bins);
  Json quantiles = Json::object();
  for (const double share : deck.quantiles) quantiles[number_text(share)] = summary.quantile(state, share);
  return {{"count", plain.count},
          {"mean", plain.mean},
          {"std", plain.std},
          {"min", plain.min},
          {"max", plain.max},
          {"quantiles", quantiles},
          {"histogram", {{"edges", bins.edges}, {"counts", bins.counts}}}};
}

Json rank_json(std::size_t rank, const Seat& seat, const RankWork& work) {
  return {{"rank", rank},
          {"host", seat.host},
          {"cores", seat.cores},
          {"threads", seat.threads},
          {"device", seat.gpu_id.empty() ? seat.device : seat.device + ' ' + seat.gpu_id},
          {"samples", work.samples},
          {"sample_steps", work.sample_steps},
          {"seconds", work.seconds}};
}

}  // namespace

Json report_heading(std::string_view kind, const Machine& machine) {
  const Build build = this_build();
  return {{"format", report_format},
          {"kind", kind},
          {"build",
           {{"version", build.version},
            {"revision", build.revision},
            {"compiler", build.compiler},
            {"flags", build.flags},
            {"kokkos_version", build.kokkos_version},
            {"backend", build.backend},
            {"simd_width", build.simd_width},
            {"device", machine.device}}},
          {"ranks", world().size()},
          {"threads", machine.threads},
          {"audit", audit_json(machine)}};
}

Json shape_json(const LaunchShape& shape) {
  const auto if_used = [](int count) { return count > 0 ? Json(count) : Json(); };
  return {{"team_size", if_used(shape.team_size)},
          {"vector_length", if_used(shape.vector_length)},
          {"chunk_size", if_used(shape.chunk_size)},
          {"schedule", shape.schedule != LoopSchedule::automatic ? Json(name_of(shape.schedule)) : Json()}};
}

Json outcome_json(const Deck& deck, const Machine& machine, const Outcome& outcome, double ceiling) {
  const std::optional<double> figure_of_merit = outcome.figure_of_merit();
  Json json{{"variant", name_of(outcome.run.variant)},
            {"policy", name_of(outcome.run.policy)},
            {"samples", deck.samples.size},
            {"sample_steps", outcome.summary.sample_steps},
            {"resumed_sample_steps", outcome.resumed_steps()},
            {"rejected_steps", outcome.summary.rejected_steps},
            {"launches", outcome.run.launches},
            {"slot_fill", outcome.run.slot_fill()},
            {"checksum", checksum_text(outcome.summary.checksum)},
            {"verification", verification_json(outcome.verdict)},
            {"sample_steps_per_second", outcome.valid() ? Json(outcome.rate()) : Json()},
            {"figure_of_merit", figure_of_merit ? Json(*figure_of_merit) : Json()},
            {"ceiling_sample_steps_per_second", ceiling},
            {"share_of_ceiling", outcome.valid() ? Json(outcome.rate() / ceiling) : Json()},
            {"seconds",
             {{"setup", outcome.setup_seconds},
              {"integrate", outcome.run.seconds},
              {"repeats", outcome.repeat_seconds},
              {"verify", outcome.verify_seconds}}}};
  json.update(shape_json(outcome.run.shape));
  for (std::size_t k = 1; k < status_count; ++k) {
    json["status_counts"][std::string(status_names[k])] = outcome.summary.status_counts[k];
  }
  json["stop_counts"] = Json::object();
  for (std::size_t k = 0; k < deck.layout.stops.size(); ++k) {
    json["stop_counts"][deck.layout.stops[k]] = outcome.summary.stop_counts[k];
  }
  Names columns = deck.layout.saved_names();
  columns.insert(columns.begin(), deck.layout.states.begin(), deck.layout.states.end());
  for (std::string& name : deck.layout.sensitivity_names()) columns.push_back(std::move(name));
  for (std::size_t k = 0; k < columns.size(); ++k)
    json["statistics"][columns[k]] = statistics_json(deck, outcome.summary, k);
  for (std::size_t rank = 0; rank < outcome.ranks.size(); ++rank) {
    json["per_rank"].push_back(rank_json(rank, machine.placement.seats[rank], outcome.ranks[rank]));
  }
  return json;
}

Json deck_json(const Deck& deck) {
  Json json{
      {"model", {{"name", deck.model}}},
      {"ensemble", {{"samples", deck.samples.size}, {"seed", deck.seed}, {"first", deck.samples.first}}},
      {"values", Json::object()},
      {"solver", solver_json(deck)},
      {"loop", loop_json(deck)},
      {"statistics", {{"quantiles", deck.quantiles}, {"bins", deck.bins}}}};
  if (deck.equations) {
    json["model"] = {{"equations", deck.equations->text()}};
    for (const StopText& stop : deck.equations->stops()) json["stop"].push_back(stop_json(stop));
  }
  if (!deck.layout.times.empty()) json["output"]["times"] = deck.layout.times;
  if (!deck.layout.sensitivities.empty()) json["output"]["sensitivities"] = deck.layout.sensitivities;
  if (!deck.file.empty()) json["ensemble"]["file"] = std::filesystem::absolute(deck.file).string();
  for (const std::string& name : deck.layout.value_names()) {
    const Json value = std::visit(DistributionJson{}, deck.values.at(name));
    if (!value.is_null()) json["values"][name] = value;
  }
  if (!deck.layout.has_t0) json["values"]["t0"] = 0.0;
  if (can_verify(deck)) json["verification"]["tolerance_factor"] = deck.tolerance_factor;
  return json;
}

std::string json_text(const Json& report) {
  return report.dump(2, ' ', false, Json::error_handler_t::replace) + '\n';
}

Json parse_json(const std::string& text) {
  constexpr int deepest = 32;
  return Json::parse(text, [](int depth, Json::parse_event_t /*event*/, const Json& /*parsed*/) {
    return depth <= deepest
               ? true
               : throw InputError("it is nested deeper than " + std::to_string(deepest) + " levels");
  });
}

std::string cause_of(const Json::exception& error) {
  const std::string_view cause = error.what();
  return printable(cause.substr(cause.find(' ') + 1, 200));
}

}  // namespace covey::app
