#pragma once

// What mpirun, srun and their kin say in the environment.

#include <optional>

namespace covey::app {

struct Launched {
  int rank;
  int size;  ///< 0 if the launcher does not say
};

/// Empty if no launcher started this process as one of several, or if COVEY_MPI is 0.
std::optional<Launched> launched();

/// Open MPI's mpirun, which by default binds each of one or two ranks to a single core.
bool launched_by_mpirun();

}  // namespace covey::app
