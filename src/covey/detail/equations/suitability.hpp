#pragma once

// Which methods and sensitivities typed equations can have.

#include "covey/detail/equations/equations.hpp"

namespace covey::equations {

/// The one of the highest order that suits their noise.
Scheme best_method_for_noise(const Equations& model);

/// These two say why a model cannot have a method or derivatives, and are empty if it can.
std::string objection_to_method(const Equations& model, Scheme scheme);
std::string objection_to_derivatives(const Equations& model, const Names& inputs);

/// Throws either as an InputError.
void require_suitable(const Equations& model, Scheme scheme, const Names& inputs);

/// The warning that goes with a gradient by this method; empty if it needs none.
std::string doubt_of_gradient(const Equations& model, Scheme scheme);

}  // namespace covey::equations
