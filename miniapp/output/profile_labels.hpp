#pragma once

#include "covey/detail/io/json.hpp"

namespace covey::app {

/// Gives a report's build, problem and result to Kokkos Tools as metadata, under keys such as
/// `covey.variant`.
void label_profile(const Json& report);

}  // namespace covey::app
