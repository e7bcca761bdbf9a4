#pragma once

// This process among the others that a launcher started. Without a launcher, MPI is never initialised.

#include <string>

#include "covey/detail/base/text.hpp"
#include "covey/detail/cluster/ranks.hpp"

namespace covey::app {

#ifdef COVEY_HAS_MPI
inline constexpr bool has_mpi = true;
#else
inline constexpr bool has_mpi = false;
#endif

/// This process alone, until `start_job`.
const Ranks& world();
/// For `start_job`, and for a simulation of many ranks.
void set_world(Ranks ranks);

/// Whether this is the one process that gives the job's messages. It may be asked before `start_job`.
bool speaks_for_job();

/// Only the root keeps its standard output. Throws InputError if the launcher's processes cannot join.
void start_job();

/// Waits for the other ranks.
void end_job();

/// Ends the job with one message, whether one rank has failed, several or all. Returns `status`, unless
/// the job has to be aborted with it.
int fail_job(const std::string& message, int status);

/// Its name and version, as it gives them; empty in a build without MPI.
std::string mpi_library();

}  // namespace covey::app
