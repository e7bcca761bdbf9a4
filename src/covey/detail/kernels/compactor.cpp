#include "covey/detail/kernels/compactor.hpp"

#include <algorithm>
#include <utility>

#include "covey/detail/base/transfer.hpp"

namespace covey {
namespace {

/// The entries that one thread handles in a row.
constexpr int run_length = on_cpu ? 1024 : 4;

struct Select {
  const Status* status;
  const std::int32_t* map;
  Range entries;
  bool running;
  std::int32_t* list;
  Counters* counters;

  KOKKOS_FUNCTION int position(int entry) const { return map != nullptr ? map[entry] : entry; }
  KOKKOS_FUNCTION int wanted(int at) const { return (status[at] == Status::running) == running ? 1 : 0; }

  KOKKOS_FUNCTION int count(Range run) const {
    int found = 0;
    for (int entry = run.begin; entry < run.end; ++entry) found += wanted(position(entry));
    return found;
  }

  /// Branch-free: an unwanted position is overwritten by the next.
  KOKKOS_FUNCTION void write(Range run, int first, int found) const {
    for (int entry = run.begin, slot = first; slot < first + found; ++entry) {
      const int at = position(entry);
      list[slot] = at;
      slot += wanted(at);
    }
  }
};

struct SelectByScan {
  Select select;

  KOKKOS_FUNCTION void operator()(int item, int& before, bool is_final) const {
    const Range run = select.entries.part(item, run_length);
    const int found = select.count(run);
    if (is_final) {
      select.write(run, before, found);
      if (run.end == select.entries.end) select.counters->next = before + found;
    }
    before += found;
  }
};

/// A scan within each team and one fetch for it. Teams' parts of the list come in any order.
struct SelectByTeams {
  Select select;

  template <class ThreadGroup>
  KOKKOS_FUNCTION void operator()(const ThreadGroup& thread_group) const {
    const Range run =
        select.entries.part(thread_group.id() * thread_group.size() + thread_group.rank(), run_length);
    const int found = select.count(run);
    select.write(run, thread_group.take(&select.counters->next, found), found);
  }
};

struct Swap {
  Plane<RawPlane> planes;
  const std::int32_t* holes;
  const std::int32_t* movers;
  Range pairs;

  template <class Word>
  KOKKOS_FUNCTION void swap_words(void* data, Range run) const {
    // The planes have other types than Word. memcpy would say so too, but a GPU splits it into bytes.
    using Alias [[gnu::may_alias]] = Word;
    auto* words = static_cast<Alias*>(data);
    for (int pair = run.begin; pair < run.end; ++pair) {
      const Word held = words[holes[pair]];
      words[holes[pair]] = words[movers[pair]];
      words[movers[pair]] = held;
    }
  }

  template <class ThreadGroup>
  KOKKOS_FUNCTION void operator()(const ThreadGroup& thread_group) const {
    const Range run = pairs.part(thread_group.id() * thread_group.size() + thread_group.rank(), run_length);
    for (int k = 0; k < planes.extent_int(0); ++k) {
      const RawPlane plane = planes[k];
      if (plane.value_bytes == 8) swap_words<std::uint64_t>(plane.data, run);
      if (plane.value_bytes == 4) swap_words<std::uint32_t>(plane.data, run);
      if (plane.value_bytes == 1) swap_words<std::uint8_t>(plane.data, run);
    }
  }
};

}  // namespace

Compactor::Compactor(Launcher& launcher, const Status* status, int size, std::vector<RawPlane> planes)
    : launcher_(launcher), status_(status), size_(size), host_planes_(std::move(planes)) {}

void Compactor::reserve_maps() {
  for (auto& map : maps_)
    map = allocate_plane<std::int32_t>(launcher_.space(), "covey::compaction::map", size_);
}

void Compactor::reserve_swaps() {
  // One View may serve as two parameters, and must then be swapped only once.
  std::ranges::sort(host_planes_, {}, &RawPlane::data);
  const auto repeats = std::ranges::unique(host_planes_, {}, &RawPlane::data);
  host_planes_.erase(repeats.begin(), repeats.end());
  planes_ = uploaded(launcher_.space(), "covey::compaction::planes", host_planes_);
  // A move swaps no more pairs than it drops samples from the extent, so all of them fit.
  holes_ = allocate_plane<std::int32_t>(launcher_.space(), "covey::compaction::holes", size_);
  movers_ = allocate_plane<std::int32_t>(launcher_.space(), "covey::compaction::movers", size_);
}

Selection Compactor::compact(const Selection& from, int running, Policy policy) {
  if (running == from.count) return from;
  std::int32_t* spare = maps_[from.map == maps_[0].data() ? 1 : 0].data();
  select(from.map, {0, from.count}, true, spare, policy);
  return {spare, running};
}

Selection Compactor::move_together(int extent, int running, Policy policy) {
  const int first = moves_.empty() ? 0 : moves_.back().end;
  select(nullptr, {0, running}, false, holes_.data() + first, policy);
  select(nullptr, {running, extent}, true, movers_.data() + first, policy);
  const Range pairs{first, first + launcher_.read().next};
  if (pairs.size() > 0) {
    moves_.push_back(pairs);
    swap_samples(pairs, policy);
  }
  return {nullptr, running};
}

void Compactor::restore_order(Policy policy) {
  for (; !moves_.empty(); moves_.pop_back()) swap_samples(moves_.back(), policy);
}

void Compactor::select(const std::int32_t* map, Range entries, bool running, std::int32_t* list,
                       Policy policy) {
  static const std::string label = "covey::compaction::select";
  const Select selection{status_, map, entries, running, list, launcher_.counters()};
  const int runs = divide_up(entries.size(), run_length);
  launcher_.rewind();
  if (policy == Policy::team) {
    launcher_.launch(label, policy,
                     GroupKernel<SelectByTeams>{{selection}, divide_up(runs, launcher_.group_size(policy))});
  } else {
    launcher_.count_launches(1);
    Kokkos::parallel_scan(label, Kokkos::RangePolicy<Space, int>(launcher_.space(), 0, runs),
                          SelectByScan{selection});
  }
}

void Compactor::swap_samples(Range pairs, Policy policy) {
  const int groups = divide_up(pairs.size(), run_length * launcher_.group_size(policy));
  launcher_.launch("covey::compaction::swap", policy,
                   GroupKernel<Swap>{{planes_, holes_.data(), movers_.data(), pairs}, groups});
}

}  // namespace covey
