#include "covey/detail/statistics/find_notables.hpp"

#include "covey/detail/base/transfer.hpp"
#include "covey/detail/ensemble/schema.hpp"

namespace covey {
namespace {

template <class Real>
struct FindNotables {
  using value_type = Notables;
  static constexpr int run_length = on_cpu ? 2048 : 1;

  struct Sensitivity {
    const Real* data;
    const Real* subject;  ///< where this is absent, so is its sensitivity

    KOKKOS_FUNCTION bool is_bad(int i) const { return 0 * data[i] != 0 && 0 * subject[i] == 0; }
  };

  Batch batch;
  const Status* status;
  const std::int32_t* steps;
  const Real* columns[Notables::watched_columns];
  int column_count;
  const Sensitivity* sensitivities;
  int sensitivity_count;
  const Real* global_error = nullptr;
  const std::int32_t *worst_column = nullptr, *is_unmended = nullptr;

  KOKKOS_FUNCTION void operator()(int item, Notables& found) const {
    const int first = item * run_length;
    const int end = Kokkos::min(first + run_length, static_cast<int>(batch.size));
    for (int k = 0; k < column_count; ++k) {
      note_greatest(first, end, columns[k], 1, found.extremes[2 * k]);
      note_greatest(first, end, columns[k], -1, found.extremes[2 * k + 1]);
    }
    note_greatest(first, end, steps, 1, found.extremes[2 * Notables::watched_columns]);
    bool has_bad_sensitivity[run_length] = {};
    for (int k = 0; k < sensitivity_count; ++k) {
      const Sensitivity sensitivity = sensitivities[k];
      for (int i = first; i < end; ++i) has_bad_sensitivity[i - first] |= sensitivity.is_bad(i);
    }
    for (int i = first; i < end; ++i) {
      if (status[i] > Status::stopped) {
        add(found.by_status[static_cast<int>(status[i])], i);
      } else if (has_bad_sensitivity[i - first]) {
        add(found.with_non_finite_sensitivity, i);
      }
      if (global_error == nullptr || status[i] > Status::stopped) continue;
      if (is_unmended[i] != 0) add(found.unmended, i);
      // A checkpoint's manifest cannot hold an infinity.
      const double error = Kokkos::min<double>(global_error[i], 1);
      if (error >= found.global_error.value) found.add_error({error, batch.index_at(i)}, worst_column[i]);
    }
  }

  KOKKOS_FUNCTION static void init(Notables& found) { found = {}; }
  KOKKOS_FUNCTION static void join(Notables& found, const Notables& other) { found += other; }

  KOKKOS_FUNCTION void add(Notables::Group& group, int i) const { group.add({1, batch.index_at(i)}); }

  template <class Value>
  KOKKOS_FUNCTION void note_greatest(int first, int end, const Value* values, double sign,
                                     Notables::Greatest& greatest) const {
    // Most runs hold no new extreme, and this test vectorises.
    const double bar = greatest.index == Notables::none ? -HUGE_VAL : greatest.value;
    const bool wins_ties = batch.index_at(first) < greatest.index;
    int rivals = 0;
    for (int i = first; i < end; ++i)
      rivals |= int(sign * values[i] > bar) | (int(wins_ties) & int(sign * values[i] == bar));
    for (int i = first; i < end && rivals != 0; ++i) {
      const double value = sign * values[i];
      if (value >= bar && status[i] <= Status::stopped && is_finite(value))
        greatest.add({value, batch.index_at(i)});
    }
  }
};

}  // namespace

template <class Real>
Notables find_notables(const Space& space, const Ensemble<Real>& ensemble) {
  using Kernel = FindNotables<Real>;
  std::vector<const Real*> columns;
  for (const auto* group : {&ensemble.states, &ensemble.outputs, &ensemble.sensitivities}) {
    for (const Plane<Real>& plane : *group) columns.push_back(plane.data());
  }
  std::vector<const Real*> all_subjects;
  for_each_sensitivity(ensemble.layout, [&](Role role, std::size_t position, std::size_t /*input*/) {
    const auto& subjects = role == Role::saved    ? ensemble.saved
                           : role == Role::output ? ensemble.outputs
                                                  : ensemble.states;
    all_subjects.push_back(subjects[position].data());
  });
  std::vector<typename Kernel::Sensitivity> addresses;
  addresses.reserve(all_subjects.size());
  for (const Real* subject : all_subjects)
    addresses.push_back({ensemble.sensitivities[addresses.size()].data(), subject});
  const auto sensitivities = uploaded(space, "covey::statistics::sensitivities", addresses);

  const int count = std::min(static_cast<int>(columns.size()), int{Notables::watched_columns});
  Kernel kernel{ensemble.batch, ensemble.status.data(), ensemble.steps.data(),      {},
                count,          sensitivities.data(),   sensitivities.extent_int(0)};
  for (int k = 0; k < count; ++k) kernel.columns[k] = columns[k * columns.size() / count];
  if (ensemble.layout.is_refined) {
    kernel.global_error = ensemble.global_error.data();
    kernel.worst_column = ensemble.ledger[worst_column_row].data();
    kernel.is_unmended = ensemble.ledger[is_unmended_row].data();
  }
  Notables found;
  const int items = divide_up(static_cast<int>(ensemble.batch.size), Kernel::run_length);
  if (on_cpu && items <= 1) {
    kernel(0, found);
    return found;
  }
  Kokkos::parallel_reduce("covey::statistics::notables", Kokkos::RangePolicy<Space, int>(space, 0, items),
                          kernel, found);
  check_launches("covey::statistics::notables");
  return found;
}

template Notables find_notables(const Space&, const Ensemble<double>&);
template Notables find_notables(const Space&, const Ensemble<float>&);

}  // namespace covey
