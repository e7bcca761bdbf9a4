#include "covey/deck/distribution_forms.hpp"
#include "covey/deck/keys.hpp"

namespace covey {
namespace {

Json stop_json(const StopText& stop) {
  if (stop.trigger == Trigger::when) return {{"name", stop.name}, {"when", stop.condition.text}};
  return {{"name", stop.name},
          {"crossing", stop.condition.text},
          {"direction", direction_names.at(static_cast<std::size_t>(stop.trigger))}};
}

}  // namespace

std::string resolved_deck_text(const RunSpec& spec) {
  Json deck{{"model", {{"name", spec.model}}}, {"ensemble", Json::object()}, {"values", Json::object()}};
  write_keys(spec, deck);
  if (spec.equations) {
    deck["model"] = {{"equations", spec.equations->text()}};
    for (const StopText& stop : spec.equations->stops()) deck["stop"].push_back(stop_json(stop));
  }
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
