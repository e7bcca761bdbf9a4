#include "covey/detail/kernels/stepwise/device_refinement.hpp"

#include "covey/detail/base/transfer.hpp"

namespace covey::stepwise {
namespace {

/// In the order of Refinement's passes. float32 has no digits for a finer one.
template <class Real>
std::vector<Pass<Real>> passes_of(const Solver& solver) {
  const auto pass = [&](double factor, double onset, int fewest_steps, double per_move, double of_max_dt) {
    return Pass<Real>{
        static_cast<Real>(factor * solver.rtol),
        static_cast<Real>(factor * solver.atol),
        static_cast<Real>(onset),
        static_cast<Real>(fewest_steps),
        static_cast<Real>(per_move),
        static_cast<Real>(std::min<double>(of_max_dt * solver.max_dt, std::numeric_limits<Real>::max()))};
  };
  if (solver.allowed_error == 0) return {pass(1, 0, 0, 0, 1)};
  if (std::is_same_v<Real, float>) return {pass(1, 0, 0, 0, 1), pass(10, 1e-3, 16, 1e-3, 0.8)};
  return {pass(1, 0, 0, 0, 1), pass(50, 1e-3, 16, 1e-3, 0.8), pass(1e-2, 1e-10, 37, 1e-5, 0.55),
          pass(1e-4, 1e-15, 83, 1e-7, 0.3), pass(1e-6, 1e-20, 191, 1e-9, 0.15)};
}

}  // namespace

template <class Real>
DeviceRefinement<Real>::DeviceRefinement(const Space& space, const Solver& solver,
                                         const Ensemble<Real>& ensemble) {
  scales_.states = static_cast<int>(ensemble.states.size());
  scales_.peak_count = static_cast<int>(ensemble.peaks.size());
  scales_.peaks = upload(space, ensemble.peaks);
  if (!solver.scales_atol) return;
  passes_ = uploaded(space, "covey::kernels::passes", passes_of<Real>(solver));
  scales_.passes = passes_.data();
  scales_.shares = upload(space, ensemble.atol_shares);
  scales_.floors = upload(space, ensemble.atol_floors);
  std::vector<std::uint8_t> is_still(ensemble.states.size());
  for (const int state : solver.still_states) is_still.at(state) = 1;
  is_still_ = uploaded(space, "covey::kernels::is_still", is_still);
  scales_.is_still = is_still_.data();
  if (solver.allowed_error > 0) make_refinement(space, solver, ensemble);
}

template <class Real>
const Address<Real>* DeviceRefinement<Real>::upload(const Space& space,
                                                    const std::vector<Plane<Real>>& planes) {
  if (planes.empty()) return nullptr;
  std::vector<Address<Real>> addresses;
  addresses.reserve(planes.size());
  for (const Plane<Real>& plane : planes) addresses.push_back({plane.data()});
  return lists_.emplace_back(uploaded(space, "covey::kernels::planes", addresses)).data();
}

template <class Real>
void DeviceRefinement<Real>::make_refinement(const Space& space, const Solver& solver,
                                             const Ensemble<Real>& ensemble) {
  const Layout& layout = ensemble.layout;
  std::vector<std::uint8_t> may_grow_back(layout.states.size(), 1);
  for (const int state : solver.linear_states) may_grow_back.at(state) = 0;
  may_grow_back_ = uploaded(space, "covey::kernels::may_grow_back", may_grow_back);
  scales_.may_grow_back = may_grow_back_.data();
  scales_.share_of_traces = static_cast<Real>(std::is_same_v<Real, float> ? 1e-25 : 1e-100);

  const std::vector<Measure> measures = measures_of(layout);
  std::vector<typename Refinement<Real>::Column> columns;
  columns.reserve(ensemble.trial.size());
  for (const auto* group : {&ensemble.states, &ensemble.saved, &ensemble.outputs, &ensemble.sensitivities}) {
    for (const Plane<Real>& plane : *group)
      columns.push_back({measures[columns.size()], plane.data(), ensemble.trial[columns.size()].data()});
  }
  columns_ = uploaded(space, "covey::kernels::columns", columns);

  std::vector<Plane<Real>> inputs(ensemble.first_values.begin(),
                                  ensemble.first_values.begin() + scales_.states);
  inputs.insert(inputs.end(), ensemble.parameters.begin(), ensemble.parameters.end());
  inputs.resize(inputs.size() + 2);  // t0 and t_end
  std::vector<Plane<Real>> by_direction;
  by_direction.reserve(layout.sensitivities.size());
  for (const int input : layout.sensitivity_inputs()) by_direction.push_back(inputs[input]);

  refinement_ = {columns_.data(),
                 columns_.extent_int(0),
                 static_cast<int>(ensemble.first_values.size()),
                 passes_.extent_int(0) - 1,
                 static_cast<Real>(solver.allowed_error),
                 upload(space, ensemble.first_values),
                 upload(space, ensemble.kept_peaks),
                 upload(space, by_direction),
                 ensemble.global_error.data(),
                 ensemble.kept_elapsed.data(),
                 {}};
  for (int row = 0; row < ledger_rows; ++row) refinement_.ledger[row] = ensemble.ledger[row].data();
}

template class DeviceRefinement<double>;
template class DeviceRefinement<float>;

}  // namespace covey::stepwise
