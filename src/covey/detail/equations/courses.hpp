#pragma once

#include "covey/detail/equations/graph.hpp"
#include "covey/detail/models/trigger.hpp"

namespace covey::equations {

/// How a value changes along one step.
struct Course {
  bool is_still = true;
  Form form = Form::straight;
  bool uses_states = false;  ///< of those that change
};

/// The course of each node of a graph, which may go on growing. A state whose right side is 0 is still, and
/// so is a mode.
class Courses {
 public:
  Courses(const Graph& graph, NodeIds slopes) : graph_(graph), slopes_(std::move(slopes)) {}

  Course operator[](NodeId id);

 private:
  Course course_of(const Node& node) const;
  Form form_of(const Node& node) const;

  const Graph& graph_;
  NodeIds slopes_;
  std::vector<Course> known_;
};

}  // namespace covey::equations
