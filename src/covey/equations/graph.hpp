#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <span>
#include <tuple>
#include <vector>

#include "covey/equations/operations.hpp"

namespace covey::equations {

/// A node's position in its graph. Operands come before what uses them.
using NodeId = int;

struct Node {
  enum class Kind : std::uint8_t { constant, parameter, state, time, operation };

  Kind kind;
  const Operation* operation = nullptr;
  std::array<NodeId, 3> operand_slots{};
  double value = 0;  ///< of a constant
  int index = 0;     ///< of a parameter or a state
  bool is_truth = false;
  bool moves = false;  ///< depends on a state or the time; the rest is computed once a sample

  bool is(std::string_view name) const { return operation != nullptr && operation->name == name; }
  std::span<const NodeId> operands() const {
    return std::span(operand_slots).first(operation != nullptr ? operation->arity() : 0);
  }
};

/// A model's arithmetic, as it will be done. Equal expressions are one node, constants are folded, small
/// powers are products, and a sum with a product is an FMA. Nothing is reordered, and what becomes of an
/// expression does not depend on where else it is used.
class Graph {
 public:
  NodeId constant(double value, bool is_truth = false);
  NodeId input(Node::Kind kind, int index = 0);
  /// The operands must have the operation's types.
  NodeId apply(const Operation& operation, std::array<NodeId, 3> operands);
  /// A boolean as 1 or 0; a number as it is.
  NodeId as_number(NodeId id);

  const Node& operator[](NodeId id) const { return nodes_[id]; }
  int size() const { return static_cast<int>(nodes_.size()); }

 private:
  NodeId intern(const Node& node);
  /// Only folded.
  NodeId plain(std::string_view name, NodeId a, NodeId b = 0, NodeId c = 0);
  NodeId negative(NodeId a);
  NodeId sum(NodeId a, NodeId b, bool subtracts);
  NodeId fused(NodeId product, bool negates_product, NodeId addend);
  NodeId power(NodeId base, NodeId exponent);

  std::vector<Node> nodes_;
  std::map<std::tuple<Node::Kind, const Operation*, std::array<NodeId, 3>, std::uint64_t, int, bool>, NodeId>
      known_;
};

}  // namespace covey::equations
