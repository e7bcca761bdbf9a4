#pragma once

#include <cstdint>

#include "covey/detail/passes/traced.hpp"

namespace covey::passes {

/// Derivatives of some results, one direction at a time, by the formulas of Dual. A direction costs only the
/// nodes that it changes.
class ForwardMode {
 public:
  /// Several directions can share the reciprocal of a divisor.
  enum class Quotients : std::uint8_t { divided, by_reciprocal };

  struct Seed {
    NodeId input;
    Traced tangent;
  };

  struct Tangent {
    int result;  ///< its position
    Traced value;
  };

  ForwardMode(Graph& graph, const NodeIds& results, Reach reach, Quotients quotients);

  /// From now on a change that reaches one of these results goes no further, unless it is a seed. If a node
  /// is several results, only the last gets that change.
  void stop_at(const NodeIds& results);

  /// Those that are not always zero, in the order of the results.
  std::vector<Tangent> sparse(const std::vector<Seed>& seeds);
  Row dense(const std::vector<Seed>& seeds);

 private:
  Traced tangent_of(NodeId id) const;
  Traced tangent_of_call(NodeId id) const;

  Graph& graph_;
  Quotients quotients_;
  int result_count_;
  /// By node: the operations that read it, its positions among the results, and its present tangent.
  std::vector<std::vector<int>> users_, positions_;
  Row tangents_;
  std::vector<bool> may_overflow_;  ///< by node: whether an exponential enters it
  std::vector<bool> is_stop_;
};

}  // namespace covey::passes
