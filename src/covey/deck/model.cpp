#include "covey/deck/model.hpp"

#include <fmt/format.h>

#include "covey/base/error.hpp"
#include "covey/deck/builtin_models.hpp"

namespace covey {
namespace {

/// The text at a key, whose messages name the deck's own line and column.
SourceText source_at(const Section& section, const std::string& key,
                     const std::shared_ptr<const std::string>& deck) {
  const toml::source_region region = section.find(key)->source();
  SourceText source{section.text(key).value_or("")};
  const std::string origin = origin_of(region, "");
  if (origin.empty()) return source;
  if (is_override(*section.find(key))) {
    source.label = fmt::format("{} {}", origin, section.path_of(key));
    return source;
  }
  source.locate = [deck, region](std::size_t offset) {
    const auto [line, column] = line_and_column(*deck, offset_in_deck(*deck, region.begin, offset));
    return fmt::format("{}:{}:{}", *region.path, line, column);
  };
  return source;
}

StopText read_stop(const Section& stop, Names& names, const std::shared_ptr<const std::string>& deck) {
  stop.refuse_keys_but({"name", "crossing", "direction", "when"});
  const std::optional<std::string> name = stop.text("name");
  if (!name) stop.fail_missing("name", "results name the condition that stopped a sample");
  if (const std::string objection = objection_to_stop(*name, names); !objection.empty())
    stop.fail("name", objection);
  names.push_back(*name);
  if (!stop.has("when")) {
    if (!stop.has("crossing")) stop.fail_missing("crossing", "give it, or give `when`");
    return {*name, stop.choice("direction", direction_names, Trigger::crossing),
            source_at(stop, "crossing", deck)};
  }
  if (stop.has("crossing")) stop.fail("when", "a stop has `crossing` or `when`, and this has both");
  if (stop.has("direction")) stop.fail("direction", "it has no effect on `when`; remove it");
  return {*name, Trigger::when, source_at(stop, "when", deck)};
}

void read_equations(const Section& root, const std::string& text, RunSpec& spec) {
  const Section model = root.section("model");
  if (model.has("name")) model.fail("name", "a model has a name or equations, and this has both");
  const auto shared_text = std::make_shared<const std::string>(text);
  Names names;
  std::vector<StopText> stops;
  for (const Section& stop : root.sections("stop")) stops.push_back(read_stop(stop, names, shared_text));
  use_equations(
      std::make_shared<const Equations>(source_at(model, "equations", shared_text), std::move(stops)), spec);
}

}  // namespace

void use_equations(std::shared_ptr<const Equations> equations, RunSpec& spec) {
  spec.model = "typed";
  spec.layout = equations->layout();
  spec.equations = std::move(equations);
}

void read_model(const Section& root, const std::string& text, RunSpec& spec) {
  const Section model = root.section("model");
  model.refuse_keys_but({"name", "equations"});
  if (model.has("equations")) return read_equations(root, text, spec);
  Names names;
  for (const BuiltinModel& builtin : builtin_models()) names.push_back(builtin.name);
  const std::optional<std::size_t> index = model.choice("name", names);
  if (!index) model.fail_missing("name", "name one of " + joined(names) + ", or give model.equations");
  if (root.has("stop"))
    root.fail("stop", "a built-in model takes no further stops; write it as model.equations");
  spec.model = names[*index];
  spec.layout = builtin_models()[*index].layout;
}

}  // namespace covey
