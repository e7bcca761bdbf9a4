#pragma once

#include "covey/detail/cells/advance_report.hpp"
#include "covey/detail/cells/cell_array.hpp"
#include "covey/detail/cells/cell_steps.hpp"
#include "covey/detail/cluster/ranks.hpp"
#include "covey/detail/codegen/cpp_kernels.hpp"
#include "covey/detail/loops/plan.hpp"

namespace covey {

struct IntegratorOptions {
  LoopOptions loop = {};
  Ranks ranks = {};  ///< among which cells may move; making the Integrator and `advance` are then collective
};

template <class View>
CellArray cell_array_of(const View& view) {
  static_assert(Kokkos::SpaceAccessibility<Space, typename View::memory_space>::accessible,
                "covey's execution space cannot reach this View's memory");
  static_assert(View::rank >= 1 && View::rank <= CellArray::most_axes, "a View of cells has 1 to 4 axes");
  CellArray array{const_cast<typename View::non_const_value_type*>(view.data()),
                  sizeof(typename View::value_type), static_cast<int>(View::rank)};
  for (int axis = 0; axis < array.rank; ++axis) {
    array.extents[axis] = static_cast<std::int64_t>(view.extent(axis));
    array.strides[axis] = static_cast<std::int64_t>(view.stride(axis));
  }
  return array;
}

/// Advances the cells of a simulation, call after call, in the caller's own arrays. It must be destroyed
/// before Kokkos is finalised. docs/guide/simulation.md is its manual.
template <class Real = double>
class Integrator {
 public:
  /// Makes the kernels of the usual try, or of the `careful` one.
  using KernelMaker = std::function<std::unique_ptr<Kernels>(const Ensemble<Real>&, bool careful)>;

  /// The model is one in C++, or Equations. Throws InputError on a bad argument.
  template <class M, class Method>
  Integrator(const Space& space, const M& model, const Method& method, std::int64_t cells,
             const IntegratorOptions& options = {})
      : Integrator(space, layout_for(model), fingerprint_of(model), method, cells, options,
                   [&](const Ensemble<Real>& slots, bool careful) {
                     return make_kernels(space, model, careful ? more_careful<Real>(method) : method, slots,
                                         options.loop.team_size);
                   }) {}

  Integrator(const Space& space, Layout layout, std::uint64_t model_fingerprint, const Solver& method,
             std::int64_t cells, const IntegratorOptions& options, const KernelMaker& make);
  Integrator(Integrator&& other) noexcept;
  Integrator& operator=(Integrator&& other) noexcept;
  ~Integrator();

  /// Takes `u(cell, state)` from t to t + dt, with the parameters `p(cell, parameter)` or `p(parameter)`.
  /// Cells may have up to three axes. The work is complete on return.
  template <class States, class Parameters>
    requires Kokkos::is_view_v<States> && Kokkos::is_view_v<Parameters>
  AdvanceReport advance(const States& u, const Parameters& p, double t, double dt) {
    return advance(states_in(u), parameters_in(p), t, dt, CellArray{});
  }

  /// The same for the cells whose `mask(cell)` is not 0.
  template <class States, class Parameters, class Mask>
    requires Kokkos::is_view_v<States>
  AdvanceReport advance(const States& u, const Parameters& p, double t, double dt, const Mask& mask) {
    return advance(states_in(u), parameters_in(p), t, dt, mask_in(mask));
  }

  /// These two are for a model without parameters.
  template <class States>
  AdvanceReport advance(const States& u, double t, double dt) {
    return advance(states_in(u), CellArray{}, t, dt, CellArray{});
  }
  template <class States, class Mask>
    requires Kokkos::is_view_v<Mask>
  AdvanceReport advance(const States& u, double t, double dt, const Mask& mask) {
    return advance(states_in(u), CellArray{}, t, dt, mask_in(mask));
  }

  /// Throws InputError, before any cell is touched, on bad extents, strides or times.
  AdvanceReport advance(const CellArray& u, const CellArray& p, double t, double dt, const CellArray& mask);

  /// In place of `advance`, for a rank that cannot give its arguments. The others' call then throws.
  void withdraw();

  /// How each cell ended in the last call. One outside the mask counts as finished.
  Plane<const Status> statuses() const;
  /// The steps that each cell attempted in the last call.
  Plane<const std::int32_t> costs() const;
  /// All that the next call's results need of the earlier ones. The caller may store it, and write it back.
  Plane<double> step_sizes() const;
  /// Each cell's estimate of its error, under a method without a tolerance. It is empty under any other.
  Plane<const Real> global_errors() const;

 private:
  struct Parts;

  template <class M>
  static Layout layout_for([[maybe_unused]] const M& model) {
    if constexpr (std::is_same_v<M, Equations>) {
      return model.layout();
    } else {
      return layout_of<M>();
    }
  }

  template <class M>
  static std::uint64_t fingerprint_of([[maybe_unused]] const M& model) {
    if constexpr (std::is_same_v<M, Equations>) return model.fingerprint();
    return 0;
  }

  template <class View>
  static CellArray states_in(const View& view) {
    static_assert(
        std::is_same_v<typename View::value_type, Real>,
        "u must be writable and of the Integrator's precision; for floats, write covey::Integrator<float>");
    return cell_array_of(view);
  }
  template <class View>
  static CellArray parameters_in(const View& view) {
    static_assert(std::is_same_v<typename View::non_const_value_type, Real>,
                  "p must be of the Integrator's precision");
    return cell_array_of(view);
  }
  template <class View>
  static CellArray mask_in(const View& view) {
    static_assert(std::is_integral_v<typename View::value_type>, "a mask holds bools or integers");
    return cell_array_of(view);
  }

  std::unique_ptr<Parts> parts_;
};

extern template class Integrator<double>;
extern template class Integrator<float>;

}  // namespace covey
