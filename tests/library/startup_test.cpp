// The command's start-up and its sums, on simulated ranks.

#include <gmock/gmock.h>
#include <malloc.h>

#include <iostream>

#include "cluster/job.hpp"
#include "covey/detail/cluster/agreement.hpp"
#include "covey/detail/session/capacity.hpp"
#include "covey/detail/session/outcome.hpp"
#include "inputs_folder.hpp"
#include "machine/runtime.hpp"
#include "problems/builtin_decks.hpp"
#include "support/simulated_ranks.hpp"

namespace {
std::size_t heap_bytes = 0;
std::size_t peak_heap_bytes = 0;
}  // namespace

// The program has one thread.
[[gnu::noinline]] void* operator new(std::size_t size) {
  void* memory = std::malloc(size);
  if (memory == nullptr) throw std::bad_alloc();
  heap_bytes += ::malloc_usable_size(memory);
  peak_heap_bytes = std::max(peak_heap_bytes, heap_bytes);
  return memory;
}

[[gnu::noinline]] void operator delete(void* memory) noexcept {
  heap_bytes -= ::malloc_usable_size(memory);
  std::free(memory);
}

void operator delete(void* memory, std::size_t /*size*/) noexcept { operator delete(memory); }

namespace covey::test {
namespace {

using namespace covey::app;

/// `threads` threads of each rank, and hosts of 256 cores.
struct Binding {
  const char* name;
  int ranks_on_host;
  int threads;
  bool pins_threads;

  std::string host() const { return "node" + std::to_string(world().rank() / ranks_on_host); }

  ThreadsByCores thread_cores() const {
    ThreadsByCores groups;
    if (!pins_threads) {
      Cores all;
      for (int core = 0; core < 256; ++core) all.insert(all.end(), core);
      return {{all, threads}};
    }
    for (int thread = 0; thread < threads; ++thread)
      groups[{world().rank() % ranks_on_host * threads + thread}] = 1;
    return groups;
  }
};

struct Cost {
  double traffic, traffic_beside_root, memory;
  std::string crowding;
};

/// Every collective call of `run`, but those that need Kokkos or a checkpoint.
Cost simulate(int ranks, const Binding& binding) {
  const auto simulated = std::make_shared<SimulatedRanks>(ranks);
  set_world(Ranks(simulated));
  std::string crowding;
  const std::size_t heap_before = peak_heap_bytes = heap_bytes;
  simulated->run([&] {
    require_same_arguments(world(), {"run", COVEY_INPUTS "/from_csv.toml"});
    RunSpec deck = read_deck(COVEY_INPUTS "/from_csv.toml");
    const Neighbours neighbours = find_neighbours(binding.host(), {0});
    EXPECT_EQ(neighbours.rank_on_host, world().rank() % binding.ranks_on_host);
    EXPECT_EQ(neighbours.on_host, binding.ranks_on_host);
    const Machine machine{
        "CPU", binding.threads,    1,
        "",    neighbours.on_host, gather_placement({binding.host(), "CPU", ""}, binding.thread_cores())};
    fit_batch_to_memory(deck, machine.ranks_on_host, machine.ranks_on_gpu);
    Outcome own;
    own.repeat_seconds = {1};
    own.run.sample_steps = 3;
    own.verdict = Verdict{};
    const Outcome all = own.over(world());
    EXPECT_EQ(all.run.sample_steps, 3 * ranks);
    if (!world().is_root()) return;
    EXPECT_EQ(std::ssize(machine.placement.seats), ranks);
    EXPECT_EQ(machine.placement.seats.back().threads, binding.threads);
    crowding = machine.placement.crowding;
  });
  set_world({});
  const Cost cost{static_cast<double>(simulated->bytes_received),
                  static_cast<double>(simulated->most_received_beside_root),
                  static_cast<double>(peak_heap_bytes - heap_before), crowding};
  std::cout << binding.name << ", " << ranks << " ranks: " << cost.traffic / ranks << " bytes of traffic and "
            << cost.memory / ranks << " of memory a rank; none but the root receives over "
            << cost.traffic_beside_root << '\n';
  return cost;
}

TEST(StartUp, GrowsNoFasterThanTheRanks) {
  for (const Binding& binding :
       {Binding{"256 unbound threads", 1, 256, false}, Binding{"256 pinned threads", 1, 256, true},
        Binding{"125 ranks a host", 125, 2, true}}) {
    const Cost few = simulate(1000, binding);
    const Cost many = simulate(10'000, binding);
    EXPECT_LT(many.traffic, 10.5 * few.traffic);
    EXPECT_LT(many.memory, 10.5 * few.memory);
    EXPECT_LT(many.traffic_beside_root, 1.5 * few.traffic_beside_root);
    EXPECT_LT(many.memory, 10'000 * 100e3);
    EXPECT_EQ(many.crowding, "");
  }
}

TEST(StartUp, CountsAndNamesTheRanksThatShareAGpu) {
  // Two hosts have GPUs at the same addresses, and on each three ranks take turns at two of them.
  const auto simulated = std::make_shared<SimulatedRanks>(6);
  set_world(Ranks(simulated));
  std::vector<int> counts(6);
  std::string crowding;
  simulated->run([&] {
    const std::string host = "node" + std::to_string(world().rank() / 3);
    const std::string gpu = world().rank() % 3 == 1 ? "0000:c6:00.0" : "0000:c1:00.0";
    const int count = count_ranks_on_gpu(host, gpu);
    counts[world().rank()] = count;
    EXPECT_EQ(count_ranks_on_gpu(host, ""), 1);
    const Placement placement = gather_placement({host, "GPU", gpu}, {});
    if (world().is_root()) crowding = placement.crowding;
  });
  set_world({});
  EXPECT_THAT(counts, testing::ElementsAre(2, 1, 2, 2, 1, 2));
  EXPECT_THAT(crowding, testing::StartsWith("ranks 0,2 share GPU 0000:c1:00.0 of node0"));
}

TEST(StartUp, FindsCrowdedCores) {
  EXPECT_THAT(simulate(8, {"crowded", 2, 256, false}).crowding,
              testing::StartsWith("512 threads of ranks 0-1 share cores 0-255 of node0"));
}

}  // namespace
}  // namespace covey::test
