#include "covey/detail/deck/model.hpp"

#include <fmt/format.h>

#include "covey/detail/base/error.hpp"
#include "covey/detail/deck/cpp_model.hpp"
#include "covey/detail/deck/extras.hpp"
#include "covey/detail/deck/records_keys.hpp"
#include "covey/detail/passes/equation_text.hpp"

namespace covey {
namespace {

StopText steady_stop(const Section& stop, const std::string& name, const DeckText& deck) {
  for (const char* key : {"crossing", "direction", "when"}) {
    if (stop.has(key)) stop.fail(key, "it has no effect on a stop with `steady`; remove it");
  }
  const Amount period = optional_amount(stop, "period", deck).value_or(SourceText{});
  const double* number = std::get_if<double>(&period);
  if (number != nullptr && *number <= 0) stop.fail("period", "it must be above 0");
  return {name, Trigger::when,
          number != nullptr ? SourceText{number_text(*number)} : std::get<SourceText>(period), true};
}

StopText read_stop(const Section& stop, Names& names, const DeckText& deck) {
  stop.refuse_keys_but({"name", "crossing", "direction", "when", "steady", "period"});
  const std::optional<std::string> name = stop.text("name");
  if (!name) stop.fail_missing("name", "results name the condition that stopped a sample");
  if (const std::string objection = objection_to_stop(*name, names); !objection.empty())
    stop.fail("name", objection);
  names.push_back(*name);
  if (stop.boolean("steady").value_or(false)) return steady_stop(stop, *name, deck);
  if (stop.has("period")) stop.fail("period", "it is for a stop with steady = true");
  if (!stop.has("when")) {
    if (!stop.has("crossing")) stop.fail_missing("crossing", "give it, or give `when`");
    return {*name, stop.choice("direction", direction_names, Trigger::crossing),
            source_at(stop, "crossing", deck)};
  }
  if (stop.has("crossing")) stop.fail("when", "a stop has `crossing` or `when`, and this has both");
  if (stop.has("direction")) stop.fail("direction", "it has no effect on `when`; remove it");
  return {*name, Trigger::when, source_at(stop, "when", deck)};
}

void use_equations(SourceText source, std::vector<StopText> stops, const Section& root, const DeckText& deck,
                   const DeckFolder& folder, const std::shared_ptr<const Records>& records, RunSpec& spec) {
  Names names;
  std::ranges::transform(stops, std::back_inserter(names), &StopText::name);
  ModelExtras extras = read_extras(root, deck, folder, names, spec);
  extras.records = read_records(root, deck, folder, records, spec);
  extras.given_names = root.section("values").keys();
  std::ranges::move(root.section("model").texts("parameters").value_or(Names{}),
                    std::back_inserter(extras.given_names));
  spec.model = "typed";
  spec.equations = std::make_shared<const Equations>(std::move(source), std::move(stops), std::move(extras));
  refuse_columns_like_parameters(root, *spec.equations);
  spec.layout = spec.equations->layout();
  if (spec.equations->extras().records) doubt_records(spec);
}

std::vector<StopText> with_decks_stops(std::vector<StopText> stops, const Section& root,
                                       const DeckText& deck) {
  Names names;
  std::ranges::transform(stops, std::back_inserter(names), &StopText::name);
  for (const Section& stop : root.sections("stop")) stops.push_back(read_stop(stop, names, deck));
  return stops;
}

const std::shared_ptr<const CppModel>& builtin_in(const Section& model) {
  Names names;
  for (const auto& builtin : builtin_models()) names.push_back(builtin->name);
  const std::optional<std::size_t> index = model.choice("name", names);
  if (!index) model.fail_missing("name", "name one of " + joined(names) + ", or give model.equations");
  return builtin_models()[*index];
}

/// The first part of the deck that is written in the model's own names; empty if it has none.
std::pair<Section, std::string> extension_of_model(const Section& root) {
  for (const char* key : {"stop", "event", "tables", "records", "steady_start"}) {
    if (root.has(key)) return {root, key};
  }
  const Section output = root.section("output");
  for (const char* key : {"values", "from", "own_times"}) {
    if (output.has(key)) return {output, key};
  }
  const Section model = root.section("model");
  return {model, model.has("parameters") ? "parameters" : ""};
}

void use_cpp_model(const std::shared_ptr<const CppModel>& model, RunSpec& spec) {
  spec.cpp_model = model;
  spec.model = model->name;
  spec.layout = model->recording.layout();
}

}  // namespace

bool is_key_of_model(std::string_view path) {
  return contains({"model", "stop", "event", "tables", "records", "steady_start"},
                  path.substr(0, path.find('.'))) ||
         path == "output.values" || path == "output.from" || path == "output.own_times";
}

void read_model(const Section& root, const std::string& text, const DeckFolder& folder,
                const std::optional<GivenModel>& given, const std::shared_ptr<const Records>& records,
                RunSpec& spec) {
  const auto deck = std::make_shared<const std::string>(text);
  const auto [extended, extension] = extension_of_model(root);
  if (given && given->in_cpp) {
    if (root.has("model")) root.fail("model", "the program gives this deck its model in C++");
    if (!extension.empty())
      extended.fail(extension, "a model in C++ declares its stops, events and outputs itself");
    return use_cpp_model(given->in_cpp, spec);
  }
  if (given) return use_equations({given->equations}, given->stops, root, deck, folder, records, spec);
  const Section model = root.section("model");
  model.refuse_keys_but({"name", "equations", "parameters"});
  if (model.has("equations")) {
    if (model.has("name")) model.fail("name", "a model has a name or equations, and this has both");
    std::vector<StopText> stops = with_decks_stops({}, root, deck);
    return use_equations(source_at(model, "equations", deck), std::move(stops), root, deck, folder, records,
                         spec);
  }
  if (extension.empty() && !records) return use_cpp_model(builtin_in(model), spec);
  passes::EquationText typed = passes::text_of(builtin_in(model)->recording);
  use_equations({std::move(typed.equations)}, with_decks_stops(std::move(typed.stops), root, deck), root,
                deck, folder, records, spec);
}

}  // namespace covey
