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

/// The ranks of one host, with their threads.
using Host = std::map<int, ThreadsByCores>;

/// Some set of cores may have more threads confined to it than it has cores.
std::string crowded_cores(const Host& host, const std::string& name) {
  struct Users {
    int threads = 0;
    Cores ranks;
  };
  std::map<Cores, Users> confines;
  for (const auto& [rank, groups] : host) {
    for (const auto& [cores, threads] : groups) {
      confines[cores].threads += threads;
      confines[cores].ranks.insert(rank);
    }
  }
  for (const auto& [cores, ignored] : confines) {
    if (cores.empty()) continue;
    Users within;
    // The sets are in order, so those inside this one start among its own cores.
    const auto end = confines.lower_bound({*cores.rbegin() + 1});
    for (auto inner = confines.lower_bound({*cores.begin()}); inner != end; ++inner) {
      if (!std::ranges::includes(cores, inner->first)) continue;
      within.threads += inner->second.threads;
      within.ranks.insert(inner->second.ranks.begin(), inner->second.ranks.end());
    }
    if (within.threads <= std::ssize(cores)) continue;
    return fmt::format(
        "{} threads of {} share core{} {} of {}; ask for fewer ranks or threads (OMP_NUM_THREADS), "
        "or give each rank its cores: {}",
        within.threads, ranks_text(within.ranks), cores.size() == 1 ? "" : "s", cores_text(cores),
        printable(name), advice_on_binding);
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

template <class Value>
std::string packed(const Value& value) {
  std::string message;
  nlohmann::json::to_cbor(nlohmann::json(value), message);
  return message;
}

Cores all_cores(const ThreadsByCores& threads) {
  Cores all;
  for (const auto& group : threads) all.insert(group.first.begin(), group.first.end());
  return all;
}

}  // namespace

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

Neighbours find_neighbours(const std::string& host, const Cores& cores) {
  const Names places = world().gather(host + '\0' + cores_text(cores));
  const auto host_of = [&](std::size_t rank) { return std::string_view(places[rank].c_str()); };
  std::map<std::string_view, int> on_host;
  std::map<std::string_view, int> in_place;
  std::vector<int> rank_on_host;
  for (std::size_t rank = 0; rank < places.size(); ++rank) {
    rank_on_host.push_back(on_host[host_of(rank)]++);
    ++in_place[places[rank]];
  }
  const std::string answer = world().scatter([&](int rank) {
    const Neighbours neighbours{on_host[host_of(rank)], in_place[places[rank]], rank_on_host[rank]};
    return std::string(bytes::of(&neighbours));
  });
  std::string_view message = answer;
  return bytes::take<Neighbours>(message);
}

int count_ranks_on_gpu(const std::string& host, const std::string& gpu_id) {
  const Names gpus = world().gather(host + '\0' + gpu_id);
  std::map<std::string_view, int> users;
  for (const std::string& gpu : gpus) ++users[gpu];
  const int count = std::stoi(world().scatter([&](int rank) { return std::to_string(users[gpus[rank]]); }));
  return gpu_id.empty() ? 1 : count;
}

Placement gather_placement(const Seat& own, const ThreadsByCores& threads) {
  using nlohmann::json;
  int count = 0;
  for (const auto& group : threads) count += group.second;
  Placement placement;
  std::map<std::string, std::vector<int>> hosts;
  const json seat{own.host, own.device, own.gpu_id, cores_text(all_cores(threads)), count};
  for (const std::string& message : world().gather(packed(seat))) {
    const json other = json::from_cbor(message);
    hosts[other[0]].push_back(static_cast<int>(placement.seats.size()));
    placement.seats.push_back({other[0], other[1], other[2], other[3], other[4]});
  }

  // Unpacked, a rank's cores take a hundred times the memory. So hosts come one at a time, and each kind
  // once.
  const Names bindings = world().gather(packed(threads));
  std::set<std::vector<std::string_view>> kinds_seen;
  for (const auto& [name, ranks] : hosts) {
    if (placement.crowding.empty()) placement.crowding = crowded_gpu(placement.seats, ranks);
    std::vector<std::string_view> kind;
    for (const int rank : ranks) kind.emplace_back(bindings[rank]);
    const bool has_root = ranks.front() == 0;
    if (!kinds_seen.insert(kind).second && !has_root) continue;
    Host host;
    for (const int rank : ranks) {
      json::from_cbor(bindings[rank]).get_to(host[rank]);
      if (has_root) placement.used_on_first_host.merge(all_cores(host[rank]));
    }
    if (placement.crowding.empty()) placement.crowding = crowded_cores(host, name);
  }
  return placement;
}

std::string Placement::idle_cores(int cores_of_host) const {
  const Cores& used = used_on_first_host;
  if (used.empty() || std::ssize(used) >= cores_of_host) return "";
  return fmt::format("this job is bound to core{} {} of the {} on {}; to use more, run {}",
                     used.size() == 1 ? "" : "s", cores_text(used), cores_of_host,
                     printable(seats.front().host), advice_on_binding);
}

}  // namespace covey::app
