#pragma once

// The table of methods. A new one needs a value of Scheme, a row here, and its coefficients in
// explicit_tableaux.hpp or rosenbrock_tableaux.hpp, or its increment in passes/increments.cpp.

#include <array>
#include <cstdint>
#include <string_view>

namespace covey {

/// docs/guide/methods.md helps to choose.
enum class Scheme : std::uint8_t {
  rk4,
  dopri5,
  rkf78,
  rodas4,
  tsit5,
  dop853,
  rodas5p,
  automatic,
  euler,
  milstein,
  sra1,
  verlet,
  symplectic4,
  taylor
};

/// Which stepper reads a method's tableau. An `increment` method has none: a pass turns the model's right
/// sides into the mean derivatives of a whole step. Nor has `taylor`, whose series is a pass too.
enum class StepperKind : std::uint8_t { runge_kutta, rosenbrock, increment, taylor };

struct MethodFacts {
  std::string_view name;
  StepperKind stepper;
  bool is_adaptive;
  int error_power;  ///< of the step size in the error estimate; 0 if it follows the tolerance
  int most_growth;  ///< the largest factor by which a step may be longer than the last
  /// By which the tangents' error must exceed the states' to reject a step. rkf78's estimate runs low.
  int tangent_lead = 1000;
};

/// The rows stand in the order of Scheme.
inline constexpr std::array method_table{
    MethodFacts{"rk4", StepperKind::runge_kutta, false, 4, 10},
    MethodFacts{"dopri5", StepperKind::runge_kutta, true, 5, 10},
    MethodFacts{"rkf78", StepperKind::runge_kutta, true, 8, 10, 100},
    MethodFacts{"rodas4", StepperKind::rosenbrock, true, 4, 6},
    MethodFacts{"tsit5", StepperKind::runge_kutta, true, 5, 10},
    MethodFacts{"dop853", StepperKind::runge_kutta, true, 8, 10},
    MethodFacts{"rodas5p", StepperKind::rosenbrock, true, 5, 6},
    MethodFacts{"auto", StepperKind::rosenbrock, true, 5, 6},
    MethodFacts{"euler", StepperKind::increment, false, 1, 1},
    MethodFacts{"milstein", StepperKind::increment, false, 1, 1},
    MethodFacts{"sra1", StepperKind::increment, false, 2, 1},
    MethodFacts{"verlet", StepperKind::increment, false, 2, 1},
    MethodFacts{"symplectic4", StepperKind::increment, false, 4, 1},
    MethodFacts{"taylor", StepperKind::taylor, true, 0, 10},
};

/// Throws std::out_of_range for a value that has no row.
constexpr const MethodFacts& facts_of(Scheme scheme) {
  return method_table.at(static_cast<std::size_t>(scheme));
}
constexpr std::string_view name_of(Scheme scheme) { return facts_of(scheme).name; }
constexpr bool needs_jacobian(Scheme scheme) { return facts_of(scheme).stepper == StepperKind::rosenbrock; }
constexpr bool takes_increments(Scheme scheme) { return facts_of(scheme).stepper == StepperKind::increment; }
/// Whether its steps come from a pass over the graph, so that a model in C++ must be recorded.
constexpr bool needs_graph(Scheme scheme) { return takes_increments(scheme) || scheme == Scheme::taylor; }
constexpr bool is_symplectic(Scheme scheme) {
  return scheme == Scheme::verlet || scheme == Scheme::symplectic4;
}
constexpr int error_power(Scheme scheme) { return facts_of(scheme).error_power; }

inline constexpr auto scheme_names = [] {
  std::array<std::string_view, method_table.size()> names;
  for (std::size_t k = 0; k < names.size(); ++k) names[k] = method_table[k].name;
  return names;
}();

}  // namespace covey
