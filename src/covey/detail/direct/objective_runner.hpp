#pragma once

#include "covey/detail/direct/array_runner.hpp"
#include "covey/detail/direct/objective.hpp"

namespace covey {

/// Works out an objective a tile of samples at a time, into the arrays that its bindings have.
class ObjectiveRunner : public ArrayRunner {
 public:
  /// How many samples have ended well, and yet lack a result.
  struct Gaps {
    std::int64_t without_loss = 0, without_gradient = 0;
  };

  /// `run` is these three in turn.
  virtual void rewind() = 0;
  /// Goes on from the first tile that is not done. A tile that the observer interrupts is dropped, and is not
  /// interrupted again.
  virtual RunReport evaluate(const Observer& observer) = 0;
  /// Throws RepeatInterrupted if the observer says so.
  virtual Findings review(const Notables& found, std::int64_t sample_steps, const Gaps& gaps,
                          const ColumnReader& read, const Observer& observer) = 0;

  Notables notables;  ///< of the tiles that are done
};

/// The objective may have any route but `fixed_step_reverse`.
std::unique_ptr<ObjectiveRunner> make_objective_runner(RunSpec spec, Objective objective,
                                                       const Bindings& bindings);

}  // namespace covey
