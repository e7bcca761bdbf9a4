// Taylor coefficients by the recurrences of automatic differentiation, as in Griewank and Walther's
// "Evaluating Derivatives". A function u = g(a) has u' = g'(a) a', and g' comes from autodiff/rules.hpp. So
// only those whose derivatives would never close on themselves, or would cost more, have a rule here.

#include "covey/detail/passes/taylor.hpp"

#include <algorithm>
#include <map>

#include "covey/detail/base/interruption.hpp"
#include "covey/detail/passes/steepness.hpp"

namespace covey::passes {
namespace {

Traced minus(const Traced& a, const Traced& b) { return plus_product(-1, b, a); }
Traced times(const Traced& a, const Traced& b) { return plus_product(a, b, 0); }

/// A root or a power of 0 has no series. It is taken to stay 0, and the step's error shows where it does not.
Traced over_unless_zero(double numerator, const Traced& divisor) {
  return select(divisor == 0, 0, numerator / divisor);
}

/// The sum of a[j] b[k - j] for j from `first` to `last`. The terms at either end hold the newest
/// coefficients, so they come last, and the others need not wait for them.
Traced convolution(const Row& a, const Row& b, int k, int first, int last) {
  Traced sum;
  const int middle = (first + last) / 2;
  for (int reach = 0; middle - reach >= first || middle + reach < last; ++reach) {
    for (const int j : {middle - reach, middle + reach + 1}) {
      if (j >= first && j <= last) sum = plus_product(a[j], b[k - j], sum);
    }
  }
  return sum;
}

/// The same for a[j] a[k - j] from `first` to k - `first`, where each product stands twice.
Traced square(const Row& a, int k, int first) {
  Traced half;
  for (int j = (k - 1) / 2; j >= first; --j) half = plus_product(a[j], a[k - j], half);
  return plus_product(2, half, k % 2 == 0 ? times(a[k / 2], a[k / 2]) : Traced(0));
}

class SeriesWriter {
 public:
  SeriesWriter(ModelGraph& model, NodeId length) : model_(model), length_(graph_, length) {
    find_nodes();
    series_.resize(graph_.size());
    for (const NodeId id : nodes_) series_[id] = {Traced(graph_, id)};
  }

  NodeIds coefficients(int order) {
    for (int k = 1; k <= order; ++k) {
      allow_interruption();
      const Traced factor = length_ * (1.0 / k);
      for (std::size_t state = 0; state < states_.size(); ++state)
        series_[states_[state]].push_back(times(factor, series_[model_.derivatives[state]][k - 1]));
      for (const NodeId id : nodes_) {
        if (k < order && graph_[id].kind != Node::Kind::state) series_[id].push_back(coefficient(id, k));
      }
    }
    Row all;
    for (const NodeId state : states_)
      all.insert(all.end(), series_[state].begin() + 1, series_[state].end());
    return nodes_of(graph_, all);
  }

 private:
  static bool is_plain_function(const Node& node) {
    return node.operation != nullptr && node.moves && !node.is_boolean && !is_branch(node) &&
           !node.reads_table() &&
           !node.is_any_of({"+", "-", "negative", "*", "fma", "chain rule", "/", "sqrt", "log", "pow"});
  }

  /// The derivatives of functions need series too, and may bring further functions.
  void find_nodes() {
    NodeIds results = concatenated(model_.derivatives, states_);
    for (std::size_t known = 0; known < results.size();) {
      known = results.size();
      nodes_ = needed_for(graph_, results, Reach::moving_nodes);
      for (const NodeId id : nodes_) {
        if (!is_plain_function(graph_[id]) || partials_.contains(id)) continue;
        for (int argument = 0; argument < graph_[id].operation->arity(); ++argument)
          results.push_back(partials_[id].emplace_back(steepness_of(graph_, id, argument).in(graph_)));
      }
    }
  }

  Traced coefficient(NodeId id, int k) {
    const Node node = graph_[id];
    if (node.kind == Node::Kind::time) return k == 1 ? length_ : Traced(0);
    if (node.operation == nullptr || !node.moves || node.is_boolean || node.reads_table()) return 0;
    if (is_plain_function(node)) return of_function(id, k);
    if (is_branch(node)) {
      const auto [where, yes, no] = branches_of(graph_, node);
      return series_[yes][k].is(0) && series_[no][k].is(0) ? 0
                                                           : select(where, series_[yes][k], series_[no][k]);
    }
    if (node.is("log")) return times(1.0 / k, logarithmic_rates(node.operand_slots[0], k)[k]);
    return node.is("pow") ? of_power(id, k) : of_arithmetic(id, k);
  }

  Traced of_arithmetic(NodeId id, int k) {
    const Node node = graph_[id];
    const auto [first, second, third] = node.operand_slots;
    const Row& own = series_[id];
    const Row& a = series_[first];
    const Row& b = series_[second];
    if (node.is("negative")) return minus(0, a[k]);
    if (node.is("+")) return plus(a[k], b[k]);
    if (node.is("-")) return minus(a[k], b[k]);
    if (node.is("sqrt")) return times(minus(a[k], square(own, k, 1)), over_unless_zero(0.5, own[0]));
    if (node.is("/")) return times(minus(a[k], convolution(b, own, k, 1, k)), 1 / b[0]);
    const Traced addend = node.is("fma") ? series_[third][k] : 0;
    if (!node.is("chain rule") && (!graph_[first].moves || !graph_[second].moves))
      return graph_[first].moves ? plus_product(a[k], b[0], addend) : plus_product(a[0], b[k], addend);
    const Traced product = first == second ? square(a, k, 0) : convolution(a, b, k, 0, k);
    if (!node.is("chain rule") || product.is(0)) return plus(product, addend);
    return select(abs(a[0]) < HUGE_VAL, product, 0);
  }

  /// The series of a node's derivative, times the time: j times its coefficient j.
  const Row& rates(NodeId id, int k) {
    Row& known = rates_[id];
    while (std::ssize(known) <= k) known.push_back(times(known.size(), series_[id][known.size()]));
    return known;
  }

  /// The same for its logarithm, which needs no value of that.
  const Row& logarithmic_rates(NodeId id, int k) {
    Row& known = logarithmic_rates_.try_emplace(id, 1).first->second;
    const Row& a = series_[id];
    if (std::ssize(known) == k) {
      const Traced rest = minus(rates(id, k)[k], convolution(known, a, k, 1, k - 1));
      known.push_back(times(rest, over_unless_zero(1, a[0])));
    }
    return known;
  }

  Traced of_function(NodeId id, int k) {
    const Node node = graph_[id];
    Traced sum;
    for (int argument = 0; const NodeId operand : node.operands())
      sum = plus(sum, convolution(rates(operand, k), series_[partials_.at(id)[argument++]], k, 1, k));
    return times(1.0 / k, sum);
  }

  /// As exp(b log a).
  Traced of_power(NodeId id, int k) {
    const auto [base, exponent, unused] = graph_[id].operand_slots;
    const Row& of_base = logarithmic_rates(base, k);
    const Row& b = series_[exponent];
    if (!graph_[exponent].moves) return times(b[0] * (1.0 / k), convolution(of_base, series_[id], k, 1, k));
    Row logarithm{log(select(series_[base][0] == 0, 1, series_[base][0]))};
    for (int j = 1; j <= k; ++j) logarithm.push_back(times(1.0 / j, of_base[j]));
    Row& own = logarithms_of_powers_.try_emplace(id, 1).first->second;
    Traced sum = convolution(b, logarithm, k, 1, k);
    own.push_back(plus_product(b[0], of_base[k], times(k, sum)));
    return times(1.0 / k, convolution(own, series_[id], k, 1, k));
  }

  ModelGraph& model_;
  Graph& graph_ = model_.graph;
  NodeIds states_ = model_.state_inputs();
  Traced length_;
  NodeIds nodes_;
  std::vector<Row> series_;  ///< by node
  std::map<NodeId, NodeIds> partials_;
  std::map<NodeId, Row> rates_, logarithmic_rates_, logarithms_of_powers_;
};

/// The divisions and calls that the coefficients need, and that do not depend on the length.
NodeIds costly_values(const Graph& graph, const NodeIds& coefficients, NodeId length) {
  const int least_cost = equations::operation("/").cost;
  std::vector<bool> has_length(graph.size());
  has_length[length] = true;
  NodeIds values;
  for (const NodeId id : needed_for(graph, coefficients, Reach::moving_nodes)) {
    const Node& node = graph[id];
    if (node.operation == nullptr || !node.moves) continue;
    has_length[id] =
        std::ranges::any_of(node.operands(), [&](NodeId operand) { return has_length[operand]; });
    if (!has_length[id] && node.operation->cost >= least_cost) values.push_back(id);
  }
  return values;
}

}  // namespace

TaylorSeries taylor_series_of(ModelGraph& model, NodeId length, int order) {
  NodeIds coefficients = SeriesWriter(model, length).coefficients(order);
  return {concatenated(model.derivatives, costly_values(model.graph, coefficients, length)),
          std::move(coefficients)};
}

}  // namespace covey::passes
