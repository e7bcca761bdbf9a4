#pragma once

#include "covey/deck/run_spec.hpp"
#include "covey/equations/toolchain.hpp"

namespace covey {

/// The C++ of a run that needs the compiler.
std::string source_of(const RunSpec& spec);

/// Collective. Puts the run's equations in every rank's cache, unless they are there, and returns their file.
std::filesystem::path compile_equations(const RunSpec& spec, const equations::Waiting& waiting = {});

}  // namespace covey
