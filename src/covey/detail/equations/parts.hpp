#pragma once

#include "covey/detail/ensemble/layout.hpp"
#include "covey/detail/equations/model_functions.hpp"
#include "covey/detail/equations/texts.hpp"

namespace covey::equations {

/// The names of the equations, for the texts that use them. Any other name becomes a parameter. A mistake
/// throws InputError, with its place.
class Scope {
 public:
  Scope() = default;
  Scope(const Scope&) = delete;
  Scope& operator=(const Scope&) = delete;
  virtual ~Scope() = default;

  struct Lowered {
    NodeId node;
    std::size_t offset;  ///< of its outermost operation
  };

  virtual bool is_parameter(std::string_view name) const = 0;
  virtual Lowered expression(const SourceText& source) = 0;
  /// The parameter that picks a sample's rows; `no_node` if all samples share them.
  virtual NodeId key_of(const RowKeys& by) = 0;
  /// Each state after lines such as x = x + 1, in which these `locals` hide any parameter of their name.
  virtual NodeIds assignments(const SourceText& source, const std::map<std::string, NodeId>& locals) = 0;
};

/// It must follow from parameters and numbers alone.
NodeId amount_of(const Amount& given, Scope& scope, Graph& graph);

/// Adds stops, events and outputs to a model that has its right sides.
void add_parts(const std::vector<StopText>& stops, const ModelExtras& extras, Scope& scope, Graph& graph,
               ModelFunctions& model, Layout& layout);

/// Why an event cannot have these times; empty if it can.
std::string objection_to_times(const ListedTimes& list);

}  // namespace covey::equations
