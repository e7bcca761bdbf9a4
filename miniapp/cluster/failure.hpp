#pragma once

// How ranks that have failed agree on one speaker, with no help from those that are still working.

#include "covey/cluster/mpi.hpp"

namespace covey::app {

/// Waits half a second for all the others to fail too, as they do on a bad deck.
bool all_have_failed(MPI_Comm channel);

/// Returns at once on one of the ranks that have failed. The rest wait to be ended by its abort.
void await_turn_to_speak(MPI_Comm channel);

}  // namespace covey::app
