#pragma once

#include "covey/detail/equations/symbols.hpp"

namespace covey::equations {

/// Turns expressions into nodes of the graph: it writes out sums and calls, and works out indices. It keeps
/// its own stack, since a chain of helpers can be too long for recursion.
class Lowering {
 public:
  /// `source` holds the symbols' definitions.
  Lowering(Graph& graph, Symbols& symbols, const SourceText& source)
      : graph_(graph), symbols_(symbols), source_(source) {}

  /// `index` is that of a definition's element, if it has one.
  NodeId lower(const Expression& expression, const SourceText& source, int index = Symbol::alone);
  /// An expression that must give a whole number. It is in the definitions, or else in the `other` text.
  int lower_index(const Expression& expression, const SourceText* other = nullptr);
  void lower_helper(Quantity& helper, int index);

  /// Whether a call is of covey's own noise(k), smooth(x) or gamma(x), which give way to any function of that
  /// name.
  bool is_built_in(const Term& call) const;
  bool has_met_noise = false;

  /// By node: the offset in the definitions of the operation that first gave it, or `nowhere`.
  std::vector<std::size_t> origins;
  static constexpr std::size_t nowhere = SIZE_MAX;

 private:
  /// An expression on its way.
  struct Frame {
    const Expression* terms;
    const SourceText* source;
    std::size_t first_local;
    Quantity* quantity = nullptr;  ///< the helper or function that it defines
    int index = Symbol::alone;
    std::size_t next = 0;
  };

  struct Sum {
    int index, last;
    std::size_t first_term;
    NodeId total = no_node;
  };

  NodeId finish();
  void take(const Term& term);
  void enter(Quantity& quantity, int index, int arguments);
  void refer_to(const Term& term, int index);
  void call(const Term& term);
  void begin_sum(const Term& term);
  void add_to_sum(const Term& term);
  void skip_if_ruled_out(const Term& term);
  void apply(const Term& term, const Operation& operation);
  void count(const Term& term, bool is_constant);
  NodeId pop();
  int whole_number(NodeId id, std::size_t offset, const SourceText& source) const;
  [[noreturn]] void fail(const Term& term, const std::string& cause) const;
  [[noreturn]] void refuse_cycle(const Term& term, const Quantity& quantity, int index) const;

  Graph& graph_;
  Symbols& symbols_;
  const SourceText& source_;
  std::vector<Frame> frames_;
  std::vector<Sum> sums_;
  NodeIds operands_, locals_;
  int parameter_count_ = 0;
  int operations_ = 0;
  int constant_operations_ = 0;
};

}  // namespace covey::equations
