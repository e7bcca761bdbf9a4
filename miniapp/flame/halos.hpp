#pragma once

#include "covey/covey.hpp"
#include "flame/block.hpp"

#ifdef COVEY_HAS_MPI
#include "covey/cluster/mpi.hpp"
#endif

namespace covey::flame {

/// A block's states as u(i, j, state), with one ghost cell on each side.
using Field = Kokkos::View<double***, Space::memory_space>;

/// The cells along a block's four sides, side after side.
using Rim = Kokkos::View<double* [state_count], Kokkos::LayoutRight, Space::memory_space>;

/// Copies a block's outermost cells into a rim, or a rim into the ghost cells on the opposite sides.
struct CopyRim {
  Field u;
  Rim rim;
  int nx, ny;
  bool fills_ghosts;

  KOKKOS_FUNCTION void operator()(int place) const {
    const bool is_across_x = place < 2 * ny;
    const int length = is_across_x ? ny : nx;
    const int depth = is_across_x ? nx : ny;
    const int offset = is_across_x ? place : place - 2 * ny;
    const bool is_high = offset >= length;
    const int along = 1 + offset % length;
    const int own = is_high ? depth : 1;
    const int ghost = is_high ? 0 : depth + 1;
    const int across = fills_ghosts ? ghost : own;
    for (int state = 0; state < state_count; ++state) {
      double& value = is_across_x ? u(across, along, state) : u(along, across, state);
      if (fills_ghosts) {
        value = rim(place, state);
      } else {
        rim(place, state) = value;
      }
    }
  }
};

/// Fills a block's ghost cells from its neighbours. Messages go through the host, so any MPI serves a GPU.
class Halos {
 public:
  Halos(const Space& space, const Block& block, const Ranks& ranks)
      : space_(space),
        block_(block),
        rim_(Kokkos::view_alloc(space, "covey::flame::halos::rim"), 2 * (block.cells[0] + block.cells[1])),
        sent_("covey::flame::host_sent", rim_.extent(0)),
        received_("covey::flame::host_received", rim_.extent(0)),
        ranks_(ranks) {
#ifdef COVEY_HAS_MPI
    // A communicator of their own keeps these messages apart from the integrator's.
    if (ranks.size() > 1) ranks_ = ranks_of(communicator_of(ranks));
#endif
  }

  /// Collective. A rank alone is its own neighbour on every side.
  void exchange(const Field& u) {
    const Kokkos::RangePolicy<Space> places(space_, 0, rim_.extent_int(0));
    const auto [nx, ny] = block_.cells;
    Kokkos::parallel_for("covey::flame::halos::pack", places, CopyRim{u, rim_, nx, ny, false});
    if (ranks_.size() > 1) trade_rims();
    Kokkos::parallel_for("covey::flame::halos::unpack", places, CopyRim{u, rim_, nx, ny, true});
  }

 private:
  using HostRim = Kokkos::View<Rim::data_type, Rim::array_layout, Kokkos::HostSpace>;

  void trade_rims() {
#ifdef COVEY_HAS_MPI
    Kokkos::deep_copy(space_, sent_, rim_);
    space_.fence("covey::flame::halos::send");
    std::array<MPI_Request, 2 * side_count> requests{};
    for (int side = 0, first = 0; side < side_count; ++side) {
      const int length = block_.cells[1 - side / 2];
      MPI_Irecv(&received_(first, 0), length * state_count, MPI_DOUBLE, block_.neighbours[opposite(side)],
                side, communicator_of(ranks_), &requests[side]);
      MPI_Isend(&sent_(first, 0), length * state_count, MPI_DOUBLE, block_.neighbours[side], side,
                communicator_of(ranks_), &requests[side_count + side]);
      first += length;
    }
    MPI_Waitall(2 * side_count, requests.data(), MPI_STATUSES_IGNORE);
    Kokkos::deep_copy(space_, rim_, received_);
#endif
  }

  Space space_;
  Block block_;
  Rim rim_;
  HostRim sent_, received_;
  Ranks ranks_;
};

}  // namespace covey::flame
