#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <map>
#include <memory>
#include <span>
#include <unordered_map>
#include <vector>

#include "covey/detail/equations/operations.hpp"

namespace covey::equations {

/// A node's position in its graph. Operands come before what uses them.
using NodeId = int;
using NodeIds = std::vector<NodeId>;
inline constexpr NodeId no_node = -1;

struct Node {
  /// An `argument` is any further input of a pass's function, such as a step's length. A `mode` is the held
  /// side of a switch, or another input that a kernel holds during a step. No function has `noise` left in
  /// it.
  enum class Kind : std::uint8_t { constant, parameter, state, time, operation, argument, mode, noise };

  Kind kind;
  const Operation* operation = nullptr;
  std::array<NodeId, 3> operand_slots{};
  double value = 0;  ///< of a constant
  int index = 0;     ///< of a parameter, a state, a mode or a noise
  bool is_boolean = false;
  bool moves = false;      ///< depends on more than parameters; the rest is computed once a sample
  bool is_smooth = false;  ///< stands within smooth(), so it is neither a switch nor a hazard

  bool is_constant() const { return kind == Kind::constant; }
  bool is(std::string_view name) const { return operation != nullptr && operation->name == name; }
  bool is_any_of(std::initializer_list<std::string_view> names) const {
    return std::ranges::any_of(names, [&](std::string_view name) { return is(name); });
  }
  bool has_limited_domain() const {
    return moves &&
           is_any_of({"sqrt", "pow", "log", "log2", "log10", "log1p", "asin", "acos", "acosh", "atanh"});
  }
  /// See simd/lookup.hpp. Its operands after the first do not move.
  bool reads_table() const { return operation != nullptr && operation->name.starts_with("table "); }
  std::span<const NodeId> operands() const {
    return std::span(operand_slots).first(operation != nullptr ? operation->arity() : 0);
  }
};

/// A model's arithmetic, as it will be done. Equal expressions are one node, constants are folded, small
/// powers are products, and a sum with a product is an FMA. Nothing is reordered, and what becomes of an
/// expression does not depend on where else it is used.
class Graph {
 public:
  NodeId constant(double value, bool is_boolean = false);
  NodeId input(Node::Kind kind, int index = 0);
  /// So many inputs that no other node stands for.
  NodeIds new_arguments(int count);
  /// The operands must have the operation's types.
  NodeId apply(const Operation& operation, std::array<NodeId, 3> operands);
  /// The same, only folded: for a pass, whose arithmetic must stay as it is written.
  NodeId exact(const Operation& operation, std::array<NodeId, 3> operands);
  NodeId plain(std::string_view name, NodeId a, NodeId b = 0, NodeId c = 0);
  /// A boolean as 1 or 0; a number as it is.
  NodeId as_number(NodeId id);
  /// The same value, from nodes that are all marked as smooth. They are copies, so that the mark does not
  /// reach an equal expression outside smooth().
  NodeId smooth_copy(NodeId id);
  /// Gives each of these parameters its position among them as its index.
  void number_parameters(const NodeIds& parameters);

  /// The same nodes, with the values of the map in place of its keys.
  NodeIds substituted(const NodeIds& results, const std::map<NodeId, NodeId>& replacements);

  /// Adds to the numbers of its tables, and returns the position of the first.
  int add_numbers(std::span<const double> more);
  /// The same for numbers of which neither the values nor the count enter the model's code. Returns a node
  /// for the position of the first.
  NodeId add_data(std::span<const double> more);
  /// Comes after the last of those two calls. Throws InputError beyond limits::table_numbers.
  void close_numbers();
  const std::shared_ptr<const std::vector<double>>& numbers() const { return numbers_; }
  /// Computes an operation from its operands' values.
  double value_of(const Node& node, double a, double b, double c) const;
  /// Equal for equal graphs, whatever their data.
  std::uint64_t fingerprint() const;

  const Node& operator[](NodeId id) const { return nodes_[id]; }
  int size() const { return static_cast<int>(nodes_.size()); }

 private:
  using Key = std::array<std::uint64_t, 3>;
  struct HashOfKey {
    std::size_t operator()(const Key& key) const;
  };
  static Key key_of(const Node& node);

  /// Throws InputError beyond limits::graph_nodes.
  NodeId intern(const Node& node);
  NodeId negative(NodeId a);
  NodeId sum(NodeId a, NodeId b, bool subtracts);
  NodeId fused(NodeId product, bool negates_product, NodeId addend);
  NodeId power(NodeId base, NodeId exponent);

  std::vector<Node> nodes_;
  /// The numbers that folding may read, and the data. `close_numbers` joins the two, for all copies to share.
  std::vector<double> fixed_numbers_, data_;
  std::shared_ptr<const std::vector<double>> numbers_;
  /// For each part of the data: the fixed number that is to hold its position, and its place among the data.
  std::map<int, std::size_t> data_starts_;
  std::unordered_map<Key, NodeId, HashOfKey> known_;
  std::unordered_map<NodeId, NodeId> smooth_copies_;
  int arguments_ = 0;
};

/// How far `needed_for` follows operands.
enum class Reach : std::uint8_t { moving_nodes, all_nodes };

/// The results and what they are computed from, in the graph's order.
NodeIds needed_for(const Graph& graph, const NodeIds& results, Reach reach);

/// What of that is computed once a sample, and used by what moves.
NodeIds constants_for(const Graph& graph, const NodeIds& results);

}  // namespace covey::equations
