#pragma once

// The kernels of the Code that codegen/gpu_source.cpp prints. Its source includes this alone.

#include "covey/detail/kernels/gpu/fixed_step_kernels.hpp"
#include "covey/detail/kernels/reverse/reverse_kernels.hpp"
#include "covey/detail/kernels/stepwise/gpu_kernels.hpp"
#include "covey/detail/methods/one_step_matrix.hpp"
#include "covey/detail/simd/lookup.hpp"

namespace covey {

/// Printed code as the kernels of a fixed step take a model.
template <class Code, class Real>
struct PrintedModel {
  static constexpr std::array<std::string_view, Code::shape.states> states{};
  static constexpr std::array<std::string_view, Code::shape.parameters> parameters{};
  static constexpr int own_states = Code::shape.own_states;
  static constexpr int derivative_cost = Code::shape.derivative_cost;
  static constexpr bool uses_time = Code::shape.uses_time;

  Code code;

  template <class T>
  using State = Vec<T, Code::shape.states>;
  template <class T>
  using Constants = Vec<T, Code::shape.constants>;

  template <class T>
  KOKKOS_FORCEINLINE_FUNCTION Constants<T> prepare(const Vec<T, Code::shape.parameters>& p) const {
    Constants<T> c;
    code.template call<Function::prepare, T>({p.values, c.values}, {});
    return c;
  }

  template <class T>
    requires uses_time
  KOKKOS_FORCEINLINE_FUNCTION State<T> derivative(const T& t, const State<T>& y,
                                                  const Constants<T>& c) const {
    return at(t, y, c);
  }

  template <class T>
    requires(!uses_time)
  KOKKOS_FORCEINLINE_FUNCTION State<T> derivative(const State<T>& y, const Constants<T>& c) const {
    return at(T(0), y, c);
  }

 private:
  template <class T>
  KOKKOS_FORCEINLINE_FUNCTION State<T> at(const T& t, const State<T>& y, const Constants<T>& c) const {
    State<T> out;
    code.template call<Function::derivative, T>({&t, y.values, c.values, out.values}, {});
    return out;
  }
};

/// Printed code has its own way back, and needs no tape.
template <class Code, class Real>
struct Rk4Adjoint<PrintedModel<Code, Real>, Real> {
  using M = PrintedModel<Code, Real>;
  using State = model_parts::State<M, Real>;
  using Parameters = model_parts::Parameters<M, Real>;
  using Constants = model_parts::Constants<M, Real>;

  KOKKOS_FORCEINLINE_FUNCTION static void step_back(const M& model, Real t, Real h, const State& y,
                                                    const Constants& c, State& of_state,
                                                    Constants& of_constants) {
    Real clock[clock_rows] = {};
    clock[base_row] = t;
    clock[hold_row] = 1;
    const auto with_lengths = side_by_side(c, rk4_lengths_of(h));
    auto weights = side_by_side(of_state, of_constants);
    model.code.template call<Function::step_back, Real>(
        {clock, with_lengths.values, y.values, weights.values}, {});
    of_state = part_of<State::size>(weights, 0);
    of_constants = part_of<Constants::size>(weights, State::size);
  }

  KOKKOS_FORCEINLINE_FUNCTION static Parameters of_parameters(const M& model, const Parameters& p,
                                                              const Constants& of_constants,
                                                              const State& of_state) {
    const auto weights = side_by_side(of_state, of_constants);
    Parameters sums;
    model.code.template call<Function::prepare_back, Real>({p.values, weights.values, sums.values}, {});
    return sums;
  }
};

/// Sets the states that follow from the parameters, and the tangents.
template <class Code, class Real>
struct StartStates {
  Code code;
  Vec<const Real*, Code::shape.parameters> parameters;
  Vec<Real*, Code::started> states;

  KOKKOS_FUNCTION void operator()(int i) const {
    Vec<Real, Code::shape.parameters> p;
    Vec<Real, Code::started> starts;
    for (int k = 0; k < p.size; ++k) p[k] = parameters[k] != nullptr ? parameters[k][i] : 0;
    code.template call<Function::start, Real>({p.values, starts.values}, {});
    for (int k = 0; k < starts.size; ++k) states[k][i] = starts[k];
  }
};

/// `last` is the team size, or the Gradient of reverse mode.
template <class Code, class Real, class Last>
std::unique_ptr<Kernels> make_printed_kernels(const Space& space, const Code& code, const Outline& outline,
                                              const Solver& solver, const Ensemble<Real>& ensemble,
                                              const Last& last) {
  using M = PrintedModel<Code, Real>;
  std::unique_ptr<CommonKernels> kernels;
  if constexpr (std::is_same_v<Last, Gradient<Real>>) {
    kernels = std::make_unique<reverse::GpuReverseKernels<M, Real>>(space, M{code}, solver, ensemble, last);
  } else if constexpr (has_unwatched_steps(Code::scheme, Code::saves_times, Code::shape.features)) {
    using Method = std::conditional_t<Code::is_linear, LinearRk4, Rk4>;
    kernels = std::make_unique<GpuFixedStepKernels<M, Method, Real>>(
        space, M{code}, Method{solver.dt, solver.max_steps}, ensemble, last);
  } else {
    kernels = std::make_unique<
        stepwise::GpuStepwiseKernels<Code, Real, needs_jacobian(Code::scheme), Code::has_every_loop>>(
        space, code, outline.watches, solver, ensemble, last);
  }
  if constexpr (Code::started > 0) {
    StartStates<Code, Real> start{code, {}, {}};
    for (int k = 0; k < std::ssize(ensemble.parameters); ++k)
      start.parameters[k] = ensemble.parameters[k].data();
    for (int k = 0; k < Code::started; ++k) {
      const int tangent = outline.started[k] - outline.own_states;
      start.states[k] =
          (tangent < 0 ? ensemble.states[outline.started[k]] : ensemble.sensitivities[tangent]).data();
    }
    const Kokkos::RangePolicy<Space, int> samples(space, 0, kernels->size());
    kernels->launch_at_start(
        [samples, start] { Kokkos::parallel_for("covey::kernels::seed", samples, start); });
  }
  return kernels;
}

}  // namespace covey
