#include "covey/detail/deck/extras.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "covey/detail/base/limits.hpp"
#include "covey/detail/equations/parts.hpp"
#include "covey/detail/equations/tables.hpp"
#include "covey/detail/equations/tokens.hpp"

namespace covey {
namespace {

class ExtrasReader {
 public:
  ExtrasReader(const DeckText& deck, const DeckFolder& folder, RunSpec& spec)
      : deck_(deck), folder_(folder), spec_(spec) {}

  EventText event(const Section& section, Names& names) {
    section.refuse_keys_but({"name", "at", "file", "columns", "crossing", "direction", "as_long_as", "do",
                             "keep", "stop_after", "by"});
    const std::optional<std::string> name = section.text("name");
    if (!name) section.fail_missing("name", "results name the event, as in count(dose)");
    std::string objection = objection_to_stop(*name, names, "an event");
    if (objection.empty()) objection = objection_to_event({*name});
    if (!objection.empty()) section.fail("name", objection);
    names.push_back(*name);
    EventText event{*name, ListedTimes{}};
    if (section.has("do")) event.assignments = source_at(section, "do", deck_);
    event.keep = static_cast<int>(section.integer("keep", 0, limits::kept_firings).value_or(0));
    event.stop_after = section.integer("stop_after", 1, limits::exact_count).value_or(0);
    if (section.has("as_long_as")) {
      event.cause = comparison(section);
    } else if (section.has("crossing")) {
      event.cause = crossing(section);
    } else {
      check_scheduled(section);
      if (section.find("at")->is_table()) {
        event.cause = regular_times(section);
      } else {
        event.cause = listed_times(section, event.assignments);
      }
    }
    return event;
  }

  TableText table(const Section& tables, const std::string& name) {
    const Section section = tables.section(name);
    section.refuse_keys_but({"x", "y", "interpolation", "file", "by"});
    for (const char* key : {"x", "y"}) {
      if (!section.has(key))
        section.fail_missing(key, "give a list of numbers, or with `file` the name of a column");
    }
    TableText table{
        name, {}, {}, section.choice("interpolation", interpolation_names, Interpolation::linear)};
    std::string place;
    if (section.has("file")) {
      const ColumnFile file =
          read(section, {column_name(section, "x"), column_name(section, "y")}, limits::table_rows);
      table.by = keys_in(section, file);
      table.x = file.named_by(section, "x");
      table.y = file.named_by(section, "y");
      place = fmt::format("in {}, ", file.name);
    } else {
      table.by = keys_in(section);
      table.x = section.numbers("x", most_rows(section, limits::table_rows)).value_or(table.x);
      table.y = section.numbers("y", most_rows(section, limits::table_rows)).value_or(table.y);
    }
    if (const std::string objection = equations::objection_to_table(table); !objection.empty())
      tables.fail(name, place + objection);
    return table;
  }

  OwnTimesText own_times(const Section& section) {
    section.refuse_keys_but({"at", "by", "file"});
    for (const char* key : {"at", "by"}) {
      if (!section.has(key)) section.fail_missing(key, "give { at = [1, 2, 5], by = { id = [1, 1, 2] } }");
    }
    if (!section.has("file"))
      return {section.numbers("at", limits::sample_rows).value_or(std::vector<double>{}), keys_in(section)};
    const ColumnFile file = read(section, {column_name(section, "at")}, limits::sample_rows);
    return {file.named_by(section, "at"), keys_in(section, file)};
  }

  SteadyStartText steady_start(const Section& section) const {
    section.refuse_keys_but({"values", "period", "stability"});
    SteadyStartText start{
        {}, optional_amount(section, "period", deck_), section.boolean("stability").value_or(true)};
    const Section values = section.section("values");
    for (const std::string& name : values.keys())
      start.values.emplace(name, amount(values, name, *values.find(name)));
    return start;
  }

  Amount amount(const Section& section, std::string_view key, const toml::node& node) const {
    return amount_at(section, key, node, deck_);
  }

 private:
  static std::string column_name(const Section& section, std::string_view key) {
    if (!section.find(key)->is_string())
      section.fail(key, "with `file`, it is the name of a column, in quotes");
    return section.text(key).value_or("");
  }

  static std::size_t most_rows(const Section& section, std::size_t if_shared) {
    return section.has("by") ? limits::sample_rows : if_shared;
  }

  static RowKeys keys_in(const Section& section) {
    if (!section.has("by")) return {};
    const Names names = section.find("by")->is_table() ? section.section("by").keys() : Names{};
    if (names.size() != 1)
      section.fail("by",
                   "without `file`, it gives one parameter's value for each row, as in { id = [1, 1, 2] }");
    return {names[0],
            section.section("by").numbers(names[0], limits::sample_rows).value_or(std::vector<double>{})};
  }

  static RowKeys keys_in(const Section& section, const ColumnFile& file) {
    return section.has("by") ? RowKeys{column_name(section, "by"), file.named_by(section, "by")} : RowKeys{};
  }

  ColumnFile read(const Section& section, Names known, std::size_t most_shared_rows) {
    if (section.has("by") && !contains(known, column_name(section, "by")))
      known.push_back(column_name(section, "by"));
    ColumnFile file(section, folder_, known, most_rows(section, most_shared_rows));
    spec_.warnings.insert(spec_.warnings.end(), file.doubts.begin(), file.doubts.end());
    spec_.input_files.insert(spec_.input_files.end(), file.paths.begin(), file.paths.end());
    return file;
  }

  CrossingText crossing(const Section& section) const {
    if (section.has("at")) section.fail("at", "an event has `at` or `crossing`, and this has both");
    for (const char* key : {"file", "columns", "by"}) {
      if (section.has(key)) section.fail(key, "it is for an event with `at`");
    }
    return {source_at(section, "crossing", deck_),
            section.choice("direction", direction_names, Trigger::crossing)};
  }

  CrossingText comparison(const Section& section) const {
    for (const char* key : {"at", "crossing", "direction", "file", "columns", "by"}) {
      if (section.has(key)) section.fail(key, "it has no effect on an event with `as_long_as`; remove it");
    }
    if (!section.has("do"))
      section.fail_missing("do", "the event must end its comparison, or it fires for ever");
    return {source_at(section, "as_long_as", deck_), Trigger::when};
  }

  static void check_scheduled(const Section& section) {
    if (!section.has("at")) {
      section.fail_missing("at", section.has("file") ? "name the file's column of times"
                                                     : "give the event's times, or give `crossing`");
    }
    if (section.has("direction")) section.fail("direction", "it has no effect on `at`; remove it");
    if (section.has("file") && section.has("columns"))
      section.fail("columns", "an event has `file` or `columns`, and this has both");
    if (section.has("file")) column_name(section, "at");
  }

  RegularTimes regular_times(const Section& event) const {
    if (event.has("columns")) event.fail("columns", "they are for a list of times");
    if (event.has("by")) event.fail("by", "it is for a list of times");
    const Section at = event.section("at");
    at.refuse_keys_but({"first", "every", "count"});
    for (const char* key : {"first", "every"}) {
      if (!at.has(key)) at.fail_missing(key, "give the times as { first = 0, every = 12, count = 14 }");
    }
    RegularTimes times{amount(at, "first", *at.find("first")), amount(at, "every", *at.find("every"))};
    if (const double* every = std::get_if<double>(&times.every); every != nullptr && *every <= 0)
      at.fail("every", "it must be above 0");
    if (!at.has("count")) return times;
    if (!at.find("count")->is_string()) at.integer("count", 0, limits::steps);
    times.count = amount(at, "count", *at.find("count"));
    return times;
  }

  ListedTimes listed_times(const Section& event, const SourceText& assignments) {
    ListedTimes list = event.has("file") ? times_in_file(event, assignments) : times_in_deck(event);
    if (const std::string objection = equations::objection_to_times(list); !objection.empty())
      event.fail(event.has("file") ? "file" : "at", objection);
    return list;
  }

  ListedTimes times_in_deck(const Section& event) const {
    ListedTimes list{.times = {}, .by = keys_in(event)};
    if (const toml::array* times = event.find("at")->as_array()) {
      for (const toml::node& time : *times) list.times.push_back(amount(event, "at", time));
    } else {
      list.times.push_back(amount(event, "at", *event.find("at")));
    }
    const Section columns = event.section("columns");
    for (const std::string& name : columns.keys())
      list.columns[name] =
          columns.numbers(name, most_rows(event, limits::listed_firings)).value_or(std::vector<double>{});
    return list;
  }

  ListedTimes times_in_file(const Section& event, const SourceText& assignments) {
    Names known{column_name(event, "at")};
    for (const equations::Token& token : equations::tokens_of(assignments)) {
      if (token.kind == equations::Token::Kind::name && token.text != "t" && !contains(known, token.text))
        known.emplace_back(token.text);
    }
    ColumnFile file = read(event, known, limits::listed_firings);
    const std::vector<double>& times = file.named_by(event, "at");
    ListedTimes list{{times.begin(), times.end()}};
    list.by = keys_in(event, file);
    file.columns.erase(known[0]);
    file.columns.erase(list.by.parameter);
    list.columns = std::move(file.columns);
    list.titles = std::move(file.titles);
    if (list.times.empty())
      spec_.warnings.push_back(file.name + ": it has no rows, so its event never fires");
    std::ranges::copy(file.ignored, std::back_inserter(spec_.unused_titles));
    // A file of several subjects' doses would give every sample all of them.
    if (!file.ignored.empty() && !list.by.exist()) {
      spec_.warnings.push_back(
          fmt::format("{}: every sample gets every row, and `do` does not use the column{} {}", file.name,
                      file.ignored.size() > 1 ? "s" : "", printable(joined(file.ignored))));
    }
    return list;
  }

  const DeckText& deck_;
  const DeckFolder& folder_;
  RunSpec& spec_;
};

}  // namespace

SourceText source_at(const Section& section, std::string_view key, const toml::node& node,
                     const DeckText& deck) {
  if (!node.is_string()) section.fail(key, "it must be text in quotes");
  const toml::source_region& region = node.source();
  SourceText source{node.as_string()->get()};
  const std::string origin = origin_of(region, "");
  if (origin.empty()) return source;
  if (is_override(node)) {
    source.label = fmt::format("{} {}", origin, section.path_of(key));
    return source;
  }
  source.locate = [deck, region](std::size_t offset) {
    const auto [line, column] = line_and_column(*deck, offset_in_deck(*deck, region.begin, offset));
    return fmt::format("{}:{}:{}", *region.path, line, column);
  };
  return source;
}

Amount amount_at(const Section& section, std::string_view key, const toml::node& node, const DeckText& deck) {
  if (node.is_string()) return source_at(section, key, node, deck);
  const std::optional<double> number = as_number(node);
  if (!number || !std::isfinite(*number))
    section.fail(key, "it must be a finite number, or an expression of parameters in quotes");
  return *number;
}

std::optional<Amount> optional_amount(const Section& section, std::string_view key, const DeckText& deck) {
  if (!section.has(key)) return std::nullopt;
  return amount_at(section, key, *section.find(key), deck);
}

ModelExtras read_extras(const Section& root, const DeckText& deck, const DeckFolder& folder, Names names,
                        RunSpec& spec) {
  ExtrasReader reader(deck, folder, spec);
  ModelExtras extras;
  const std::vector<Section> events = root.sections("event");
  if (events.size() > limits::events)
    root.fail("event", fmt::format("{} events are beyond the limit of {}", events.size(), limits::events));
  for (const Section& event : events) extras.events.push_back(reader.event(event, names));
  const Section tables = root.section("tables");
  for (const std::string& name : tables.keys()) extras.tables.push_back(reader.table(tables, name));
  if (root.has("steady_start")) extras.steady_start = reader.steady_start(root.section("steady_start"));
  const Section output = root.section("output");
  if (output.has("own_times")) extras.own_times = reader.own_times(output.section("own_times"));
  if (output.texts("values")) {
    for (const toml::node& value : *output.find("values")->as_array())
      extras.outputs.push_back(source_at(output, "values", value, deck));
  }
  if (!output.has("from")) return extras;
  extras.reductions_from = reader.amount(output, "from", *output.find("from"));
  const auto is_plain = [](const SourceText& one) {
    return form_of_output(one.text).reduction == Reduction::none;
  };
  if (std::ranges::all_of(extras.outputs, is_plain))
    output.fail("from", "it has no effect, since output.values has no reduction such as max(x); remove it");
  return extras;
}

void refuse_columns_like_parameters(const Section& root, const Equations& equations) {
  const std::vector<Section> sections = root.sections("event");
  for (std::size_t k = 0; k < sections.size(); ++k) {
    const auto* list = std::get_if<ListedTimes>(&equations.extras().events[k].cause);
    if (list == nullptr) continue;
    for (const auto& [name, title] : list->titles) {
      if (name == title || !list->columns.contains(name) || !contains(equations.layout().parameters, name))
        continue;
      sections[k].fail("file",
                       fmt::format("{0} in `do` may be the parameter {0} or the column {1}; spell the column "
                                   "{0} to use it, or else rename it",
                                   in_quotes(name), in_quotes(title)));
    }
  }
}

}  // namespace covey
