#pragma once

#include "covey/detail/codegen/request.hpp"
#include "covey/detail/run/bindings.hpp"

namespace covey {

/// The number, one a sample, whose gradient a caller asks for. It is a sum of terms: a weight times a result,
/// or times the square of that result's distance from its datum.
struct Objective {
  struct Term {
    SchemaColumn column;
    Input weight;
    std::optional<Input> datum;  ///< NaN where it is missing
  };

  enum class Route : std::uint8_t {
    fixed_step_reverse,  ///< exact for rk4's steps, and for final states alone
    forward,             ///< by sensitivities
    adjoint
  };

  std::vector<Term> terms;
  Names by;
  Route route;

  /// From valid bindings. Throws InputError if the specification's mode cannot serve them.
  Objective(const Bindings& bindings, const RunSpec& spec);

  /// The run that gives the terms.
  RunSpec spec_for(RunSpec spec) const;
  /// The model that is taped, and its adjoint. They refer to the specification's model.
  std::array<codegen::Request, 2> requests_of_adjoint(const RunSpec& spec) const;
};

/// Throws InputError if the specification has no gradient at all.
void check_gradient(const RunSpec& spec);

}  // namespace covey
