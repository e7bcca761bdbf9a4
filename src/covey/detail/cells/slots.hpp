#pragma once

// The way of a cell from the caller's arrays into a slot of an ensemble, and back.

#include "covey/detail/base/device.hpp"
#include "covey/detail/base/status.hpp"
#include "covey/detail/cells/balance.hpp"
#include "covey/detail/cells/cell_array.hpp"
#include "covey/detail/cells/cell_steps.hpp"

namespace covey::cells {

/// The planes of that ensemble. Its first slots are this rank's cells, and the rest are for guests from other
/// ranks. Those of the last four that a method lacks are null.
template <class Real>
struct Slots {
  int count, cells, states, parameters;
  Real* values;  ///< the planes of the states, and then of the parameters
  std::int64_t stride;
  Real max_dt, allowed_error;
  double *t0, *t_end;
  Status* status;
  std::int32_t *steps, *rejected, *stiffness;
  Real *step_size, *global_error;

  KOKKOS_FUNCTION Real& value(int k, int slot) const { return values[k * stride + slot]; }

  KOKKOS_FUNCTION void open(int slot, double start, double end, double step) const {
    t0[slot] = start;
    t_end[slot] = end;
    set_step(slot, KeptStep::of(step, max_dt));
  }
  /// A sample without an end fails as it starts, and so never takes a lane.
  KOKKOS_FUNCTION void close(int slot) const { t_end[slot] = NAN; }

  KOKKOS_FUNCTION void set_step(int slot, const KeptStep& kept) const {
    if (step_size != nullptr) step_size[slot] = static_cast<Real>(kept.size);
    if (stiffness != nullptr) stiffness[slot] = kept.stiffness;
  }
  KOKKOS_FUNCTION double kept_step(int slot) const {
    if (step_size == nullptr) return 0;
    return KeptStep{step_size[slot], stiffness != nullptr ? stiffness[slot] : 0}.packed();
  }
  KOKKOS_FUNCTION int rejected_steps(int slot) const { return rejected != nullptr ? rejected[slot] : 0; }
};

/// What the Integrator keeps of each cell between calls.
struct Ledger {
  double* step_sizes;
  Status* statuses;
  std::int32_t* costs;
  std::int32_t* weights;  ///< for the host to read; null without ranks
};

struct Totals {
  std::int64_t cells = 0, load = 0, steps = 0, rejected = 0, failed = 0, doubtful = 0;
};

/// What the two kernels below have in common. A CPU's work item is a run of cells, which it takes a value at
/// a time. Both layouts of an array are then read from the first-level cache.
template <class Real>
struct OverCells {
  using value_type = Totals;
  static constexpr int run_length = on_cpu ? 64 : 1;

  Slots<Real> slots;
  Ledger ledger;
  CellArrays arrays;
  double t, t_end;

  int items() const { return divide_up(slots.count, int{run_length}); }

  KOKKOS_FUNCTION static void init(Totals& totals) { totals = {}; }
  KOKKOS_FUNCTION static void join(Totals& totals, const Totals& other) {
    totals = {totals.cells + other.cells,   totals.load + other.load,
              totals.steps + other.steps,   totals.rejected + other.rejected,
              totals.failed + other.failed, totals.doubtful + other.doubtful};
  }

  /// Closes the item's slots for guests, and returns the number of its cells.
  KOKKOS_FUNCTION int cells_of(int item) const {
    const int first = item * run_length;
    const int end = Kokkos::min(first + run_length, slots.count);
    for (int slot = Kokkos::max(first, slots.cells); slot < end; ++slot) slots.close(slot);
    return Kokkos::max(Kokkos::min(end, slots.cells) - first, 0);
  }
};

template <class Real>
struct Gather : OverCells<Real> {
  using OverCells<Real>::run_length;

  KOKKOS_FUNCTION void operator()(int item, Totals& totals) const {
    const int first = item * run_length;
    const int count = this->cells_of(item);
    read(this->arrays.states, 0, this->slots.states, first, count);
    read(this->arrays.parameters, this->slots.states, this->slots.parameters, first, count);
    const Ledger& kept = this->ledger;
    for (int cell = first; cell < first + count; ++cell) {
      const bool is_active = is_in_mask(cell);
      this->slots.open(cell, this->t, is_active ? this->t_end : NAN, kept.step_sizes[cell]);
      const std::int32_t weight = is_active ? weight_of_cell(kept.costs[cell]) : 0;
      if (kept.weights != nullptr) kept.weights[cell] = weight;
      kept.statuses[cell] = is_active ? Status::running : Status::finished;
      kept.costs[cell] = 0;
      totals.cells += is_active ? 1 : 0;
      totals.load += weight;
    }
  }

  KOKKOS_FUNCTION void read(const CellPlaces& from, int first_plane, int planes, int first, int count) const {
    std::int64_t offsets[run_length];
    for (int j = 0; j < count; ++j) offsets[j] = from.offset_of(first + j);
    for (int k = 0; k < planes; ++k) {
      const Real* const values = static_cast<const Real*>(from.data) + k * from.value_stride;
      Real* const plane = &this->slots.value(first_plane + k, first);
      for (int j = 0; j < count; ++j) plane[j] = values[offsets[j]];
    }
  }

  KOKKOS_FUNCTION bool is_in_mask(int cell) const {
    const CellPlaces& mask = this->arrays.mask;
    if (mask.data == nullptr) return true;
    if (mask.value_bytes == 1) return static_cast<const std::uint8_t*>(mask.data)[mask.offset_of(cell)] != 0;
    return static_cast<const std::int32_t*>(mask.data)[mask.offset_of(cell)] != 0;
  }
};

/// Writes the cells that have ended well into the caller's array, and readies the others for a second try.
template <class Real>
struct Scatter : OverCells<Real> {
  using OverCells<Real>::run_length;

  KOKKOS_FUNCTION void operator()(int item, Totals& totals) const {
    const CellPlaces& u = this->arrays.states;
    const int first = item * run_length;
    int done[run_length];
    std::int64_t offsets[run_length];
    int count = 0;
    for (int cell = first, end = first + this->cells_of(item); cell < end; ++cell) {
      if (!settle(cell, totals)) continue;
      done[count] = cell;
      offsets[count++] = u.offset_of(cell);
    }
    for (int k = 0; k < this->slots.states; ++k) {
      Real* const values = static_cast<Real*>(u.data) + k * u.value_stride;
      const Real* const plane = &this->slots.value(k, 0);
      for (int j = 0; j < count; ++j) values[offsets[j]] = plane[done[j]];
    }
  }

  /// Returns whether the cell has just ended well.
  KOKKOS_FUNCTION bool settle(int cell, Totals& totals) const {
    const Slots<Real>& own = this->slots;
    const Ledger& kept = this->ledger;
    own.close(cell);
    if (enters_statistics(kept.statuses[cell])) return false;
    const std::int64_t attempts = std::int64_t{own.steps[cell]} + own.rejected_steps(cell);
    kept.costs[cell] =
        static_cast<std::int32_t>(Kokkos::min<std::int64_t>(kept.costs[cell] + attempts, INT32_MAX));
    totals.steps += own.steps[cell];
    totals.rejected += own.rejected_steps(cell);
    kept.statuses[cell] = own.status[cell];
    if (enters_statistics(own.status[cell])) {
      kept.step_sizes[cell] = own.kept_step(cell);
      totals.doubtful += own.global_error != nullptr && own.global_error[cell] > own.allowed_error ? 1 : 0;
      return true;
    }
    ++totals.failed;
    kept.step_sizes[cell] = 0;
    own.open(cell, this->t, this->t_end, 0);
    const CellPlaces& u = this->arrays.states;
    const Real* const start = static_cast<const Real*>(u.data) + u.offset_of(cell);
    for (int k = 0; k < own.states; ++k) own.value(k, cell) = start[k * u.value_stride];
    return false;
  }
};

/// Runs one of those kernels, and waits for it.
template <class Kernel>
Totals run(const Space& space, const std::string& label, const Kernel& kernel) {
  // Waking the other threads would cost more than so few cells.
  constexpr int most_on_caller = 512;
  Totals totals;
  if (kernel.slots.count <= most_on_caller && can_run_on_caller(space, label)) {
    for (int item = 0; item < kernel.items(); ++item) kernel(item, totals);
  } else {
    Kokkos::parallel_reduce(label, Kokkos::RangePolicy<Space, int>(space, 0, kernel.items()), kernel, totals);
    check_launches(label);
  }
  return totals;
}

}  // namespace covey::cells
