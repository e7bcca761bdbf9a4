#pragma once

#include <string>

#include "covey/detail/equations/equations.hpp"
#include "covey/detail/methods/solver.hpp"

namespace covey::codegen {

/// The one function that a compiled model exports. typed_kernels.hpp has its type.
inline constexpr const char* entry_point = "covey_make_kernels";

/// All of a run's settings that need a compilation of their own.
struct KernelChoice {
  Scheme scheme = Scheme::rk4;
  bool saves_times = false;  ///< or watches them otherwise: see Layout::watches_times
  bool float32 = false;
  int directions = 0;
  bool linear = false;
  bool reverse = false;

  static KernelChoice of(const Solver& solver, const Layout& layout, bool float32) {
    return {solver.scheme, layout.watches_times(), float32, static_cast<int>(layout.sensitivities.size()),
            solver.linear};
  }
};

/// C++ for the model and for those kernels, as a GPU needs it. It is made from the graph alone, so no name or
/// other text of the user's is in it, and no setting that can change without a new compilation.
std::string model_source(const Equations& model, const KernelChoice& choice);

/// The same for the model's functions after a pass.
std::string model_source(const Equations& model, const equations::Graph& graph,
                         const equations::ModelFunctions& functions, const KernelChoice& choice);

inline std::string model_source(const Equations& model, Scheme scheme, bool saves_times, bool float32) {
  return model_source(model, {scheme, saves_times, float32});
}

/// The same for a model of covey/models/, whose kernels the library holds only without sensitivities or the
/// one-step matrix.
std::string builtin_source(const std::string& name, const Layout& layout, const KernelChoice& choice);

/// The multiplies, adds and FMAs in one evaluation of the right sides.
int derivative_instructions(const Equations& model);
/// Those of them that are plain additions or subtractions.
int derivative_additions(const Equations& model);

}  // namespace covey::codegen
