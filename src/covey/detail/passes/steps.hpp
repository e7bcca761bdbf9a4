#pragma once

// Whole steps as graphs, from the texts in methods/steps_on_rows.hpp and quiet_step.hpp.

#include <algorithm>

#include "covey/detail/methods/methods.hpp"
#include "covey/detail/passes/model_graph.hpp"

namespace covey::passes {

class Steps {
 public:
  explicit Steps(ModelGraph& model);

  /// What rk4 keeps of a step's length.
  static Row rk4_lengths(const Traced& h);
  Row rk4(const Traced& t, const Row& lengths, const Row& y) const;

  /// One turn of ModelOnRows::quiet_steps, or of Increments with these normals.
  void quiet_step(const Traced& turn, const Row& normals, Row& clock, Row& ahead, Row& kept) const;

  /// The weights are those of the states, and then of these constants.
  Row rk4_back(const Traced& t, const Row& lengths, const Row& y, const NodeIds& constants,
               const Row& weights) const;

  /// As OneStepMatrix: the length, and then the matrix without its I.
  Row one_step_matrix(const Traced& h) const;
  static Row linear(const Row& length_and_matrix, const Row& y);

  /// As ExplicitStepper. It appends the other stages to the first, and returns the solution.
  Row explicit_step(Scheme scheme, const Traced& t, const Traced& h, const Row& y, Row& stages) const;

 private:
  Traced stays_quiet(const Traced& t, const Row& clock, const Row& y, Row derivatives, const Row& next) const;
  Traced keeps_pace(const Traced& t, const Traced& h, const Row& y, const Row& next) const;
  Row derivatives_at(const Traced& t, const Row& y) const { return derivative_(concatenated({t}, y)); }
  /// The model's derivative, in the form that on_rows takes.
  auto derivative() const {
    return [this](const Traced& t, const Traced* y, Traced* out) {
      std::ranges::copy(derivatives_at(t, Row(y, y + model_.states())), out);
    };
  }

  ModelGraph& model_;
  NodeIds time_and_states_;
  Subgraph derivative_;
};

}  // namespace covey::passes
