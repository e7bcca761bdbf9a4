#pragma once

// Which methods and sensitivities typed equations can have.

#include "covey/equations/equations.hpp"

namespace covey::equations {

/// rk4, unless they have noise or algebraic states.
Scheme default_method(const Equations& model);

/// These two are empty if there is none.
std::string objection_to_method(const Equations& model, Scheme scheme);
std::string objection_to_derivatives(const Equations& model, const Names& inputs);

/// Throws either as an InputError.
void require_suitable(const Equations& model, Scheme scheme, const Names& inputs);

}  // namespace covey::equations
