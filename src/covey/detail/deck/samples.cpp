#include "covey/detail/deck/samples.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <unordered_set>

#include "covey/detail/base/error.hpp"
#include "covey/detail/base/limits.hpp"
#include "covey/detail/deck/distribution_forms.hpp"
#include "covey/detail/io/csv_header.hpp"

namespace covey {
namespace {

void open_file(const Section& ensemble, const DeckFolder& folder, const Names& known, RunSpec& spec) {
  spec.file = folder.file_of(ensemble);
  spec.sample_file = std::make_shared<SampleFile>(spec.ranks, spec.file, known);
  spec.input_files.push_back(spec.file);
  std::ranges::copy(spec.sample_file->linked_files(), std::back_inserter(spec.input_files));
  for (const std::string& name : spec.sample_file->values()) spec.values[name] = Column{};
  std::ranges::copy(spec.sample_file->doubts(), std::back_inserter(spec.warnings));
}

void settle_extent(const Section& ensemble, RunSpec& spec) {
  Batch& samples = spec.samples;
  if (ensemble.has("draws") && (spec.sample_file || ensemble.has("samples")))
    ensemble.fail("draws", "ensemble.samples or ensemble.file says how many samples there are; remove one");
  if (spec.sample_file) {
    const std::int64_t rows = spec.sample_file->rows();
    const std::string too_few = fmt::format("{} has only {} rows", printable(spec.file.string()), rows);
    if (samples.first > rows) ensemble.fail("first", too_few);
    if (!ensemble.has("samples")) samples.size = rows - samples.first;
    if (samples.end() > rows) ensemble.fail("samples", too_few);
    return;
  }
  if (ensemble.has("samples")) return;
  const auto counts = [](const auto& value) {
    return axis_length(value.second) > 0 || std::holds_alternative<BySubject>(value.second);
  };
  if (!ensemble.has("draws") && std::ranges::none_of(spec.values, counts))
    ensemble.fail_missing("samples", "give the number of samples, a grid, or a file of them");
  const std::int64_t points =
      grid_size(spec.values, spec.layout.value_names(),
                std::min(spec.draws, limits::samples / spec.sampling.order.subjects + 1) *
                    spec.sampling.order.subjects);
  if (points > limits::samples)
    ensemble.fail_missing("samples",
                          fmt::format("the grid has more points than the limit of {}", limits::samples));
  if (samples.first > points) ensemble.fail("first", fmt::format("the grid has only {} points", points));
  samples.size = points - samples.first;
}

/// A sample may run without an end if something else will end it.
std::string objection_to_value(const std::string& name, const Distribution& value, const RunSpec& spec) {
  const auto* constant = std::get_if<Constant>(&value);
  if (name != "t_end" || constant == nullptr || !std::isinf(constant->value))
    return objection_to(name, value);
  if (!spec.layout.stops.empty()) return "";
  if (spec.method.is_adaptive()) return objection_to(name, value) + ", and there is no stop to end a sample";
  if (spec.gives("solver.max_steps")) return "";
  return objection_to(name, value) + ", and there is no stop condition or max_steps to end a sample";
}

using Arrays = std::map<std::string, Names, std::less<>>;

/// It serves the elements that have no value of their own.
void read_array(const Section& values, const std::string& name, const Names& elements, RunSpec& spec) {
  if (values.find(name)->is_array()) {
    const std::vector<double> numbers =
        values.numbers(name, limits::parameters).value_or(std::vector<double>{});
    if (numbers.size() != elements.size()) {
      values.fail(name, fmt::format("it has {} numbers for {} elements, from {} to {}", numbers.size(),
                                    elements.size(), elements.front(), elements.back()));
    }
    for (std::size_t k = 0; k < numbers.size(); ++k) spec.values.try_emplace(elements[k], numbers[k]);
    return;
  }
  const Distribution distribution = read_distribution(values, name);
  if (const std::string objection = objection_to(name, distribution); !objection.empty())
    values.fail(name, objection);
  if (axis_length(distribution) > 0) {
    values.fail(name,
                fmt::format("a grid is for one value, such as \"{}\"; a list gives each element its number",
                            elements.front()));
  }
  for (const std::string& element : elements) spec.values.try_emplace(element, distribution);
}

void read_values(const Section& values, const Arrays& arrays, RunSpec& spec) {
  const Values columns = spec.values;
  for (const std::string& name : values.keys()) {
    if (const auto array = arrays.find(name); array != arrays.end()) {
      read_array(values, name, array->second, spec);
      continue;
    }
    const bool ends_a_sample = name == "steps" || name == "t_end";
    const std::string other_end = name == "steps" ? "t_end" : "steps";
    if (is_override(*values.find(name))) {
      if (ends_a_sample && columns.contains(other_end)) spec.values.erase(other_end);
    } else if (columns.contains(name)) {
      values.fail(name,
                  fmt::format("{} has this column too; remove one of them", printable(spec.file.string())));
    }
    const Distribution distribution = read_distribution(values, name);
    if (const std::string objection = objection_to_value(name, distribution, spec); !objection.empty())
      values.fail(name, objection);
    spec.values[name] = distribution;
  }
}

void take_callers_values(const CallerValues& given, const Names& known, RunSpec& spec) {
  const std::unordered_set<std::string_view> allowed(known.begin(), known.end());
  for (const auto& [name, value] : given.values) {
    if (!allowed.contains(name)) throw InputError(unknown_name("value", name, known));
    const std::string objection =
        std::holds_alternative<Column>(value) ? "" : objection_to_value(name, value, spec);
    if (!objection.empty()) throw InputError(fmt::format("{}: {}", name, objection));
    spec.values[name] = value;
  }
}

/// Any of them but the end that is given elsewhere too is a mistake.
void take_subjects_values(const Section& root, const CallerValues& given, RunSpec& spec) {
  for (const auto& [name, numbers] : spec.equations->subject_values()) {
    spec.sampling.order.subjects = std::ssize(numbers);
    const Section values = root.section("values");
    const bool is_given = values.has(name) || given.values.contains(name) || spec.values.contains(name);
    if (!is_given) spec.values[name] = BySubject{numbers};
    if (!is_given || name == "t_end") continue;
    const std::string cause =
        "the records give it too, in any letter case; remove the value, or rename the column";
    if (values.has(name)) values.fail(name, cause);
    throw InputError(spec.message(fmt::format("{}: {}", name, cause)));
  }
}

void read_correlations(const Section& root, RunSpec& spec) {
  std::vector<Correlation>& all = spec.sampling.correlations;
  CorrelationCheck check(spec.values);
  for (const Section& table : root.sections("correlation")) {
    table.refuse_keys_but({"between", "rho"});
    const std::optional<Names> pair = table.texts("between");
    if (!pair) table.fail_missing("between", R"(name two random values, as in ["a", "b"])");
    if (pair->size() != 2) table.fail("between", "it must be two names");
    const std::optional<double> rho = table.number("rho");
    if (!rho) table.fail_missing("rho", "give the correlation, from -1 to 1");
    const Correlation correlation{pair->front(), pair->back(), *rho};
    if (const std::string objection = check.objection_to(correlation); !objection.empty())
      table.fail(std::abs(*rho) <= 1 ? "between" : "rho", objection);
    all.push_back(correlation);
  }
  const std::string objection = score_weights(spec.layout.value_names(), all).objection;
  if (!objection.empty()) root.fail("correlation", objection);
}

void check_ends(const Section& ensemble, const Section& values, const RunSpec& spec) {
  if (spec.values.contains("steps") && spec.values.contains("t_end")) {
    const std::string cause =
        "a sample runs to its steps or to its t_end, and both are given; give one of them";
    for (const char* key : {"t_end", "steps"}) {
      if (values.has(key)) values.fail(key, cause);
    }
    if (spec.sample_file) ensemble.fail("file", cause);
    throw InputError(cause);
  }
  if (spec.method.is_adaptive() && !spec.layout.has_t_end) {
    const std::string cause =
        fmt::format("{} picks its own steps, so each sample needs a t_end", name_of(spec.method.scheme));
    if (values.has("steps")) values.fail("steps", cause + " instead");
    if (spec.values.contains("steps") && !spec.sample_file) validate(spec.layout);
    values.fail_missing("t_end", cause);
  }
}

/// A title such as `x (mg)` is a likelier cause of a missing value than a slip in the equations.
void refuse_titles_with_units(const Section& values, const Names& present, const RunSpec& spec) {
  Names titles = spec.unused_titles;
  if (spec.sample_file) std::ranges::copy(spec.sample_file->ignored(), std::back_inserter(titles));
  if (titles.empty()) return;
  const Names needed = spec.layout.value_names();
  for (const std::string& title : titles) {
    const std::string name = csv::value_named_by(title.substr(0, title.find_first_of("([/")), needed);
    if (name.empty() || contains(present, name)) continue;
    values.fail_missing(
        name, fmt::format("the column {} does not give it: a title is the name alone, without a unit",
                          in_quotes(title)));
  }
}

void check_complete(const Section& values, const RunSpec& spec) {
  for (const std::string& name : spec.layout.value_names()) {
    if (spec.values.contains(name)) continue;
    std::string advice = name == "steps" ? "give each sample's steps or t_end"
                                         : fmt::format("the {} model has no default for it", spec.model);
    if (!spec.file.empty()) {
      advice += fmt::format(", and {} has no column '{}'", printable(spec.file.string()), name);
    }
    if (spec.sample_file && !spec.sample_file->ignored().empty()) {
      advice += fmt::format(" (the nearest unused one is {})",
                            in_quotes(nearest_name(name, spec.sample_file->ignored())));
    }
    values.fail_missing(name, advice);
  }
}

}  // namespace

void read_samples(const Section& root, const DeckFolder& folder, const CallerValues& given, RunSpec& spec) {
  const Section ensemble = root.section("ensemble");
  const Section values = root.section("values");
  Names known = spec.layout.value_names();
  known.insert(known.end(), {"t0", "t_end"});
  if (ensemble.has("file")) open_file(ensemble, folder, known, spec);
  if (spec.equations) {
    take_subjects_values(root, given, spec);
    Names present = values.keys();
    for (const Values* some : {static_cast<const Values*>(&spec.values), &given.values}) {
      for (const auto& value : *some) present.push_back(value.first);
    }
    try {
      spec.equations->require_values(present);
    } catch (const InputError&) {
      refuse_titles_with_units(values, present, spec);
      throw;
    }
  }
  const Arrays arrays = arrays_among(known);
  Names keys = known;
  for (const auto& array : arrays) keys.push_back(array.first);
  values.refuse_keys_but(keys, "value");
  read_values(values, arrays, spec);
  take_callers_values(given, known, spec);
  for (std::size_t k = 0; k < spec.layout.states.size(); ++k) {
    if (spec.layout.is_algebraic(k) && !spec.layout.is_derived(k))
      spec.values.try_emplace(spec.layout.states[k], 0.0);
  }
  spec.layout = with_times(spec.layout, spec.values);
  if (given.samples) {
    spec.samples.size = *given.samples;
  } else {
    settle_extent(ensemble, spec);
  }
  if (spec.has_common_draws)
    spec.sampling.order.sharing_points = grid_size(spec.values, spec.layout.value_names());
  spec.method.draw_order = spec.sampling.order;
  check_ends(ensemble, values, spec);
  check_complete(values, spec);
  read_correlations(root, spec);
  if (!spec.sample_file) return;
  Names used = spec.layout.value_names();
  std::erase_if(used, [&](const std::string& name) { return !spec.is_in_file(name); });
  spec.sample_file->survey(spec.samples, used);
}

}  // namespace covey
