#pragma once

#include "compare/sweep.hpp"
#include "output/json_report.hpp"

namespace covey::app {

/// One row of a comparison: a variant and a policy, at one point of the sweeps.
struct Contender {
  std::shared_ptr<const RunSpec> deck;
  SweepPoint point;
  std::string work;  ///< equal for contenders that must give the same bits
  LoopOptions options;
  Outcome outcome = {};
  double ceiling = 0;
  Json fields = {};          ///< of its row in the report
  std::string refusal = {};  ///< why it could not launch; it then has no outcome

  /// Keeps its fields and counts, and drops the rest, which over a long sweep would fill the memory.
  void record(Outcome finished, const Machine& machine);

  bool has_figures() const { return refusal.empty() && outcome.valid(); }
  /// With what `auto` picked.
  std::string variant_text() const;
  /// With its policy and its point.
  std::string description() const;
};

using Contenders = std::vector<Contender>;

/// Over the fastest `plain` that did the same work; empty if there is none.
std::optional<double> speedup_over_plain(const Contenders& all, const Contender& one);

/// Why the comparison does not count; empty if it does.
std::string fault_of(const Contenders& all);

/// The highest rate, which for the same work is the least time. One of them must have figures.
const Contender& best_of(const Contenders& all);

Json comparison_json(const Contenders& all, const RunSpec& deck, const Machine& machine);

}  // namespace covey::app
