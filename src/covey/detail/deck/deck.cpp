#include "covey/detail/deck/deck.hpp"

#include <fmt/format.h>

#include <charconv>
#include <mutex>

#include "covey/detail/base/error.hpp"
#include "covey/detail/cluster/agreement.hpp"
#include "covey/detail/deck/distribution_forms.hpp"
#include "covey/detail/deck/keys.hpp"
#include "covey/detail/deck/model.hpp"
#include "covey/detail/deck/objective_keys.hpp"
#include "covey/detail/deck/rules.hpp"
#include "covey/detail/deck/samples.hpp"

namespace covey {
namespace {

/// Numbers such as .5 and 007 are no TOML, and C has always taken them.
std::string with_toml_number(const std::string& text) {
  const char* end = text.data() + text.size();
  if (std::int64_t whole = 0; std::from_chars(text.data(), end, whole) == std::from_chars_result{end, {}})
    return std::to_string(whole);
  double number = 0;
  return std::from_chars(text.data(), end, number) == std::from_chars_result{end, {}} ? number_text(number)
                                                                                      : text;
}

}  // namespace

struct Deck::Source {
  std::string text;
  std::string name;
  std::filesystem::path folder;
  Ranks ranks;
  toml::table table;
  std::optional<GivenModel> given = std::nullopt;  ///< if it is not in the table
  std::filesystem::path path = {};
  std::int64_t written_samples = 0;  ///< by the text itself, before any key was set
  std::shared_ptr<const Records> records = nullptr;
  // The model is kept, since it may have read files.
  std::optional<RunSpec> model = std::nullopt;
  std::unique_ptr<std::mutex> model_mutex = std::make_unique<std::mutex>();

  Section root() const { return {table, name}; }

  RunSpec model_in(const toml::table& deck, const std::shared_ptr<const Records>& own_records) const {
    RunSpec spec;
    spec.name = name;
    spec.ranks = ranks;
    spec.input_files = {path};
    read_model({deck, name}, text, {folder, ranks}, given, own_records, spec);
    return spec;
  }

  RunSpec with_model() {
    const std::scoped_lock lock(*model_mutex);
    if (!model) model = model_in(table, records);
    return *model;
  }
};

Deck::Deck(Source source) : source_(new Source(std::move(source)), [](Source* owned) { delete owned; }) {}

Deck Deck::from_file(const std::filesystem::path& path, const Ranks& ranks) {
  require_same_file(ranks, path);
  std::string text;
  ranks.on_root([&] { text = read_deck_text(path); });
  Deck deck = from_text(ranks.broadcast(text), printable(path.string()), path.parent_path(), ranks);
  deck.source_->path = path;
  return deck;
}

Deck Deck::from_text(std::string text, std::string name, std::filesystem::path folder, const Ranks& ranks) {
  toml::table table = parse_toml(text, name);
  Source source{std::move(text), std::move(name), std::move(folder), ranks, std::move(table)};
  if (const auto ensemble = source.table["ensemble"]; ensemble["samples"] && !ensemble["first"])
    source.written_samples = as_integer(*ensemble["samples"].node()).value_or(0);
  return Deck(std::move(source));
}

Deck Deck::of(std::string equations, std::vector<StopText> stops, std::string more) {
  Deck deck = from_text(std::move(more), "");
  const Section root = deck.source_->root();
  const Names of_model = root.section("model").keys();
  if (const bool has_model = !of_model.empty() && of_model != Names{"parameters"};
      has_model || root.has("stop"))
    root.fail(has_model ? "model" : "stop", "the equations and the stops are given beside this text");
  deck.source_->given = {std::move(equations), std::move(stops)};
  deck.outline();
  return deck;
}

Deck& Deck::use_cpp_model(std::shared_ptr<const CppModel> model) {
  source_->given = {"", {}, std::move(model)};
  source_->model.reset();
  return *this;
}

void Deck::use_records(std::shared_ptr<const Records> records, const std::string& keys) {
  const Override setting{"records", keys, ""};
  toml::table trial = source_->table;
  apply_override(trial, setting);
  RunSpec model = source_->model_in(trial, records);
  set(setting);
  source_->records = std::move(records);
  source_->model = std::move(model);
}

Deck& Deck::set(const Override& setting) {
  if (is_key_of_model(apply_override(source_->table, setting))) source_->model.reset();
  return *this;
}

void Deck::set_checked(const std::string& key, const std::string& value) {
  const Key* known = find_key(key);
  const bool is_value = key.starts_with("values.");
  const bool is_of_equations = key.starts_with("model") || key.starts_with("stop");
  const bool is_of_model = is_key_of_model(key) && !(is_of_equations && source_->given);
  if (known == nullptr && !is_value && !is_of_model && key != "correlation")
    throw InputError(unknown_name("setting", key, key_paths()));
  const Override setting{key, with_toml_number(value), ""};
  toml::table alone;
  apply_override(alone, setting);
  const Section root(alone, "");
  if (is_of_model && !is_of_equations) {
    toml::table trial = source_->table;
    apply_override(trial, setting);
    source_->model_in(trial, source_->records);
  } else if (known != nullptr && known->section != "objective") {
    // The objective's keys depend on others, and are checked with them.
    RunSpec trial = source_->with_model();
    known->read({root.section(known->section), known->name}, trial);
  } else if (is_value) {
    // A list is checked against its array later.
    const Section values = root.section("values");
    const std::string name = values.keys().at(0);
    if (!values.find(name)->is_array() || with_elements({name}, source_->with_model().layout) == Names{name})
      read_distribution(values, name);
  }
  set(setting);
}

RunSpec Deck::outline() const {
  const Section root = source_->root();
  root.refuse_keys_but(
      {"model", "stop", "event", "tables", "records", "steady_start", "ensemble", "values", "correlation",
       "solver", "loop", "output", "objective", "statistics", "accuracy", "verification"},
      "section");
  RunSpec spec = source_->with_model();
  read_keys(root, spec);
  if (!spec.gives("solver.method")) spec.method.scheme = default_method(root, spec);
  choose_tolerances(spec);
  if (root.has("objective")) settle_objective(root, spec);
  return spec;
}

RunSpec Deck::settings() const {
  RunSpec spec = outline();
  apply_rules_of_settings(source_->root(), spec);
  return spec;
}

RunSpec Deck::resolve(const CallerValues& given) const {
  RunSpec spec = settings();
  read_samples(source_->root(), {source_->folder, source_->ranks}, given, spec);
  apply_rules_of_samples(source_->root(), given, source_->written_samples, spec);
  return spec;
}

}  // namespace covey
