#pragma once

// Where the ranks and their threads run, and what is wrong with that.

#include <set>
#include <string>
#include <vector>

#include "covey/base/text.hpp"

namespace covey::app {

/// As the operating system numbers them: a hyperthread counts as one.
using Cores = std::set<int>;

struct Seat {
  std::string host;
  std::string device;
  std::string gpu_id;               ///< empty on a CPU
  std::vector<Cores> thread_cores;  ///< where each host thread may run

  Cores cores() const;
};

/// As in 0-3,8.
std::string cores_text(const Cores& cores);

/// Every rank's seat. Collective.
std::vector<Seat> all_seats(const Seat& own);

/// A warning, with the fix, if threads or ranks must share a core or a GPU; otherwise empty.
std::string crowding_in(const std::vector<Seat>& seats);

/// A warning, with the fix, if the ranks on the first rank's host are bound to fewer than its cores.
std::string idle_cores_in(const std::vector<Seat>& seats, int cores_of_host);

}  // namespace covey::app
