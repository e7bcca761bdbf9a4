#pragma once

#include "covey/detail/equations/doses.hpp"
#include "covey/detail/equations/syntax.hpp"

namespace covey::equations {

/// Gives a model its records: their doses, covariates and saved times. Its three calls come in this order.
class TrialBuilder {
 public:
  /// Adds a state for the infusions into each compartment. The definitions refer to names that this holds.
  TrialBuilder(const RecordsText& text, const SourceText& equations, std::vector<Definition>& definitions);

  /// Lowers the doses' expressions, which may bring further parameters.
  void lower(Scope& scope, Graph& graph, const Names& states);
  std::optional<PauseNodes> finish(const Draft& draft, SubjectValues& values) const;

 private:
  int state_of(const std::string& label, const Names& states) const;
  std::vector<DoseStream> streams_of(const Draft& draft, const DoseStream::Columns& columns) const;
  [[noreturn]] void fail_at_dose(const std::string& label, const std::string& cause) const;

  const RecordsText& text_;
  const Records& records_;
  std::map<std::string, DoseText> doses_;
  std::string subject_;                            ///< the name of its parameter
  std::map<std::string, std::string> rate_names_;  ///< by the entry of CMT
  NodeId key_ = no_node;
  std::vector<Target> targets_;  ///< for each of Records::compartments
};

/// Has a layout save each sample at the times of its key. Throws InputError on a bad time or count.
void use_own_times(const OwnTimesText& text, Layout& layout);

}  // namespace covey::equations
