#pragma once

// What Linux says about this node. A fact that it does not give is empty, or 0.

#include <map>
#include <string>

#include "covey/detail/base/text.hpp"

namespace covey::app {

std::string cpu_model();
/// The kernel's name, release and architecture.
std::string operating_system();
std::string gpu_driver();

/// This describes the whole node, whatever part of it this process may use.
struct Topology {
  int sockets = 0;
  int cores = 0;
  int hardware_threads = 0;
  int numa_nodes = 0;
  Names caches;  ///< of the first core, as in "L2 Unified 512K"
};

Topology node_topology();

/// Those of `tuning_variable_names` that are set, with their values.
std::map<std::string, std::string> tuning_variables();

/// The id by which the batch system knows this job.
std::string job_id();

}  // namespace covey::app
