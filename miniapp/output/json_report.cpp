#include "output/json_report.hpp"

#include <cmath>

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
  return loop;
}

Json verification_json(const std::optional<Verdict>& verdict) {
  if (!verdict) return {{"passed", nullptr}, {"checked", 0}};
  Json json{{"passed", verdict->passed()},
            {"checked", verdict->checked},
            {"failed", verdict->failed},
            {"worst_error_over_tolerance", verdict->worst_error}};
  if (!verdict->passed()) json["first_failure"] = verdict->first_failure;
  return json;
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
          {"ranks", 1},
          {"threads", machine.threads}};
}

Json outcome_json(const Deck& deck, const Outcome& outcome, double ceiling) {
  Json json{{"variant", name_of(outcome.run.variant)},
            {"policy", name_of(outcome.run.policy)},
            {"samples", deck.samples.size},
            {"sample_steps", outcome.run.sample_steps},
            {"resumed_sample_steps", 0},
            {"launches", outcome.run.launches},
            {"slot_fill", outcome.run.slot_fill()},
            {"checksum", checksum_text(outcome.summary.checksum)},
            {"verification", verification_json(outcome.verdict)},
            {"sample_steps_per_second", outcome.valid() ? Json(outcome.rate()) : Json()},
            {"ceiling_sample_steps_per_second", ceiling},
            {"share_of_ceiling", outcome.valid() ? Json(outcome.rate() / ceiling) : Json()},
            {"seconds",
             {{"setup", outcome.setup_seconds},
              {"integrate", outcome.run.seconds},
              {"repeats", outcome.repeat_seconds},
              {"verify", outcome.verify_seconds}}}};
  for (std::size_t k = 1; k < status_count; ++k) {
    json["status_counts"][std::string(status_names[k])] = outcome.summary.status_counts[k];
  }
  for (std::size_t k = 0; k < deck.layout.states.size(); ++k) {
    const Statistics state = outcome.summary.states[k].statistics();
    json["statistics"][deck.layout.states[k]] = {{"count", state.count},
                                                 {"mean", state.mean},
                                                 {"std", state.std},
                                                 {"min", state.min},
                                                 {"max", state.max}};
  }
  return json;
}

Json deck_json(const Deck& deck) {
  Json json{
      {"model", {{"name", deck.model}}},
      {"ensemble", {{"samples", deck.samples.size}, {"seed", deck.seed}, {"first", deck.samples.first}}},
      {"values", Json::object()},
      {"solver",
       {{"method", "rk4"},
        {"dt", deck.method.dt},
        {"max_steps", deck.method.max_steps},
        {"precision", name_of(deck.precision)}}},
      {"loop", loop_json(deck)}};
  if (!deck.file.empty()) json["ensemble"]["file"] = std::filesystem::absolute(deck.file).string();
  for (const std::string& name : deck.layout.value_names()) {
    const Json value = std::visit(DistributionJson{}, deck.values.at(name));
    if (!value.is_null()) json["values"][name] = value;
  }
  if (!deck.layout.has_t0) json["values"]["t0"] = 0.0;
  if (find_model(deck.model).has_reference) json["verification"]["tolerance_factor"] = deck.tolerance_factor;
  return json;
}

std::string json_text(const Json& report) {
  return report.dump(2, ' ', false, Json::error_handler_t::replace) + '\n';
}

}  // namespace covey::app
