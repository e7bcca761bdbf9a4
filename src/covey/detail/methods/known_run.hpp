#pragma once

// What the compiler knows of a run. On a GPU, typed equations and small models in C++ are compiled for one
// method, whose coefficients are then constants, so that the stages can stay in registers.

#include "covey/detail/base/space.hpp"
#include "covey/detail/methods/tableaux.hpp"
#include "covey/detail/models/features.hpp"

namespace covey {

template <class System>
concept KnowsRun = requires { System::Code::scheme; };

/// The system's method if that is known, and else the one given, which should need the most memory.
template <class System>
constexpr Scheme scheme_or([[maybe_unused]] Scheme largest) {
  if constexpr (KnowsRun<System>) return System::Code::scheme;
  return largest;
}

/// False if the run is known to save no times.
template <class System>
inline constexpr bool may_save_times = [] {
  if constexpr (KnowsRun<System>) return System::Code::saves_times;
  return true;
}();

/// False if nothing in the run is known to look within a step.
template <class System>
inline constexpr bool may_interpolate = may_save_times<System> || System::known.features.looks_within_steps();

/// Clang's HIP refuses a function that may throw within a device's function, even in a constant expression.
template <KnowsRun System, class Tableau>
inline constexpr Tableau known_tableau = tableau_of<Tableau, typename System::Real>(System::Code::scheme);

/// A pointer to a stepper's tableau.
template <class System, class Tableau>
class TableauOf {
 public:
  KOKKOS_FUNCTION explicit TableauOf(const Tableau& given) : given_(&given) {}

  KOKKOS_FORCEINLINE_FUNCTION const Tableau* operator->() const {
    if constexpr (KnowsRun<System>) {
      static constexpr Tableau known = known_tableau<System, Tableau>;
      return &known;
    } else {
      return given_;
    }
  }
  KOKKOS_FORCEINLINE_FUNCTION const Tableau& operator*() const { return *operator->(); }

 private:
  const Tableau* given_;
};

}  // namespace covey
