#pragma once

// Where the ranks and their threads run, and what is wrong with that. Only the root hears from every rank, so
// that memory and traffic grow no faster than the ranks.

#include <map>
#include <set>
#include <string>
#include <vector>

#include "covey/detail/base/text.hpp"

namespace covey::app {

/// Cores as the operating system numbers them: a hyperthread counts as one.
using Cores = std::set<int>;
/// How many of a rank's threads may run on each set of cores.
using ThreadsByCores = std::map<Cores, int>;

/// A list of cores as text, such as 0-3,8.
std::string cores_text(const Cores& cores);

/// A rank among those on its host. The counts include it.
struct Neighbours {
  int on_host = 1;
  int on_same_cores = 1;
  int rank_on_host = 0;
};

/// Collective.
Neighbours find_neighbours(const std::string& host, const Cores& cores);

/// Collective. The ranks on this one's GPU, itself among them. It is 1 if the GPU has no id.
int count_ranks_on_gpu(const std::string& host, const std::string& gpu_id);

/// What the report says of a rank.
struct Seat {
  std::string host;
  std::string device;
  std::string gpu_id;  ///< empty on a CPU
  std::string cores = {};
  int threads = 0;
};

struct Placement {
  std::vector<Seat> seats;  ///< of every rank
  /// A warning, with the fix, if threads or ranks must share a core or a GPU; otherwise empty.
  std::string crowding;
  Cores used_on_first_host;

  /// A warning, with the fix, if the ranks on the root's host are bound to fewer than its cores.
  std::string idle_cores(int cores_of_host) const;
};

/// Collective, and empty on all but the root. It fills in each seat's cores and threads.
Placement gather_placement(const Seat& own, const ThreadsByCores& threads);

}  // namespace covey::app
