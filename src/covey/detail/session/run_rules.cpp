#include "covey/detail/session/run_rules.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "covey/detail/session/report.hpp"

namespace covey {
namespace {

/// The rules fix this problem, so it stands here and not in a file that a user could edit.
constexpr const char* benchmark_deck = R"(
model.name = "oscillator"
ensemble = { samples = 1_000_000, seed = 1 }
solver = { method = "rk4", dt = 0.01, max_steps = 1000 }
[values]
x = { uniform = [-1, 1] }
v = { uniform = [-1, 1] }
omega = { uniform = [1, 10] }
zeta = { uniform = [0.01, 0.2] }
steps = { loguniform = [10, 1000] }
)";

/// The resolved deck without the keys that are free.
Json fixed_part(const RunSpec& spec) {
  Json deck = deck_json(spec);
  deck.erase("loop");
  deck["ensemble"].erase("samples");
  return deck;
}

std::string change_text(const std::string& key, const Json& given, const Json& fixed) {
  const auto text = [](const Json& value) {
    return value.is_string() ? value.get<std::string>() : value.dump();
  };
  if (given.is_null() || fixed.is_null() || given.is_structured() || fixed.is_structured())
    return printable(key) + " is changed";
  return printable(fmt::format("{} is {}, not {}", key, text(given), text(fixed)));
}

Names changed_keys(const Json& given, const Json& fixed) {
  Json either = fixed;
  either.update(given, /*merge_objects=*/true);
  Names changes;
  for (const auto& [name, section] : either.items()) {
    if (!section.is_object() || !fixed.contains(name)) {
      changes.push_back(name + " is added");
      continue;
    }
    for (const auto& entry : section.items()) {
      const Json value = given.value(name, Json::object()).value(entry.key(), Json());
      const Json rule = fixed[name].value(entry.key(), Json());
      if (value != rule) changes.push_back(change_text(name + '.' + entry.key(), value, rule));
    }
  }
  return changes;
}

}  // namespace

Names broken_run_rules(const RunSpec& spec, const Outcome& outcome) {
  static const Json fixed = fixed_part(Deck::from_text(benchmark_deck, "the benchmark").resolve());
  Names broken = spec.model == "oscillator" ? changed_keys(fixed_part(spec), fixed)
                                            : Names{"the model is not the built-in oscillator"};
  if (spec.samples.size < least_oscillators)
    broken.push_back(fmt::format("there are fewer than {} samples", count_text(least_oscillators)));
  if (outcome.has_checkpoint) broken.emplace_back("it has a checkpoint");
  std::ranges::copy(broken_common_rules(outcome.repeat_seconds.size(), least_oscillator_repeats),
                    std::back_inserter(broken));
  return broken;
}

Names broken_common_rules(std::size_t repeats, std::size_t least_repeats) {
  Names broken;
#if defined(__FAST_MATH__) || defined(__ASSOCIATIVE_MATH__) || __FINITE_MATH_ONLY__
  broken.emplace_back("the compiler's flags give up IEEE arithmetic");
#endif
  if (repeats < least_repeats) broken.push_back(fmt::format("--repeat is below {}", least_repeats));
  return broken;
}

std::string run_rules_text(const Names& broken) {
  return broken.empty() ? "conforms to the run rules"
                        : fmt::format("outside the run rules: {}", fmt::join(broken, "; "));
}

Json run_rules_json(const Names& broken) { return {{"conforms", broken.empty()}, {"broken", broken}}; }

}  // namespace covey
