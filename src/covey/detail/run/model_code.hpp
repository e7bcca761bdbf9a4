#pragma once

// The two things for which a run needs its model's own code, be that built in or typed.

#include "covey/detail/codegen/toolchain.hpp"
#include "covey/detail/deck/run_spec.hpp"
#include "covey/detail/ensemble/ensemble.hpp"
#include "covey/detail/kernels/kernels.hpp"

namespace covey {

template <class Real>
std::unique_ptr<Kernels> kernels_for(const Space& space, const RunSpec& spec, const Ensemble<Real>& ensemble,
                                     const LoopOptions& loop, const codegen::Waiting& waiting = {});

/// Draws these values, and then the states of a model that derives them.
template <class Real>
void draw_inputs(const Space& space, const RunSpec& spec, const Ensemble<Real>& ensemble,
                 const Values& values, bool only_states = false);

}  // namespace covey
