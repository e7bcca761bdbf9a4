#pragma once

#include "covey/detail/direct/array_runner.hpp"
#include "covey/detail/direct/objective.hpp"

namespace covey {

/// For an objective whose route is forward or the adjoint.
std::unique_ptr<ArrayRunner> make_objective_runner(RunSpec spec, Objective objective,
                                                   const Bindings& bindings);

}  // namespace covey
