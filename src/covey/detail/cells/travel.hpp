#pragma once

#include "covey/detail/cells/slots.hpp"
#include "covey/detail/cluster/ranks.hpp"

namespace covey::cells {

/// Copies slots to records or back. A record is a cell on its way to another rank, or on its way home.
template <class Real>
struct MoveRecords {
  static constexpr int times_and_step = 3;
  static constexpr int results = 5;

  Slots<Real> slots;
  double* records;
  const std::int32_t* picked;  ///< the cells of the records; null for the guests' slots in their order
  bool goes_home;
  const double* kept_steps;  ///< the Ledger's

  KOKKOS_FUNCTION int planes() const { return slots.states + (goes_home ? 0 : slots.parameters); }
  KOKKOS_FUNCTION int width() const { return planes() + (goes_home ? int{results} : int{times_and_step}); }

  KOKKOS_FUNCTION void operator()(int number) const {
    const int slot = picked != nullptr ? picked[number] : slots.cells + number;
    double* const record = records + std::int64_t{number} * width();
    const bool leaves = (picked != nullptr) != goes_home;
    for (int k = 0; k < planes(); ++k) {
      if (leaves) record[k] = slots.value(k, slot);
      if (!leaves) slots.value(k, slot) = static_cast<Real>(record[k]);
    }
    leaves ? pack(slot, record + planes()) : unpack(slot, record + planes());
  }

  KOKKOS_FUNCTION void pack(int slot, double* rest) const {
    if (goes_home) {
      rest[0] = slots.kept_step(slot);
      rest[1] = slots.steps[slot];
      rest[2] = slots.rejected_steps(slot);
      rest[3] = static_cast<int>(slots.status[slot]);
      rest[4] = slots.global_error != nullptr ? slots.global_error[slot] : 0;
    } else {
      rest[0] = kept_steps[slot];
      rest[1] = slots.t0[slot];
      rest[2] = slots.t_end[slot];
      slots.close(slot);
    }
  }

  KOKKOS_FUNCTION void unpack(int slot, const double* rest) const {
    if (!goes_home) return slots.open(slot, rest[1], rest[2], rest[0]);
    slots.set_step(slot, KeptStep::of(rest[0], Real(HUGE_VAL)));
    slots.steps[slot] = static_cast<std::int32_t>(rest[1]);
    if (slots.rejected != nullptr) slots.rejected[slot] = static_cast<std::int32_t>(rest[2]);
    slots.status[slot] = static_cast<Status>(static_cast<int>(rest[3]));
    if (slots.global_error != nullptr) slots.global_error[slot] = static_cast<Real>(rest[4]);
  }
};

/// Sends costly cells to ranks with less to do, and brings them home. All its calls are collective.
template <class Real>
class Travel {
 public:
  /// The slots that each rank needs for guests. The cells that move are the costly ones, and so are few.
  static int room_for(const Ranks& ranks, std::int64_t cells, int values) {
    if (ranks.size() == 1) return 0;
    const std::int64_t most_in_message = INT32_MAX / (values + MoveRecords<Real>::results);
    return static_cast<int>(std::min(ranks.sum(cells) / ranks.size() / 2 + 64, most_in_message));
  }

  Travel(const Space& space, Ranks ranks, const Slots<Real>& slots, const double* kept_steps)
      : space_(space),
        ranks_(std::move(ranks)),
        slots_(slots),
        kept_steps_(kept_steps),
        loads_(ranks_.size()),
        weights_("covey::cells::weights", slots.cells),
        picked_("covey::cells::picked", slots.cells),
        records_("covey::cells::records",
                 std::size_t(std::max(slots.cells, room())) *
                     (slots.states + slots.parameters + MoveRecords<Real>::results)) {
    routes_.reserve(ranks_.size());
  }

  std::int32_t* weights() const { return weights_.data(); }
  int sent() const { return sends() ? moved_ : 0; }
  int received() const { return moved_ - sent(); }

  /// For a rank whose arguments were bad, in place of `depart`, so that the others do not wait for it.
  void withdraw() { ranks_.transport()->all_gather(-1, loads_); }

  /// Throws InputError if a rank has withdrawn.
  void depart(std::int64_t load) {
    ranks_.transport()->all_gather(load, loads_);
    if (const auto least = std::ranges::min_element(loads_); *least < 0)
      throw InputError("rank " + std::to_string(least - loads_.begin()) + " gave bad arguments to advance");
    find_routes(loads_, ranks_.rank(), room(), routes_);
    if (sends()) pick_cells({weights_.data(), weights_.size()}, routes_, {picked_.data(), picked_.size()});
    exchange(false);
  }

  /// Returns the steps that this rank has attempted for others, less those that others have for it.
  std::int64_t come_home() {
    exchange(true);
    const MoveRecords<Real> move = mover(true);
    double attempts = 0;
    for (std::int64_t number = 0; number < moved_; ++number) {
      const double* const rest = records_.data() + number * move.width() + move.planes();
      attempts += rest[1] + rest[2];
    }
    return static_cast<std::int64_t>(sends() ? -attempts : attempts);
  }

 private:
  /// Both kernels and MPI can reach this memory.
  template <class T>
  using Pinned = Kokkos::View<T*, Kokkos::SharedHostPinnedSpace>;

  int room() const { return slots_.count - slots_.cells; }
  bool sends() const { return !routes_.empty() && routes_[0].sends; }
  MoveRecords<Real> mover(bool goes_home) const {
    return {slots_, records_.data(), sends() ? picked_.data() : nullptr, goes_home, kept_steps_};
  }

  void exchange(bool goes_home) {
    const MoveRecords<Real> move = mover(goes_home);
    const bool leaves = sends() != goes_home;
    if (leaves) launch(move);
    const std::size_t width = move.width();
    std::span<double> rest(records_.data(), records_.size());
    for (Route& route : routes_) {
      if (leaves) {
        ranks_.transport()->send_numbers(route.peer, rest.first(route.cells * width));
      } else {
        const std::size_t most = goes_home ? route.cells : route.most_cells;
        route.cells = static_cast<int>(
            ranks_.transport()->receive_numbers(route.peer, rest.first(most * width)) / width);
      }
      rest = rest.subspan(route.cells * width);
    }
    if (!leaves) launch(move);
  }

  void launch(const MoveRecords<Real>& move) {
    static const std::string label = "covey::cells::move";
    moved_ = 0;
    for (const Route& route : routes_) moved_ += route.cells;
    if (moved_ == 0) return;
    Kokkos::parallel_for(label, Kokkos::RangePolicy<Space, int>(space_, 0, moved_), move);
    wait_for(space_, label);
  }

  Space space_;
  Ranks ranks_;
  Slots<Real> slots_;
  const double* kept_steps_;
  std::vector<std::int64_t> loads_;
  std::vector<Route> routes_;
  Pinned<std::int32_t> weights_, picked_;
  Pinned<double> records_;
  int moved_ = 0;
};

}  // namespace covey::cells
