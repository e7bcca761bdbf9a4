#include "deck/deck.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cfloat>

#include "builtin_decks.hpp"
#include "cluster/job.hpp"
#include "covey/base/error.hpp"
#include "covey/base/limits.hpp"
#include "deck/samples.hpp"
#include "engine/study.hpp"

namespace covey::app {
namespace {

void read_model(const Section& model, Deck& deck) {
  model.refuse_keys_but({"name"});
  Names names;
  for (const BuiltinModel& builtin : builtin_models()) names.push_back(builtin.name);
  const std::optional<std::size_t> index = model.choice("name", names);
  if (!index) model.fail_missing("name", "name one of " + joined(names));
  deck.model = names[*index];
  deck.layout = builtin_models()[*index].layout;
}

void read_solver(const Section& solver, Deck& deck) {
  solver.refuse_keys_but({"method", "dt", "max_steps", "precision", "rtol", "atol", "max_dt"});
  solver.choice("method", {"rk4"});
  for (const char* key : {"rtol", "atol", "max_dt"}) {
    if (solver.has(key)) solver.fail(key, "it has no effect on rk4, whose step is fixed; remove it");
  }
  deck.precision = solver.choice("precision", precision_names, deck.precision);
  deck.method.max_steps = solver.integer("max_steps", 0, limits::steps).value_or(deck.method.max_steps);

  const std::optional<double> dt = solver.number("dt");
  if (!dt) solver.fail_missing("dt", "rk4 needs its step");
  if (!(*dt > 0)) solver.fail("dt", "it must be above 0; to run backward, give a t_end below t0");
  const bool single = deck.precision == Precision::float32;
  if (*dt < (single ? FLT_MIN : DBL_MIN) || *dt > (single ? FLT_MAX : DBL_MAX)) {
    solver.fail("dt", fmt::format("it is outside the range of {}", name_of(deck.precision)));
  }
  deck.method.dt = *dt;
}

/// Beyond the default cap, a count is more likely a slip in dt or t_end than a wish to wait for days.
void refuse_endless_samples(const Section& solver, const Deck& deck) {
  if (solver.has("max_steps")) return;
  const auto bounds = [&](const std::string& name) {
    return deck.is_in_file(name) ? deck.sample_file->bounds(name) : bounds_of(deck.values.at(name));
  };
  const Uniform end = bounds(deck.layout.has_t_end ? "t_end" : "steps");
  const Uniform start = deck.layout.has_t0 ? bounds("t0") : Uniform{0, 0};
  const double steps = deck.layout.has_t_end
                           ? std::max(end.high - start.low, start.high - end.low) / deck.method.dt
                           : end.high;
  if (steps > static_cast<double>(deck.method.max_steps)) {
    solver.fail_missing(
        "max_steps",
        fmt::format("{} asks for up to {:g} steps, beyond the default cap of {}; if that is meant, "
                    "give a cap, up to the limit of {}",
                    deck.layout.has_t_end ? "t_end with this dt" : "steps", steps, deck.method.max_steps,
                    limits::steps));
  }
}

void read_loop(const Section& loop, Deck& deck) {
  loop.refuse_keys_but({"variant", "policy", "steps_per_launch", "compact_every", "launches_per_graph",
                        "team_size", "batch_size"});
  LoopOptions& options = deck.loop;
  options.variant = loop.choice("variant", variant_names, options.variant);
  options.policy = loop.choice("policy", policy_names, options.policy);
  const auto read_count = [&](const char* key, int most, int& count) {
    count = static_cast<int>(loop.integer(key, 1, most).value_or(count));
  };
  if (loop.has("steps_per_launch") && loop.find("steps_per_launch")->is_string()) {
    if (loop.text("steps_per_launch") != "auto")
      loop.fail("steps_per_launch", "it must be a count or \"auto\"");
    options.steps_per_launch = LoopOptions::adaptive;
  } else {
    read_count("steps_per_launch", LoopOptions::most_steps_per_launch, options.steps_per_launch);
  }
  read_count("compact_every", LoopOptions::most_steps_per_launch, options.compact_every);
  read_count("launches_per_graph", LoopOptions::most_launches_per_graph, options.launches_per_graph);
  read_count("team_size", 256, options.team_size);
  deck.batch_size = loop.integer("batch_size", 1, limits::batch_size).value_or(deck.batch_size);
  deck.loop_keys_given = loop.keys();
}

void read_statistics(const Section& statistics, Deck& deck) {
  constexpr std::size_t most_quantiles = 1000;
  statistics.refuse_keys_but({"quantiles", "bins"});
  deck.bins = static_cast<int>(statistics.integer("bins", 1, 10'000).value_or(deck.bins));
  if (!statistics.has("quantiles")) return;
  const std::string rule = fmt::format("it must be a list of at most {} numbers from 0 to 1", most_quantiles);
  const toml::array* shares = statistics.find("quantiles")->as_array();
  if (shares == nullptr || shares->size() > most_quantiles) statistics.fail("quantiles", rule);
  deck.quantiles.clear();
  for (const toml::node& item : *shares) {
    const double share = as_number(item).value_or(-1);
    if (!(share >= 0 && share <= 1)) statistics.fail("quantiles", rule);
    deck.quantiles.push_back(share);
  }
}

void read_verification(const Section& verification, Deck& deck) {
  constexpr const char* key = "tolerance_factor";
  verification.refuse_keys_but({key});
  if (verification.has(key) && !find_model(deck.model).has_reference) {
    verification.fail(key, fmt::format("it has no effect: the {} model has no reference", deck.model));
  }
  deck.tolerance_factor = verification.number(key).value_or(deck.tolerance_factor);
  if (!(deck.tolerance_factor > 0 && deck.tolerance_factor <= 1000)) {
    verification.fail(key, "it must be above 0 and at most 1000");
  }
}

Deck parse_deck(const std::string& text, const std::string& name, const std::filesystem::path& folder,
                const std::vector<Override>& overrides) {
  toml::table table = parse_toml(text, name);
  for (const Override& setting : overrides) apply_override(table, setting);
  const Section root(table, name);
  root.refuse_keys_but({"model", "ensemble", "values", "solver", "loop", "statistics", "verification"},
                       "section");

  Deck deck;
  deck.name = name;
  read_model(root.section("model"), deck);
  read_solver(root.section("solver"), deck);
  read_loop(root.section("loop"), deck);
  read_statistics(root.section("statistics"), deck);
  read_verification(root.section("verification"), deck);
  read_samples(root.section("ensemble"), root.section("values"), folder, deck);
  refuse_endless_samples(root.section("solver"), deck);
  return deck;
}

}  // namespace

bool Deck::is_in_file(const std::string& value) const {
  return sample_file && std::holds_alternative<Column>(values.at(value));
}

Round Deck::round(std::int64_t from, std::int64_t end) const {
  return Round::next({from, end - from}, world().size(), batch_size);
}

Values Deck::values_for(const Round& round) const {
  Values filled = values;
  if (sample_file) sample_file->read(round, filled);
  return filled;
}

Deck read_deck(const std::filesystem::path& path, const std::vector<Override>& overrides) {
  std::string text;
  world().on_root([&] { text = read_deck_text(path); });
  return parse_deck(world().broadcast(text), printable(path.string()), path.parent_path(), overrides);
}

Deck read_builtin_deck(std::string_view name, const std::vector<Override>& overrides) {
  for (const auto& [builtin, text] : builtin_decks) {
    if (builtin == name)
      return parse_deck(std::string(text), fmt::format("built-in {}", name), {}, overrides);
  }
  throw InputError("there is no built-in deck " + in_quotes(name));
}

Names unused_loop_keys(const Deck& deck) {
  const Variant variant = deck.loop.variant;
  const bool compacts = variant == Variant::compacted || variant == Variant::reordered;
  Names unused;
  const auto check = [&](const char* key, bool used) {
    if (!used && contains(deck.loop_keys_given, key)) unused.emplace_back(key);
  };
  check("steps_per_launch", compacts || variant == Variant::fused);
  check("compact_every", compacts);
  check("launches_per_graph", variant == Variant::graph);
  check("team_size", deck.loop.policy == Policy::team);
  return unused;
}

}  // namespace covey::app
