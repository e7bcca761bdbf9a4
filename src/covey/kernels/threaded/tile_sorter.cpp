#include "covey/kernels/threaded/tile_sorter.hpp"

namespace covey::threaded {
namespace {

// Sixteen bins an octave: the counts in a bin differ by 6% at most, whatever their scale.
constexpr int bins = 512;
constexpr int smallest_tile = 1024;
constexpr int samples_per_thread = 32;

struct Counts {
  int of[bins];
};

struct SortTiles {
  Timeline timeline;
  Launch launch;
  int tile_size;
  std::int32_t* map;
  int* global_counts;

  KOKKOS_FUNCTION int bin_of(int i) const {
    const int steps = launch.starts ? Kokkos::clamp(timeline.capped(timeline.request(i)), 0, launch.budget)
                                    : timeline.room(i, launch.budget);
    // A float's exponent and first four bits are a logarithm.
    constexpr int bits_of_one = 127 << 4;
    const int level = (Kokkos::bit_cast<int>(static_cast<float>(steps) + 1) >> 19) - bits_of_one;
    return bins - 1 - level;
  }

  template <class Crew>
  KOKKOS_FUNCTION void operator()(const Crew& crew) const {
    if constexpr (Crew::has_scratch) {
      sort(crew, crew.template scratch<Counts>().of);
    } else {
      sort(crew, global_counts + std::int64_t{crew.id()} * bins);
    }
  }

  template <class Crew>
  KOKKOS_FUNCTION void sort(const Crew& crew, int* counts) const {
    const Range tile = Range{0, launch.samples.count}.part(crew.id(), tile_size);
    for (int bin = crew.rank(); bin < bins; bin += crew.size()) counts[bin] = 0;
    crew.barrier();
    for (int i = tile.begin + crew.rank(); i < tile.end; i += crew.size())
      Kokkos::atomic_inc(&counts[bin_of(i)]);
    crew.barrier();

    const Range own = Range{0, bins}.share(crew);
    int total = 0;
    for (int bin = own.begin; bin < own.end; ++bin) total += counts[bin];
    int slot = tile.begin + crew.prefix(total);
    for (int bin = own.begin; bin < own.end; ++bin) {
      const int count = counts[bin];
      counts[bin] = slot;
      slot += count;
    }
    crew.barrier();
    for (int i = tile.begin + crew.rank(); i < tile.end; i += crew.size()) {
      map[Kokkos::atomic_fetch_add(&counts[bin_of(i)], 1)] = i;
    }
  }
};

}  // namespace

void TileSorter::reserve(const Space& space, int size) {
  map_ = allocate_plane<std::int32_t>(space, "covey::binning::map", size);
  counts_ = allocate_plane<int>(space, "covey::binning::counts",
                                std::size_t{bins} * divide_up(size, smallest_tile));
}

Selection TileSorter::sort(Launcher& launcher, const Timeline& timeline, const Launch& launch) {
  const int count = launch.samples.count;
  const int tile_size = Kokkos::max(launcher.crew_size(launch.policy) * samples_per_thread, smallest_tile);
  const SortTiles body{timeline, launch, tile_size, map_.data(), counts_.data()};
  launcher.launch("covey::binning::sort", launch.policy,
                  CrewKernel<SortTiles>{body, divide_up(count, tile_size), sizeof(Counts) + alignof(Counts)});
  return {map_.data(), count};
}

}  // namespace covey::threaded
