#include "output/audit.hpp"

#include <fmt/chrono.h>

#include <ctime>

#include "cluster/job.hpp"
#include "machine/host_facts.hpp"

namespace covey::app {
namespace {

Json if_known(const std::string& text) { return text.empty() ? Json() : Json(text); }
Json if_known(int count) { return count == 0 ? Json() : Json(count); }

Json topology_json() {
  const Topology topology = node_topology();
  return {{"sockets", if_known(topology.sockets)},
          {"cores", if_known(topology.cores)},
          {"hardware_threads", if_known(topology.hardware_threads)},
          {"numa_nodes", if_known(topology.numa_nodes)},
          {"caches", topology.caches}};
}

Json affinity_json(const Placement& placement) {
  Json ranks = Json::array();
  for (const Seat& seat : placement.seats) {
    ranks.push_back({{"rank", ranks.size()},
                     {"host", seat.host},
                     {"cores", seat.cores},
                     {"threads", seat.threads},
                     {"gpu", if_known(seat.gpu_id)}});
  }
  return ranks;
}

}  // namespace

Json audit_json(const Machine& machine) {
  if (!world().is_root()) return nullptr;
  const bool on_cpu = this_build().on_cpu;
  return {{"date", fmt::format("{:%FT%TZ}", fmt::gmtime(std::time(nullptr)))},
          {"job_id", if_known(job_id())},
          {"cpu", cpu_model()},
          {"gpu", on_cpu ? Json() : Json(machine.device)},
          {"gpu_driver", on_cpu ? Json() : if_known(gpu_driver())},
          {"operating_system", operating_system()},
          {"topology", topology_json()},
          {"affinity", affinity_json(machine.placement)},
          {"environment", tuning_variables()},
          {"mpi_library", if_known(mpi_library())},
          {"kokkos_configuration", kokkos_configuration()}};
}

}  // namespace covey::app
