#include <set>

#include "covey/detail/deck/distribution_forms.hpp"
#include "covey/detail/deck/keys.hpp"
#include "covey/detail/deck/records_keys.hpp"

namespace covey {
namespace {

Json keys_json(const RowKeys& by) { return Json::object({{by.parameter, by.keys}}); }

Json steady_start_json(const SteadyStartText& start) {
  Json json{{"stability", start.tests_stability}};
  if (start.period) json["period"] = amount_json(*start.period);
  for (const auto& [name, value] : start.values) json["values"][name] = amount_json(value);
  return json;
}

Json stop_json(const StopText& stop) {
  if (stop.is_steady && stop.condition.text.empty()) return {{"name", stop.name}, {"steady", true}};
  if (stop.is_steady) return {{"name", stop.name}, {"steady", true}, {"period", stop.condition.text}};
  if (stop.trigger == Trigger::when) return {{"name", stop.name}, {"when", stop.condition.text}};
  return {{"name", stop.name},
          {"crossing", stop.condition.text},
          {"direction", direction_names.at(static_cast<std::size_t>(stop.trigger))}};
}

Json cause_json(const CrossingText& crossing) {
  if (crossing.trigger == Trigger::when) return {{"as_long_as", crossing.value.text}};
  return {{"crossing", crossing.value.text},
          {"direction", direction_names.at(static_cast<std::size_t>(crossing.trigger))}};
}

Json cause_json(const RegularTimes& times) {
  Json at{{"first", amount_json(times.first)}, {"every", amount_json(times.every)}};
  if (times.count) at["count"] = amount_json(*times.count);
  return {{"at", at}};
}

/// A file's numbers stand in its place, so that the deck is whole and a checkpoint sees a change in them.
Json cause_json(const ListedTimes& list) {
  Json json{{"at", Json::array()}};
  for (const Amount& time : list.times) json["at"].push_back(amount_json(time));
  if (!list.columns.empty()) json["columns"] = list.columns;
  if (list.by.exist()) json["by"] = keys_json(list.by);
  return json;
}

Json event_json(const EventText& event) {
  Json json{{"name", event.name}};
  json.update(std::visit([](const auto& cause) { return cause_json(cause); }, event.cause));
  if (!event.assignments.text.empty()) json["do"] = event.assignments.text;
  if (event.keep > 0) json["keep"] = event.keep;
  if (event.stop_after > 0) json["stop_after"] = event.stop_after;
  return json;
}

void write_model(const Equations& model, Json& deck) {
  deck["model"] = {{"equations", model.text()}};
  if (const Names& given = model.extras().given_names; !given.empty())
    deck["model"]["parameters"] = std::set(given.begin(), given.end());
  for (const StopText& stop : model.stops()) deck["stop"].push_back(stop_json(stop));
  for (const EventText& event : model.extras().events) deck["event"].push_back(event_json(event));
  for (const auto& [name, x, y, interpolation, by] : model.extras().tables) {
    deck["tables"][name] = {
        {"x", x},
        {"y", y},
        {"interpolation", interpolation_names.at(static_cast<std::size_t>(interpolation))}};
    if (by.exist()) deck["tables"][name]["by"] = keys_json(by);
  }
  const ModelExtras& extras = model.extras();
  if (extras.own_times)
    deck["output"]["own_times"] = {{"at", extras.own_times->times}, {"by", keys_json(extras.own_times->by)}};
  if (extras.records) deck["records"] = records_json(*extras.records);
  if (extras.steady_start) deck["steady_start"] = steady_start_json(*extras.steady_start);
}

}  // namespace

std::string resolved_deck_text(const RunSpec& spec) {
  Json deck{{"model", {{"name", spec.model}}}, {"ensemble", Json::object()}, {"values", Json::object()}};
  write_keys(spec, deck);
  if (spec.equations) write_model(*spec.equations, deck);
  if (spec.model == own_model_name) deck["model"]["digest"] = spec.arithmetic().text();
  for (const std::string& name : spec.layout.value_names()) {
    if (const Json value = distribution_json(spec.values.at(name)); !value.is_null())
      deck["values"][name] = value;
  }
  if (!spec.layout.has_t0) deck["values"]["t0"] = 0.0;
  for (const auto& [first, second, rho] : spec.sampling.correlations)
    deck["correlation"].push_back({{"between", Json::array({first, second})}, {"rho", rho}});
  return json_text(deck);
}

}  // namespace covey
