#include "cluster/failure.hpp"

#include <chrono>
#include <thread>

namespace covey::app {
namespace {

using namespace std::chrono_literals;

template <class Condition>
bool comes_true(std::chrono::milliseconds patience, Condition condition) {
  const auto deadline = std::chrono::steady_clock::now() + patience;
  while (!condition()) {
    if (std::chrono::steady_clock::now() > deadline) return false;
    std::this_thread::sleep_for(1ms);
  }
  return true;
}

bool all_arrive(MPI_Comm channel, std::chrono::milliseconds patience) {
  MPI_Request barrier = MPI_REQUEST_NULL;
  MPI_Ibarrier(channel, &barrier);
  return comes_true(patience, [&] {
    int done = 0;
    MPI_Test(&barrier, &done, MPI_STATUS_IGNORE);
    return done != 0;
  });
}

bool has_claimed(int rank, MPI_Comm channel) {
  int found = 0;
  MPI_Iprobe(rank, 0, channel, &found, MPI_STATUS_IGNORE);
  return found != 0;
}

/// The first to claim the turn has it. Of several at once, the lowest rank does.
bool wins_turn(MPI_Comm channel) {
  if (has_claimed(MPI_ANY_SOURCE, channel)) return false;
  int rank = 0;
  int size = 0;
  MPI_Comm_rank(channel, &rank);
  MPI_Comm_size(channel, &size);
  for (int other = 0; other < size; ++other) {
    if (other == rank) continue;
    MPI_Request claim = MPI_REQUEST_NULL;
    MPI_Isend(nullptr, 0, MPI_BYTE, other, 0, channel, &claim);
    MPI_Request_free(&claim);
  }
  return !comes_true(200ms, [&] {
    for (int other = 0; other <= rank; ++other) {
      if (has_claimed(other, channel)) return true;
    }
    return false;
  });
}

}  // namespace

bool all_have_failed(MPI_Comm channel) {
  // Twice, because a rank that fails late completes a barrier on which the others have already given up.
  return all_arrive(channel, 500ms) && all_arrive(channel, 2s);
}

void await_turn_to_speak(MPI_Comm channel) {
  if (!wins_turn(channel)) std::this_thread::sleep_for(20s);
}

}  // namespace covey::app
