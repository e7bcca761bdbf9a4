#include "covey/detail/equations/courses.hpp"

#include <algorithm>

namespace covey::equations {

Course Courses::operator[](NodeId id) {
  while (std::ssize(known_) <= id) known_.push_back(course_of(graph_[static_cast<NodeId>(known_.size())]));
  return known_[id];
}

Course Courses::course_of(const Node& node) const {
  if (node.kind == Node::Kind::time) return {false, Form::straight, false};
  if (node.kind == Node::Kind::state) {
    const Node& slope = graph_[slopes_[node.index]];
    return slope.is_constant() && slope.value == 0 ? Course{} : Course{false, Form::straight, true};
  }
  Course course;
  for (const NodeId operand : node.operands()) {
    course.is_still = course.is_still && known_[operand].is_still;
    course.form = std::max(course.form, known_[operand].form);
    course.uses_states = course.uses_states || known_[operand].uses_states;
  }
  if (!course.is_still) course.form = std::max(course.form, form_of(node));
  return course;
}

/// What the operation makes of straight operands.
Form Courses::form_of(const Node& node) const {
  const auto is_still = [&](int k) { return known_[node.operand_slots.at(k)].is_still; };
  if (node.is("+") || node.is("-") || node.is("negative") || node.is("if")) return Form::straight;
  if (node.is("*") || node.is("fma")) return is_still(0) || is_still(1) ? Form::straight : Form::smooth;
  if (node.is("/")) return is_still(1) ? Form::straight : Form::smooth;
  // A distance has a corner where it passes close by its point.
  constexpr std::string_view cornered[]{"abs", "min", "max", "floor", "ceil", "atan2", "hypot", "sqrt"};
  const bool has_corners =
      node.is_truth || node.reads_table() || std::ranges::count(cornered, node.operation->name) > 0;
  return has_corners ? Form::any : Form::smooth;
}

}  // namespace covey::equations
