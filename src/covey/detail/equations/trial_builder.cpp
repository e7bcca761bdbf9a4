#include "covey/detail/equations/trial_builder.hpp"

#include <fmt/format.h>

#include <charconv>
#include <cmath>
#include <numeric>
#include <set>

#include "covey/detail/base/error.hpp"
#include "covey/detail/base/limits.hpp"
#include "covey/detail/equations/pauses.hpp"
#include "covey/detail/equations/tokens.hpp"

namespace covey::equations {
namespace {

using Route = RecordRow::Route;

/// Saves each key's rows, which lie together among the times.
void save_at(std::vector<double> times, const std::map<double, std::size_t>& counts,
             const std::string& parameter, Layout& layout) {
  OwnTimes own{static_cast<int>(std::ranges::find(layout.parameters, parameter) - layout.parameters.begin()),
               {},
               {0},
               std::move(times)};
  for (const auto& [key, count] : counts) {
    if (count > limits::saved_times) {
      throw InputError(fmt::format("{} {} has {} rows, which are beyond the limit of {} saved times",
                                   parameter, key, count_text(static_cast<std::int64_t>(count)),
                                   count_text(limits::saved_times)));
    }
    own.keys.push_back(key);
    own.starts.push_back(own.starts.back() + static_cast<int>(count));
    layout.times.resize(std::max(layout.times.size(), count));
  }
  std::iota(layout.times.begin(), layout.times.end(), 1);
  layout.own_times = std::make_shared<const OwnTimes>(std::move(own));
}

void save_at_rows(const Records& records, const std::string& parameter, Layout& layout) {
  std::map<double, std::span<const double>> by_key;
  for (const Course& course : records.courses)
    by_key[course.key] =
        std::span(records.clock).subspan(course.first_row, course.end_row - course.first_row);
  std::vector<double> times;
  times.reserve(records.clock.size());
  std::map<double, std::size_t> counts;
  for (const auto& [key, own] : by_key) {
    times.insert(times.end(), own.begin(), own.end());
    counts[key] = own.size();
  }
  save_at(std::move(times), counts, parameter, layout);
}

}  // namespace

TrialBuilder::TrialBuilder(const RecordsText& text, const SourceText& equations,
                           std::vector<Definition>& definitions)
    : text_(text), records_(*text.records), doses_(text.doses) {
  // A table without compartments has only one.
  if (records_.table.find("CMT") == nullptr && doses_.size() == 1)
    doses_ = {{"1", text.doses.begin()->second}};
  const auto unused = [&](std::string name) {
    while (equations.text.find(name) != std::string::npos) name += '_';
    return name;
  };
  const bool is_free = is_name(records_.id) && !contains(own_names(), records_.id) &&
                       std::ranges::count(definitions, records_.id, &Definition::name) == 0;
  subject_ = is_free ? records_.id : unused("subject");
  std::set<int> infused;
  for (const RecordRow& row : records_.rows) {
    if (row.is_dose && row.route != Route::bolus && !row.is_steady_infusion())
      infused.insert(row.compartment);
  }
  for (const int compartment : infused) {
    const std::string& label = records_.compartments[compartment];
    const std::string name = "infusion_rate_" + label;
    const std::string& kept = rate_names_[label] =
        unused(is_name(name) ? name : fmt::format("infusion_rate_{}_", compartment));
    definitions.push_back({kept, 0, true, {Term{0}}});
    definitions.push_back({kept, 0, false, {Term{0}}, true});
  }
}

void TrialBuilder::fail_at_dose(const std::string& label, const std::string& cause) const {
  const auto is_into_it = [&](const RecordRow& row) {
    return row.is_dose && records_.compartments[row.compartment] == label;
  };
  records_.table.fail(std::ranges::find_if(records_.rows, is_into_it) - records_.rows.begin(),
                      fmt::format("this dose goes into the compartment {}, {}", in_quotes(label), cause));
}

/// Without any `doses`, a number counts the states. A name may always be that of a state.
int TrialBuilder::state_of(const std::string& label, const Names& states) const {
  const auto given = doses_.find(label);
  const auto named = std::ranges::find(states, given != doses_.end() ? given->second.state : label);
  if (named != states.end()) return static_cast<int>(named - states.begin());
  if (!doses_.empty()) fail_at_dose(label, "which `doses` does not name");
  std::size_t number = 0;
  const char* end = label.data() + label.size();
  if (std::from_chars(label.data(), end, number).ptr != end || number > states.size() - rate_names_.size())
    fail_at_dose(label, "and the equations have no such state; say where it goes in `doses`");
  return static_cast<int>(number) - 1;
}

void TrialBuilder::lower(Scope& scope, Graph& graph, const Names& states) {
  std::map<std::string, Target> given;
  for (const auto& [label, dose] : doses_) {
    if (!contains(states, dose.state))
      throw InputError(
          fmt::format("doses, {}: {}", in_quotes(label), unknown_name("state", dose.state, states)));
    const auto node_of = [&](const std::optional<Amount>& amount) {
      return amount ? amount_of(*amount, scope, graph) : no_node;
    };
    given[label] = {
        "", 0, -1, node_of(dose.lag), node_of(dose.fraction), node_of(dose.duration), node_of(dose.rate)};
  }
  for (const std::string& label : records_.compartments) {
    Target& target = targets_.emplace_back(given[label]);
    target.label = label;
    target.state = state_of(label, states);
    if (rate_names_.contains(label))
      target.rate_state = static_cast<int>(std::ranges::find(states, rate_names_.at(label)) - states.begin());
  }
  key_ = scope.key_of({subject_});
}

std::vector<DoseStream> TrialBuilder::streams_of(const Draft& draft,
                                                 const DoseStream::Columns& columns) const {
  std::set<std::pair<int, Route>> kinds;
  for (std::size_t k = 0; k < records_.rows.size(); ++k) {
    const RecordRow& row = records_.rows[k];
    if (!row.is_dose || !kinds.emplace(row.compartment, row.route).second) continue;
    const Target& target = targets_[row.compartment];
    const bool lacks_rate = row.route == Route::modelled_rate && target.rate == no_node;
    if (lacks_rate || (row.route == Route::modelled_duration && target.duration == no_node)) {
      records_.table.fail(k, fmt::format("RATE is {}, and `doses` gives the compartment {} no {}", row.rate,
                                         in_quotes(target.label), lacks_rate ? "rate" : "duration"));
    }
    if (draft.layout.is_algebraic(target.state)) fail_at_dose(target.label, "which is an algebraic state");
  }
  std::vector<DoseStream> streams;
  streams.reserve(kinds.size());
  for (const auto& [compartment, route] : kinds)
    streams.emplace_back(records_, draft, targets_[compartment], compartment, route, columns);
  return streams;
}

std::optional<PauseNodes> TrialBuilder::finish(const Draft& draft, SubjectValues& values) const {
  Graph& graph = draft.graph;
  const DoseStream::Columns columns = columns_of_parameters(records_, draft, key_);
  const std::vector<DoseStream> streams = streams_of(draft, columns);
  std::optional<Pauses> pauses;
  if (std::ranges::any_of(records_.courses, [](const Course& course) { return !course.pauses.empty(); }))
    pauses.emplace(records_, draft, streams, key_);
  values =
      add_covariates(text_, draft, key_, pauses ? pauses->clock() : graph.input(Node::Kind::time), columns);
  for (const Course& course : records_.courses) {
    values[subject_].push_back(course.key);
    values["t0"].push_back(course.start);
    values["t_end"].push_back(records_.clock[course.end_row - 1]);
  }
  save_at_rows(records_, subject_, draft.layout);
  for (const Target& target : targets_) {
    NodeId& derivative = draft.model.derivatives[target.state];
    if (target.rate_state >= 0)
      derivative = graph.plain("+", derivative, graph.input(Node::Kind::state, target.rate_state));
  }
  for (const DoseStream& stream : streams) {
    if (stream.is_bolus() || stream.target().rate_state >= 0) stream.add_events(key_);
  }
  return pauses ? std::optional(pauses->add_cycles()) : std::nullopt;
}

void use_own_times(const OwnTimesText& text, Layout& layout) {
  std::string objection = objection_to_keys(text.by, text.times.size());
  if (text.times.empty() || !std::ranges::all_of(text.times, [](double time) { return std::isfinite(time); }))
    objection = "they must be one or more finite numbers";
  if (!objection.empty()) throw InputError("the times for each sample: " + objection);
  std::vector<double> times;
  std::map<double, std::size_t> counts;
  for (const auto& [key, rows] : rows_by_key(text.by, text.times.size())) {
    for (const std::size_t row : rows) times.push_back(text.times[row]);
    std::ranges::sort(std::span(times).last(rows.size()));
    counts[key] = rows.size();
  }
  save_at(std::move(times), counts, text.by.parameter, layout);
}

}  // namespace covey::equations
