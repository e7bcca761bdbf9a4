#pragma once

// A number that records its arithmetic in a graph. Code that is written for any number type, such as a step
// or a rule of differentiation, so becomes a pass.

#include <type_traits>
#include <vector>

#include "covey/detail/equations/graph.hpp"

namespace covey::passes {

using equations::Graph;
using equations::no_node;
using equations::Node;
using equations::NodeId;
using equations::NodeIds;
using equations::Reach;

/// A node of a graph, or a literal that has not met one yet. It may be a boolean.
class Traced {
 public:
  Traced() = default;
  template <class Number>
    requires std::is_arithmetic_v<Number>
  Traced(Number literal) : literal_(static_cast<double>(literal)) {}
  Traced(Graph& graph, NodeId id);

  bool is_literal() const { return graph_ == nullptr; }
  bool is(double literal) const { return is_literal() && literal_ == literal; }
  NodeId in(Graph& graph) const { return is_literal() ? graph.constant(literal_) : id_; }

  /// The operation as it is written, or folded.
  static Traced apply(const equations::Operation& operation, const Traced& a, const Traced& b = 0,
                      const Traced& c = 0);
  static Traced apply(std::string_view name, const Traced& a, const Traced& b = 0, const Traced& c = 0) {
    return apply(equations::operation(name), a, b, c);
  }

  // These leave out a factor of 1 and a double negation, which changes no result.
  friend Traced operator-(const Traced& a);
  friend Traced operator*(const Traced& a, const Traced& b);
  friend Traced fma(const Traced& a, const Traced& b, const Traced& c);

#define COVEY_TRACED_OPERATOR(op, name) \
  friend Traced operator op(const Traced& a, const Traced& b) { return apply(name, a, b); }
  COVEY_TRACED_OPERATOR(+, "+")
  COVEY_TRACED_OPERATOR(-, "-")
  COVEY_TRACED_OPERATOR(/, "/")
  COVEY_TRACED_OPERATOR(<, "<")
  COVEY_TRACED_OPERATOR(<=, "<=")
  COVEY_TRACED_OPERATOR(==, "==")
#undef COVEY_TRACED_OPERATOR

  // A literal is folded, since as a node it would be a number and no boolean.
  friend Traced operator&&(const Traced& a, const Traced& b) {
    if (a.is_literal()) return a.is(0) ? a : b;
    if (b.is_literal()) return b.is(0) ? b : a;
    return apply("and", a, b);
  }
  friend Traced operator||(const Traced& a, const Traced& b) {
    if (a.is_literal()) return a.is(0) ? b : a;
    if (b.is_literal()) return b.is(0) ? a : b;
    return apply("or", a, b);
  }

  friend Traced select(const Traced& where, const Traced& yes, const Traced& no) {
    if (where.is_literal()) return where.is(0) ? no : yes;
    return apply("if", where, yes, no);
  }

  // Those that the passes and the built-in models call.
#define COVEY_TRACED_UNARY(name) \
  friend Traced name(const Traced& a) { return apply(#name, a); }
#define COVEY_TRACED_BINARY(name) \
  friend Traced name(const Traced& a, const Traced& b) { return apply(#name, a, b); }
  COVEY_TRACED_UNARY(abs)
  COVEY_TRACED_UNARY(floor)
  COVEY_TRACED_UNARY(sqrt)
  COVEY_TRACED_UNARY(sin)
  COVEY_TRACED_UNARY(cos)
  COVEY_TRACED_UNARY(tan)
  COVEY_TRACED_UNARY(sinh)
  COVEY_TRACED_UNARY(cosh)
  COVEY_TRACED_UNARY(exp)
  COVEY_TRACED_UNARY(log)
  COVEY_TRACED_BINARY(min)
  COVEY_TRACED_BINARY(max)
  COVEY_TRACED_BINARY(pow)
  COVEY_TRACED_BINARY(atan2)
  COVEY_TRACED_BINARY(hypot)
#undef COVEY_TRACED_UNARY
#undef COVEY_TRACED_BINARY

 private:
  Graph* graph_ = nullptr;
  NodeId id_ = no_node;
  double literal_ = 0;
};

/// A sum that is still the literal 0 costs no addition.
inline Traced plus_scaled(const Traced& sum, const Traced& factor, const Traced& term) {
  return sum.is(0) ? factor * term : fma(factor, term, sum);
}

// These two leave out a term that is the literal 0, even where its other factor is not finite.

inline Traced plus(const Traced& a, const Traced& b) {
  if (a.is(0)) return b;
  return b.is(0) ? a : a + b;
}

inline Traced plus_product(const Traced& a, const Traced& b, const Traced& sum) {
  return a.is(0) || b.is(0) ? sum : plus_scaled(sum, a, b);
}

using Row = std::vector<Traced>;

Row traced(Graph& graph, const NodeIds& ids);
NodeIds nodes_of(Graph& graph, const Row& values);
/// The first `count` states or parameters.
NodeIds inputs_of(Graph& graph, Node::Kind kind, int count);

template <class Value>
std::vector<Value> concatenated(std::vector<Value> front, const std::vector<Value>& back) {
  front.insert(front.end(), back.begin(), back.end());
  return front;
}

/// Some results as a function of some inputs that move. A call repeats their arithmetic on other values.
class Subgraph {
 public:
  Subgraph(Graph& graph, NodeIds inputs, NodeIds results);

  Row operator()(const Row& arguments) const;

 private:
  Graph& graph_;
  NodeIds inputs_, results_, order_;
};

}  // namespace covey::passes
