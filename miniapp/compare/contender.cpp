#include "compare/contender.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

namespace covey::app {

void Contender::record(Outcome finished, const Machine& machine) {
  outcome = std::move(finished);
  fields = outcome_json(*deck, machine, outcome, ceiling);
  fields["statistics"] = StatisticsReport(*deck, outcome.summary).json();
  outcome.summary.subsample = {};
  outcome.summary.kept = {};
  outcome.summary.even_counts.clear();
  outcome.summary.histograms.clear();
}

std::string Contender::variant_text() const {
  if (options.variant != Variant::automatic || !refusal.empty()) return std::string(name_of(options.variant));
  return fmt::format("auto ({})", name_of(outcome.run.variant));
}

std::string Contender::description() const {
  return fmt::format("{} with policy {}{}", variant_text(),
                     name_of(refusal.empty() ? outcome.run.policy : options.policy), point_text(point));
}

std::optional<double> speedup_over_plain(const Contenders& all, const Contender& one) {
  double plain_rate = 0;
  for (const Contender& other : all) {
    if (other.options.variant == Variant::plain && other.has_figures() && other.work == one.work)
      plain_rate = std::max(plain_rate, other.outcome.rate());
  }
  return plain_rate > 0 && one.has_figures() ? std::optional(one.outcome.rate() / plain_rate) : std::nullopt;
}

std::string fault_of(const Contenders& all) {
  std::map<std::string, const Contender*> first_of_work;
  for (const Contender& one : all) {
    if (!one.refusal.empty()) continue;
    if (const auto& verdict = one.outcome.verdict; verdict && !verdict->passed())
      return fmt::format("verification of {} failed: {}", one.description(), verdict->first_failure);
    const Contender& first = *first_of_work.try_emplace(one.work, &one).first->second;
    if (one.outcome.summary.checksum != first.outcome.summary.checksum)
      return fmt::format("{} gave other bits than {}", one.description(), first.description());
  }
  return "";
}

const Contender& best_of(const Contenders& all) {
  return *std::ranges::max_element(all, {}, [](const Contender& one) {
    return std::tuple(one.has_figures(), one.outcome.rate(), -one.outcome.run.seconds);
  });
}

Json comparison_json(const Contenders& all, const RunSpec& deck, const Machine& machine) {
  Json report = report_heading("compare", machine);
  const bool passed = fault_of(all).empty();
  report.update({{"passed", passed}, {"best", nullptr}, {"runs", Json::array()}, {"refused", Json::array()}});
  const Contender& best = best_of(all);
  for (const Contender& one : all) {
    Json row{{"requested_variant", name_of(one.options.variant)}, {"sweep", point_json(one.point)}};
    if (!one.refusal.empty()) {
      row.update({{"policy", name_of(one.options.policy)}, {"reason", one.refusal}});
      report["refused"].push_back(row);
      continue;
    }
    const std::optional<double> speedup = speedup_over_plain(all, one);
    row["speedup_over_plain"] = speedup ? Json(*speedup) : Json();
    row.update(one.fields);
    if (!one.point.empty()) row["deck"] = deck_json(*one.deck);
    if (passed && &one == &best) report["best"] = report["runs"].size();
    report["runs"].push_back(row);
  }
  report["deck"] = deck_json(deck);
  return report;
}

}  // namespace covey::app
