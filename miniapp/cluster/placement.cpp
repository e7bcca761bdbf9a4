#include "cluster/placement.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <nlohmann/json.hpp>

#include "cluster/job.hpp"

namespace covey::app {
namespace {

constexpr const char* advice_on_binding =
    "mpirun --map-by slot:PE=THREADS or --bind-to none, or srun --cpus-per-task=THREADS";

std::string ranks_text(const Cores& ranks) {
  return (ranks.size() == 1 ? "rank " : "ranks ") + cores_text(ranks);
}

/// Some set of cores may have more threads confined to it than it has cores.
std::string crowded_cores(const std::vector<Seat>& seats, const std::vector<int>& neighbours) {
  std::set<Cores> confines;
  for (const int rank : neighbours)
    confines.insert(seats[rank].thread_cores.begin(), seats[rank].thread_cores.end());
  for (const Cores& cores : confines) {
    std::size_t threads = 0;
    Cores ranks;
    for (const int rank : neighbours) {
      for (const Cores& own : seats[rank].thread_cores) {
        if (!std::ranges::includes(cores, own)) continue;
        ++threads;
        ranks.insert(rank);
      }
    }
    if (cores.empty() || threads <= cores.size()) continue;
    return fmt::format(
        "{} threads of {} share core{} {} of {}; ask for fewer ranks or threads (OMP_NUM_THREADS), "
        "or give each rank its cores: {}",
        threads, ranks_text(ranks), cores.size() == 1 ? "" : "s", cores_text(cores),
        printable(seats[neighbours.front()].host), advice_on_binding);
  }
  return "";
}

std::string crowded_gpu(const std::vector<Seat>& seats, const std::vector<int>& neighbours) {
  std::map<std::string, Cores> users;
  for (const int rank : neighbours) {
    if (!seats[rank].gpu_id.empty()) users[seats[rank].gpu_id].insert(rank);
  }
  for (const auto& [gpu, ranks] : users) {
    if (ranks.size() == 1) continue;
    return fmt::format("{} share GPU {} of {}; start one rank for each GPU", ranks_text(ranks), gpu,
                       printable(seats[neighbours.front()].host));
  }
  return "";
}

}  // namespace

Cores Seat::cores() const {
  Cores all;
  for (const Cores& own : thread_cores) all.insert(own.begin(), own.end());
  return all;
}

std::string cores_text(const Cores& cores) {
  std::string text;
  for (const int core : cores) {
    if (!cores.contains(core - 1)) {
      text += fmt::format("{}{}", text.empty() ? "" : ",", core);
    } else if (!cores.contains(core + 1)) {
      text += fmt::format("-{}", core);
    }
  }
  return text;
}

std::vector<Seat> all_seats(const Seat& own) {
  using nlohmann::json;
  std::string message;
  json::to_cbor(json{own.host, own.device, own.gpu_id, own.thread_cores}, message);
  std::vector<Seat> seats;
  for (const std::string& text : world().all_gather_text(message)) {
    const json seat = json::from_cbor(text);
    seats.push_back({seat[0], seat[1], seat[2], seat[3]});
  }
  return seats;
}

std::string crowding_in(const std::vector<Seat>& seats) {
  std::map<std::string, std::vector<int>> hosts;
  for (int rank = 0; rank < std::ssize(seats); ++rank) hosts[seats[rank].host].push_back(rank);
  for (const auto& host : hosts) {
    for (const auto check : {crowded_gpu, crowded_cores}) {
      if (std::string warning = check(seats, host.second); !warning.empty()) return warning;
    }
  }
  return "";
}

std::string idle_cores_in(const std::vector<Seat>& seats, int cores_of_host) {
  Cores used;
  for (const Seat& seat : seats) {
    if (seat.host == seats.front().host) used.merge(seat.cores());
  }
  if (used.empty() || std::ssize(used) >= cores_of_host) return "";
  return fmt::format("this job is bound to core{} {} of the {} on {}; to use more, run {}",
                     used.size() == 1 ? "" : "s", cores_text(used), cores_of_host,
                     printable(seats.front().host), advice_on_binding);
}

}  // namespace covey::app
