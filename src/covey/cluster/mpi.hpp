#pragma once

// Only in a build with MPI, which defines COVEY_HAS_MPI.

#include <mpi.h>

#include "covey/detail/cluster/ranks.hpp"

namespace covey {

/// The ranks of a communicator, on a duplicate of it, so that covey's messages never meet the caller's.
/// Collective. Throws InputError unless MPI is initialised.
Ranks ranks_of(MPI_Comm communicator);

/// The duplicate that these ranks talk on. `ranks` must come from `ranks_of`.
MPI_Comm communicator_of(const Ranks& ranks);

}  // namespace covey
