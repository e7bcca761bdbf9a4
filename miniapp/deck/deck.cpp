#include "deck/deck.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "builtin_decks.hpp"
#include "cluster/agreement.hpp"
#include "cluster/job.hpp"
#include "covey/base/error.hpp"
#include "covey/base/limits.hpp"
#include "covey/equations/linearity.hpp"
#include "deck/model.hpp"
#include "deck/samples.hpp"
#include "engine/study.hpp"

namespace covey::app {
namespace {

void read_solver(const Section& solver, Deck& deck) {
  solver.refuse_keys_but({"method", "dt", "max_steps", "precision", "rtol", "atol", "max_dt", "linear"});
  Solver& method = deck.method;
  method.scheme = solver.choice("method", scheme_names, method.scheme);
  deck.layout.adaptive = method.is_adaptive();
  deck.precision = solver.choice("precision", precision_names, deck.precision);
  method.max_steps = solver.integer("max_steps", 0, limits::steps)
                         .value_or(method.is_adaptive() ? default_adaptive_steps : method.max_steps);
  for (const auto& [key, setting] :
       {std::pair{"rtol", &method.rtol}, {"atol", &method.atol}, {"max_dt", &method.max_dt}}) {
    if (solver.has(key) && !method.is_adaptive())
      solver.fail(key, "it has no effect on rk4, whose step is fixed; remove it");
    *setting = solver.number(key).value_or(*setting);
  }

  const std::optional<double> dt = solver.number("dt");
  if (!dt && !method.is_adaptive()) solver.fail_missing("dt", "rk4 needs its step");
  if (dt && !(*dt > 0)) solver.fail("dt", "it must be above 0; to run backward, give a t_end below t0");
  method.dt = dt.value_or(0);
  const SolverFault fault = fault_in(method, deck.precision == Precision::float32);
  if (!fault.key.empty()) solver.fail(fault.key, fault.cause);
}

void read_output(const Section& output, Deck& deck) {
  output.refuse_keys_but({"times", "sensitivities"});
  deck.layout.sensitivities = output.texts("sensitivities").value_or(Names{});
  if (const std::string objection = objection_to_sensitivities(deck.layout); !objection.empty())
    output.fail("sensitivities", objection);
  std::vector<double>& times = deck.layout.times;
  times = output.numbers("times", limits::saved_times).value_or(times);
  if (!std::ranges::all_of(times, [](double time) { return std::isfinite(time); })) {
    output.fail("times", "they must be finite");
  }
  std::ranges::sort(times);
  if (const auto twice = std::ranges::adjacent_find(times); twice != times.end()) {
    output.fail("times", fmt::format("{} stands twice", *twice));
  }
}

void read_linear(const Section& solver, Deck& deck) {
  deck.method.linear = solver.truth("linear").value_or(false);
  if (!deck.method.linear) return;
  std::string objection = objection_to_linear(deck.method, deck.layout);
  if (objection.empty() && deck.equations) objection = equations::objection_to_linear(*deck.equations);
  if (!deck.equations && deck.model != "oscillator") objection = "the " + deck.model + " model is not linear";
  if (!objection.empty()) solver.fail("linear", objection);
}

/// Beyond the default cap, a count is more likely a slip in dt or t_end than a wish to wait for days.
void refuse_endless_samples(const Section& solver, const Deck& deck) {
  if (solver.has("max_steps") || deck.method.is_adaptive()) return;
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
                        "team_size", "vector_length", "chunk_size", "schedule", "batch_size"});
  LoopOptions& options = deck.loop;
  options.variant = loop.choice("variant", all_variant_names, options.variant);
  if (const std::string objection = objection_to(options.variant); !objection.empty())
    loop.fail("variant", objection);
  if (options.variant == Variant::binned && deck.method.is_adaptive())
    loop.fail("variant", binned_needs_counts);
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
  read_count("team_size", LoopOptions::largest_team, options.team_size);
  read_count("vector_length", LoopOptions::longest_vector, options.vector_length);
  if (loop.has("vector_length") && !is_vector_length(options.vector_length))
    loop.fail("vector_length", vector_length_rule);
  read_count("chunk_size", LoopOptions::largest_chunk, options.chunk_size);
  options.schedule = loop.choice("schedule", schedule_names, options.schedule);
  deck.batch_size = loop.integer("batch_size", 1, limits::batch_size).value_or(deck.batch_size);
  deck.loop_keys_given = loop.keys();
}

void read_statistics(const Section& statistics, Deck& deck) {
  constexpr std::size_t most_quantiles = 1000;
  statistics.refuse_keys_but({"quantiles", "bins"});
  deck.bins = static_cast<int>(statistics.integer("bins", 1, 10'000).value_or(deck.bins));
  deck.quantiles = statistics.numbers("quantiles", most_quantiles).value_or(deck.quantiles);
  if (!std::ranges::all_of(deck.quantiles, [](double share) { return share >= 0 && share <= 1; })) {
    statistics.fail("quantiles", "each must be a share from 0 to 1");
  }
}

void read_verification(const Section& verification, Deck& deck) {
  constexpr const char* key = "tolerance_factor";
  verification.refuse_keys_but({key});
  if (verification.has(key) && !can_verify(deck)) {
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
  root.refuse_keys_but(
      {"model", "stop", "ensemble", "values", "solver", "loop", "output", "statistics", "verification"},
      "section");

  Deck deck;
  deck.name = name;
  read_model(root, text, deck);
  read_solver(root.section("solver"), deck);
  read_loop(root.section("loop"), deck);
  read_output(root.section("output"), deck);
  read_linear(root.section("solver"), deck);
  read_statistics(root.section("statistics"), deck);
  read_verification(root.section("verification"), deck);
  read_samples(root.section("ensemble"), root.section("values"), folder, deck);
  refuse_endless_samples(root.section("solver"), deck);
  // Many saved times make a sample large, and the default batch is then smaller.
  constexpr std::int64_t most_default_bytes = 600 << 20;
  while (!deck.gives_batch_size() && deck.batch_size * deck.sample_bytes() > most_default_bytes)
    deck.batch_size /= 2;
  return deck;
}

}  // namespace

std::int64_t Deck::sample_bytes() const {
  const std::vector<std::int64_t> results = layout.snapshot_widths(bytes_of(precision));
  const int times_and_request = (layout.has_t0 ? 8 : 0) + (layout.has_t_end ? 8 : 0) + 4;
  return std::accumulate(results.begin(), results.end(),
                         std::ssize(layout.parameters) * bytes_of(precision) + times_and_request);
}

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
  require_same_file(path);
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
  check("launches_per_graph", variant == Variant::graph || variant == Variant::graph_while);
  return unused;
}

Names unused_shape_keys(const Deck& deck, const LaunchShape& used) {
  const LoopOptions& wish = deck.loop;
  Names unused;
  if (wish.team_size > 0 && used.team_size == 0) unused.emplace_back("team_size");
  if (wish.vector_length > 0 && used.vector_length == 0) unused.emplace_back("vector_length");
  if (wish.chunk_size > 0 && used.chunk_size == 0) unused.emplace_back("chunk_size");
  if (wish.schedule != LoopSchedule::automatic && used.schedule != wish.schedule)
    unused.emplace_back("schedule");
  return unused;
}

}  // namespace covey::app
