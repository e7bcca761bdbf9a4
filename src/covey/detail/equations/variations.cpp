#include "covey/detail/equations/variations.hpp"

#include <algorithm>

namespace covey::equations {

Variation Variations::operator[](NodeId id) {
  while (std::ssize(known_) <= id) known_.push_back(variation_of(graph_[static_cast<NodeId>(known_.size())]));
  return known_[id];
}

Variation Variations::variation_of(const Node& node) const {
  if (node.kind == Node::Kind::time) return {false, Form::straight, false};
  if (node.kind == Node::Kind::state) {
    const Node& derivative = graph_[derivatives_[node.index]];
    return derivative.is_constant() && derivative.value == 0 ? Variation{}
                                                             : Variation{false, Form::straight, true};
  }
  Variation variation;
  for (const NodeId operand : node.operands()) {
    variation.is_still = variation.is_still && known_[operand].is_still;
    variation.form = std::max(variation.form, known_[operand].form);
    variation.uses_states = variation.uses_states || known_[operand].uses_states;
  }
  if (!variation.is_still) variation.form = std::max(variation.form, form_of(node));
  return variation;
}

/// What the operation makes of straight operands.
Form Variations::form_of(const Node& node) const {
  const auto is_still = [&](int k) { return known_[node.operand_slots.at(k)].is_still; };
  if (node.is("+") || node.is("-") || node.is("negative") || node.is("if")) return Form::straight;
  if (node.is("*") || node.is("fma")) return is_still(0) || is_still(1) ? Form::straight : Form::smooth;
  if (node.is("/")) return is_still(1) ? Form::straight : Form::smooth;
  // A distance has a corner where it passes close by its point.
  constexpr std::string_view cornered[]{"abs", "min", "max", "floor", "ceil", "atan2", "hypot", "sqrt"};
  const bool has_corners =
      node.is_boolean || node.reads_table() || std::ranges::count(cornered, node.operation->name) > 0;
  return has_corners ? Form::any : Form::smooth;
}

}  // namespace covey::equations
