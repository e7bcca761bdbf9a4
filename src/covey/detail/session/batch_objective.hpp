#pragma once

#include "covey/detail/direct/objective_runner.hpp"
#include "covey/detail/run/batch_runner.hpp"

namespace covey {

/// The runs of a runner's present batch, each followed by the work that fills its loss and gradient.
struct BatchObjective {
  BatchObjective(const RunSpec& spec, const Batch& batch, const Values& values, BatchRunner& runner,
                 const BatchRunner::Runs& plain);

  std::shared_ptr<ObjectiveRunner> objective;
  BatchRunner::Runs runs;
};

/// The code that a run's objective needs beside the run's own; none without one. Throws InputError if the
/// gradient's mode cannot serve.
std::vector<codegen::Request> requests_of_objective(const RunSpec& spec);

/// What Review does for a run without an objective.
Findings review_objective(const RunSpec& spec, const Notables& notables, const Summary& summary,
                          const ColumnReader& read, const Observer& observer);

}  // namespace covey
