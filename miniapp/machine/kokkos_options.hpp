#pragma once

#include "covey/detail/base/text.hpp"

namespace covey::app {

/// Throws InputError on an option that Kokkos would pass over with a warning, or abort on.
void check_kokkos_options(const Names& options);

}  // namespace covey::app
