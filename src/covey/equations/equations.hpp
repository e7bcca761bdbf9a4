#pragma once

#include <optional>
#include <vector>

#include "covey/ensemble/layout.hpp"
#include "covey/equations/graph.hpp"
#include "covey/equations/source_text.hpp"
#include "covey/models/trigger.hpp"

namespace covey {

/// A stop condition in the names of the equations: a number for a crossing, and a comparison for `when`.
struct StopText {
  std::string name;
  Trigger trigger;
  SourceText condition;
};

/// A model that is typed as text. docs/equations.md has the language. A Plan takes it in place of a C++
/// model.
class Equations {
 public:
  /// Throws InputError, with the place of the mistake.
  explicit Equations(SourceText source, std::vector<StopText> stops = {});
  explicit Equations(std::string text, std::vector<StopText> stops = {})
      : Equations(SourceText{std::move(text)}, std::move(stops)) {}

  /// The states in the order of their lines, and the parameters in the order of their first use.
  const Layout& layout() const { return layout_; }
  const std::string& text() const { return source_.text; }
  const std::vector<StopText>& stops() const { return stops_; }

  /// Throws InputError at the first parameter or state that is not among `given`, by its own name or its
  /// array's.
  void require_values(const Names& given) const;

  const equations::Graph& graph() const { return graph_; }
  const std::vector<equations::NodeId>& slopes() const { return slopes_; }
  const std::vector<equations::NodeId>& conditions() const { return conditions_; }
  /// For each state: its start from the parameters, or `no_node`.
  const std::vector<equations::NodeId>& starts() const { return starts_; }

 private:
  class Builder;

  /// Where a name first stands: in a stop's condition, or else in the equations.
  struct Mention {
    std::optional<std::size_t> stop;
    std::size_t offset;
  };

  const SourceText& source_of(const Mention& mention) const {
    return mention.stop ? stops_[*mention.stop].condition : source_;
  }

  SourceText source_;
  std::vector<StopText> stops_;
  Layout layout_;
  Names helpers_;
  std::vector<Mention> state_mentions_, parameter_mentions_;
  equations::Graph graph_;
  std::vector<equations::NodeId> slopes_, conditions_, starts_;
};

}  // namespace covey
