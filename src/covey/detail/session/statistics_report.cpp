#include "covey/detail/session/statistics_report.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <numeric>

#include "covey/detail/base/error.hpp"
#include "covey/detail/base/host_threads.hpp"
#include "covey/detail/base/interruption.hpp"
#include "covey/detail/ensemble/schema.hpp"

namespace covey {
namespace {

const std::string statistics_label = "covey::run::statistics";

std::string one_line(const Json& json) { return json.dump(-1, ' ', false, Json::error_handler_t::replace); }

}  // namespace

StatisticsReport::StatisticsReport(const RunSpec& spec, const Summary& summary)
    : summary_(summary), shares_(spec.quantiles), bins_(spec.bins) {
  if (summary.columns() == 0) return;
  names_.reserve(summary.columns());
  for (const ColumnKind& kind : column_kinds()) {
    if ((kind.uses & column_use::summarised) != 0)
      std::ranges::move(kind.names(spec.layout), std::back_inserter(names_));
  }
}

StatisticsReport::StatisticsReport(Names columns, const Summary& summary)
    : names_(std::move(columns)), summary_(summary), shares_(RunSpec().quantiles), bins_(RunSpec().bins) {}

Json StatisticsReport::entry(std::size_t position) const {
  const auto [plain, found, bins] = summary_.describe(position, shares_, bins_);
  Json quantiles = Json::object();
  double rank_error = 0;
  for (std::size_t k = 0; k < shares_.size(); ++k) {
    quantiles[number_text(shares_[k])] = found[k].value;
    rank_error = std::max(rank_error, found[k].rank_error);
  }
  Json::object_t fields;
  fields.emplace_back("count", plain.count);
  fields.emplace_back("mean", plain.mean);
  fields.emplace_back("standard_error", plain.standard_error());
  fields.emplace_back("std", plain.std);
  fields.emplace_back("min", plain.min);
  fields.emplace_back("max", plain.max);
  fields.emplace_back("quantiles", std::move(quantiles));
  fields.emplace_back("quantile_rank_error", rank_error);
  fields.emplace_back("histogram", Json{{"edges", bins.edges}, {"counts", bins.counts}});
  return fields;
}

Json StatisticsReport::column(const std::string& name) const {
  const auto name_at = [&](std::size_t position) -> const std::string& { return names_[position]; };
  if (by_name_.empty()) {
    by_name_.resize(names_.size());
    std::iota(by_name_.begin(), by_name_.end(), 0);
    std::ranges::sort(by_name_, {}, name_at);
  }
  const auto found = std::ranges::equal_range(by_name_, name, {}, name_at);
  if (found.empty()) throw InputError("there are no statistics of " + in_quotes(name));
  return entry(found.front());
}

Json StatisticsReport::json() const {
  std::vector<Json> entries(names_.size());
  for_each_on_host(statistics_label, entries.size(), [&](std::size_t k) { entries[k] = entry(k); });
  // Appended, since looking each name up first would take time with the square of their number.
  Json::object_t all;
  all.reserve(names_.size());
  for (std::size_t k = 0; k < names_.size(); ++k) all.emplace_back(names_[k], std::move(entries[k]));
  return all;
}

void StatisticsReport::write_within(const Json& report, const TextSink& sink) const {
  // No string holds a line break, so this is the field itself.
  constexpr std::string_view opening = "\n  \"statistics\": {";
  const std::string text = json_text(report);
  const std::size_t gap = text.find(opening) + opening.size();
  sink(std::string_view(text).substr(0, gap));
  constexpr std::size_t most_lines = 2048;
  for (std::size_t first = 0; first < names_.size(); first += most_lines) {
    allow_interruption();
    Names lines(std::min(most_lines, names_.size() - first));
    for_each_on_host(statistics_label, lines.size(), [&](std::size_t k) {
      lines[k] = fmt::format("{}\n    {}: {}", first + k > 0 ? "," : "", one_line(names_[first + k]),
                             one_line(entry(first + k)));
    });
    sink(fmt::format("{}", fmt::join(lines, "")));
  }
  sink("\n  ");
  sink(std::string_view(text).substr(gap));
}

Names StatisticsReport::warnings() const {
  constexpr double promised = 0.005;
  // Kept values give exact quantiles.
  std::vector<double> errors(summary_.states.empty() ? 0 : names_.size());
  for_each_on_host(statistics_label, errors.size(), [&](std::size_t k) {
    for (const double share : shares_)
      errors[k] = std::max(errors[k], summary_.estimate_quantile(k, share).rank_error);
  });
  const auto columns = std::ranges::count_if(errors, [](double error) { return error > promised; });
  if (columns == 0) return {};
  const auto worst = std::ranges::max_element(errors);
  return {fmt::format(
      "quantiles of {}{} may be off by {:.2g}% in rank, since many values crowd together; a run from "
      "the start with a larger statistics.subsample resolves them",
      in_quotes(names_[worst - errors.begin()]),
      columns > 1 ? fmt::format(" and {} more", count_text(columns - 1)) : "", 100 * *worst)};
}

}  // namespace covey
