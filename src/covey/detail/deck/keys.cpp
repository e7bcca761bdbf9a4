// The table of keys, which decks, --set, C and Python share. docs/reference/deck.md describes each.

#include "covey/detail/deck/keys.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "covey/detail/base/limits.hpp"
#include "covey/detail/base/text.hpp"
#include "covey/detail/deck/distribution_forms.hpp"
#include "covey/detail/deck/objective_keys.hpp"

namespace covey {
namespace {

Json only_if(bool is_shown, Json value) { return is_shown ? std::move(value) : Json(); }

/// SciPy's names get their own answer, since the nearest spelling of RK45 is a method of another kind.
void read_method(const Entry& entry, RunSpec& spec) {
  constexpr std::array<std::pair<std::string_view, std::string_view>, 5> nearest_to_scipy{
      {{"rk23", "tsit5"}, {"rk45", "dopri5"}, {"radau", "rodas5p"}, {"bdf", "rodas5p"}, {"lsoda", "auto"}}};
  const std::string name = lower_case(entry.section.find(entry.key)->value_or(std::string_view()));
  for (const auto& [scipy, nearest] : nearest_to_scipy) {
    if (name == scipy) entry.object(fmt::format("that name is SciPy's; the nearest method is '{}'", nearest));
  }
  entry.choose(spec.method.scheme, scheme_names);
}

void read_steps_per_launch(const Entry& entry, RunSpec& spec) {
  const bool is_text = entry.section.find(entry.key)->is_string();
  if (is_text && entry.section.text(entry.key) != "auto") entry.object("it must be a count or \"auto\"");
  spec.loop.steps_per_launch =
      is_text ? LoopOptions::adaptive : entry.count(LoopOptions::most_steps_per_launch);
}

void read_times(const Entry& entry, RunSpec& spec) {
  std::vector<double> times = read_points(entry.section, entry.key, limits::saved_times);
  if (spec.layout.own_times)
    return entry.object(
        times.empty() ? "" : "each sample is saved at its own rows; add a row for each further time");
  if (!std::ranges::all_of(times, [](double time) { return std::isfinite(time); }))
    entry.object("they must be finite");
  std::ranges::sort(times);
  if (const auto twice = std::ranges::adjacent_find(times); twice != times.end())
    entry.object(fmt::format("{} stands twice", *twice));
  spec.layout.times = std::move(times);
}

/// One number, or a table of them by state, in which an array stands for its elements.
void read_atol(const Entry& entry, RunSpec& spec) {
  Solver& method = spec.method;
  if (!entry.section.find(entry.key)->is_table()) {
    method.atol = entry.number();
    return;
  }
  const Section table = entry.section.section(entry.key);
  Names known = spec.layout.states;
  for (const auto& array : arrays_among(spec.layout.states)) known.push_back(array.first);
  known.emplace_back("default");
  table.refuse_keys_but(known, "state");
  method.atol = table.number("default").value_or(method.atol);
  for (const std::string& state : spec.layout.states)
    method.atol_by_state.push_back(
        table.number(state).value_or(table.number(array_of(state)).value_or(method.atol)));
}

Json atol_json(const RunSpec& spec) {
  const Solver& method = spec.method;
  if (method.atol_by_state.empty()) return only_if(method.is_adaptive() && !method.scales_atol, method.atol);
  Json table{{"default", method.atol}};
  for (std::size_t k = 0; k < spec.layout.states.size(); ++k) {
    if (method.atol_of(k) != method.atol) table[spec.layout.states[k]] = method.atol_of(k);
  }
  return table;
}

void read_quantiles(const Entry& entry, RunSpec& spec) {
  constexpr std::size_t most_quantiles = 1000;
  spec.quantiles = entry.section.numbers(entry.key, most_quantiles).value_or(spec.quantiles);
  if (!std::ranges::all_of(spec.quantiles, [](double share) { return share >= 0 && share <= 1; }))
    entry.object("each must be a share from 0 to 1");
}

Json outputs_json(const RunSpec& spec) {
  Json texts;
  if (!spec.equations) return texts;
  for (const SourceText& output : spec.equations->extras().outputs) texts.push_back(output.text);
  return texts;
}

// In each row, `e` is the entry and `s` the specification.
using In = const Entry&;
using To = RunSpec&;
using Of = const RunSpec&;

constexpr Key key_table[]{
    {"ensemble", "samples", [](In e, To s) { s.samples.size = e.integer(0, limits::samples); },
     [](Of s) { return Json(s.samples.size); }},
    {"ensemble", "seed", [](In e, To s) { s.sampling.seed = e.integer(0, INT64_MAX); },
     [](Of s) { return Json(s.sampling.seed); }},
    {"ensemble", "first", [](In e, To s) { s.samples.first = e.integer(0, limits::sample_index); },
     [](Of s) { return Json(s.samples.first); }},
    {"ensemble", "file", [](In e, To s) { s.file = e.section.text(e.key).value_or(""); },
     [](Of s) { return s.file.empty() ? Json() : Json(std::filesystem::absolute(s.file).string()); }},
    {"ensemble", "draws", [](In e, To s) { s.draws = e.integer(1, limits::samples); },
     [](Of) { return Json(); }},
    {"ensemble", "common_draws",
     [](In e, To s) { s.has_common_draws = e.section.boolean(e.key).value_or(false); },
     [](Of s) { return only_if(s.has_common_draws, true); }},
    {"ensemble", "design", [](In e, To s) { e.choose(s.sampling.design, design_names); },
     [](Of s) { return only_if(s.sampling.design != Design::random, name_of(s.sampling.design)); }},
    {"ensemble", "strata", [](In e, To s) { s.sampling.strata = e.integer(1, limits::samples); },
     [](Of s) { return only_if(s.sampling.design == Design::lhs, s.sampling.strata); }},

    {"solver", "method", read_method, [](Of s) { return Json(name_of(s.method.scheme)); }},
    {"solver", "dt", [](In e, To s) { s.method.dt = e.number(); },
     [](Of s) { return only_if(s.method.dt > 0, s.method.dt); }},
    {"solver", "rtol", [](In e, To s) { s.method.rtol = e.number(); },
     [](Of s) { return only_if(s.method.is_adaptive() && s.method.allowed_error == 0, s.method.rtol); }},
    {"solver", "atol", read_atol, atol_json},
    {"solver", "max_dt", [](In e, To s) { s.method.max_dt = e.number(); },
     [](Of s) { return only_if(std::isfinite(s.method.max_dt), s.method.max_dt); }},
    {"solver", "linear", [](In e, To s) { s.method.linear = e.section.boolean(e.key).value_or(false); },
     [](Of s) { return only_if(s.method.linear, true); }},
    {"solver", "max_steps", [](In e, To s) { s.method.max_steps = e.integer(0, limits::steps); },
     [](Of s) { return Json(s.method.max_steps); }},
    {"solver", "precision", [](In e, To s) { e.choose(s.precision, precision_names); },
     [](Of s) { return Json(name_of(s.precision)); }},
    {"solver", "gradient_mode", [](In e, To s) { e.choose(s.gradient_mode, gradient_mode_names); },
     [](Of s) {
       return only_if(s.layout.has_loss, gradient_mode_names.at(static_cast<int>(s.gradient_mode)));
     }},

    {"loop", "variant",
     [](In e, To s) {
       e.choose(s.loop.variant, all_variant_names);
       e.object(objection_to(s.loop.variant));
     },
     [](Of s) { return Json(name_of(s.loop.variant)); }},
    {"loop", "policy", [](In e, To s) { e.choose(s.loop.policy, policy_names); },
     [](Of s) { return Json(name_of(s.loop.policy)); }},
    {"loop", "steps_per_launch", read_steps_per_launch,
     [](Of s) {
       return s.loop.steps_per_launch == LoopOptions::adaptive ? Json("auto") : Json(s.loop.steps_per_launch);
     }},
    {"loop", "launches_per_graph",
     [](In e, To s) { s.loop.launches_per_graph = e.count(LoopOptions::most_launches_per_graph); },
     [](Of s) { return Json(s.loop.launches_per_graph); }},
    {"loop", "batch_size", [](In e, To s) { s.batch_size = e.integer(1, limits::batch_size); },
     [](Of s) { return Json(s.batch_size); }},
    {"loop", "balance", [](In e, To s) { s.balances_ranks = e.section.boolean(e.key).value_or(true); },
     [](Of s) { return only_if(!s.balances_ranks, false); }},
    {"loop", "compact_every",
     [](In e, To s) { s.loop.compact_every = e.count(LoopOptions::most_steps_per_launch); },
     [](Of s) { return only_if(s.loop.compact_every > 0, s.loop.compact_every); }},
    {"loop", "team_size", [](In e, To s) { s.loop.team_size = e.count(LoopOptions::largest_team); },
     [](Of s) { return only_if(s.loop.team_size > 0, s.loop.team_size); }},
    {"loop", "vector_length",
     [](In e, To s) {
       s.loop.vector_length = e.count(LoopOptions::longest_vector);
       if (!is_vector_length(s.loop.vector_length)) e.object(vector_length_rule);
     },
     [](Of s) { return only_if(s.loop.vector_length > 0, s.loop.vector_length); }},
    {"loop", "chunk_size", [](In e, To s) { s.loop.chunk_size = e.count(LoopOptions::largest_chunk); },
     [](Of s) { return only_if(s.loop.chunk_size > 0, s.loop.chunk_size); }},
    {"loop", "schedule", [](In e, To s) { e.choose(s.loop.schedule, schedule_names); },
     [](Of s) { return only_if(s.loop.schedule != LoopSchedule::automatic, name_of(s.loop.schedule)); }},

    {"statistics", "quantiles", read_quantiles, [](Of s) { return Json(s.quantiles); }},
    {"statistics", "bins", [](In e, To s) { s.bins = e.count(10'000); }, [](Of s) { return Json(s.bins); }},
    {"statistics", "subsample",
     [](In e, To s) { s.subsample = e.integer(limits::smallest_subsample, limits::largest_subsample); },
     [](Of s) { return only_if(s.subsample > 0, s.subsample); }},

    {"output", "times", read_times,
     [](Of s) { return only_if(!s.layout.times.empty() && !s.layout.own_times, s.layout.times); }},
    // These three are read with the model.
    {"output", "own_times", [](In, To) {}, [](Of) { return Json(); }},
    {"output", "values", [](In, To) {}, outputs_json},
    {"output", "from", [](In, To) {},
     [](Of s) {
       const auto from = s.equations ? s.equations->extras().reductions_from : std::nullopt;
       return from ? amount_json(*from) : Json();
     }},
    {"output", "sensitivities",
     [](In e, To s) {
       s.layout.sensitivities = with_elements(e.section.texts(e.key).value_or(Names{}), s.layout);
       e.object(objection_to_sensitivities(s.layout));
     },
     [](Of s) { return only_if(!s.layout.sensitivities.empty(), s.layout.sensitivities); }},
    {"output", "saved_sensitivities",
     [](In e, To s) { s.layout.saves_sensitivities = e.section.boolean(e.key).value_or(true); },
     [](Of s) { return only_if(!s.layout.saves_sensitivities, false); }},

    {"objective", "weights", read_weights, weights_json},
    {"objective", "data", read_data, [](Of s) { return data_json(s, &ObjectiveTerm::datum); }},
    {"objective", "sigma", read_sigma, [](Of s) { return data_json(s, &ObjectiveTerm::sigma); }},
    {"objective", "by", read_gradient_inputs,
     [](Of s) { return only_if(s.layout.has_loss, s.layout.gradient_inputs); }},

    {"accuracy", "check", [](In e, To s) { s.accuracy.check = e.section.boolean(e.key).value_or(true); },
     [](Of s) { return only_if(!s.accuracy.check, false); }},
    {"accuracy", "tolerance",
     [](In e, To s) {
       s.accuracy.tolerance = e.number();
       if (!(s.accuracy.tolerance > 0 && s.accuracy.tolerance < 1))
         e.object("it must be above 0 and below 1");
     },
     [](Of s) { return only_if(s.accuracy.tolerance > 0, s.accuracy.tolerance); }},
    {"accuracy", "chaotic", [](In e, To s) { s.accuracy.chaotic = e.section.boolean(e.key).value_or(false); },
     [](Of s) { return only_if(s.accuracy.chaotic, true); }},

    {"verification", "tolerance_factor",
     [](In e, To s) {
       if (!s.can_verify()) e.object(fmt::format("it has no effect: the {} model has no reference", s.model));
       s.tolerance_factor = e.number();
       if (!(s.tolerance_factor > 0 && s.tolerance_factor <= 1000))
         e.object("it must be above 0 and at most 1000");
     },
     [](Of s) { return only_if(s.can_verify(), s.tolerance_factor); }}};

std::string path_of(const Key& key) { return std::string(key.section).append(".").append(key.name); }

}  // namespace

Json amount_json(const Amount& amount) {
  const auto* source = std::get_if<SourceText>(&amount);
  return source != nullptr ? Json(source->text) : Json(std::get<double>(amount));
}

const Key* find_key(std::string_view path) {
  const auto* found = std::ranges::find_if(
      key_table, [&](const Key& key) { return path.ends_with(key.name) && path == path_of(key); });
  return found != std::end(key_table) ? found : nullptr;
}

Names key_paths() {
  Names paths;
  std::ranges::transform(key_table, std::back_inserter(paths), path_of);
  return paths;
}

void read_keys(const Section& root, RunSpec& spec) {
  for (const auto* first = std::begin(key_table); first != std::end(key_table);) {
    const auto* end = std::find_if(first, std::end(key_table),
                                   [&](const Key& key) { return key.section != first->section; });
    const std::span<const Key> keys(std::exchange(first, end), end);
    if (!root.has(keys[0].section)) continue;
    const Section section = root.section(keys[0].section);
    Names names;
    for (const Key& key : keys) names.emplace_back(key.name);
    section.refuse_keys_but(names);
    for (const Key& key : keys) {
      if (!section.has(key.name)) continue;
      key.read({section, key.name}, spec);
      spec.given_keys.insert(path_of(key));
    }
  }
}

void write_keys(const RunSpec& spec, Json& deck) {
  for (const Key& key : key_table) {
    if (Json value = key.write(spec); !value.is_null())
      deck[std::string(key.section)][std::string(key.name)] = std::move(value);
  }
}

}  // namespace covey
