#pragma once

// How a model in C++ comes by its kernels. It runs its own compiled code wherever that can serve, and
// otherwise its recording runs as typed equations do.

#include <utility>

#include "covey/detail/codegen/typed_kernels.hpp"
#include "covey/detail/kernels/make_kernels.hpp"
#include "covey/detail/passes/jacobian.hpp"

namespace covey {
namespace model_parts {

template <class Values>
Values recorded_inputs(const char* kind) {
  Values values;
  for (int k = 0; k < Values::size; ++k)
    values[k].position = Recording::add({kind, {}, static_cast<double>(k)});
  return values;
}

template <int N>
std::vector<int> positions_of(const Vec<Recorded, N>& values) {
  std::vector<int> positions(N);
  for (int k = 0; k < N; ++k) positions[k] = values[k].position;
  return positions;
}

template <class M>
Recording record(const M& model) {
  Recording recording;
  Recording::active() = &recording;
  const auto p = recorded_inputs<Parameters<M, Recorded>>("parameter");
  const auto y = recorded_inputs<State<M, Recorded>>("state");
  const Recorded t = recorded_inputs<Vec<Recorded, 1>>("time")[0];
  const auto c = constants(model, p);
  recording.derivative = positions_of(derivative(model, t, y, c));
  if constexpr (DerivesStates<M>) recording.initial_state = positions_of(M::initial_state(p));
  if constexpr (condition_count<M> > 0) recording.conditions = positions_of(model.conditions(t, y, c));
  if constexpr (HasHelpers<M>) recording.helpers = positions_of(model.helper_values(t, y, c));
  if constexpr (HasDiffusion<M>) recording.diffusion = positions_of(model.diffusion(t, y, c));
  if constexpr (requires { model.reductions_from(c); })
    recording.reductions_from = {model.reductions_from(c).position};
  if constexpr (HasEvents<M>) {
    const auto firings = recorded_inputs<Vec<Recorded, features_of<M>().events>>("firings");
    for (int event = 0; event < firings.size; ++event) {
      Recorded time(HUGE_VAL);
      if constexpr (has_schedule<M>) {
        if (events_of<M>()[event].is_scheduled) time = model.event_time(event, firings[event], c);
      }
      recording.events.push_back({firings[event].position, time.position,
                                  positions_of(model.after_event(event, t, firings[event], y, c))});
    }
  }
  Recording::active() = nullptr;
  return recording;
}

}  // namespace model_parts

/// A C++ model's arithmetic, which a Plan takes as it does typed equations.
template <class M>
Equations equations_of(const M& model) {
  check_model<M>();
  return {model_parts::record(model), layout_of<M>(), model_parts::watches_of<M>()};
}

/// Below this many states, a compiled dense LU is faster than an interpreted sparse one.
inline constexpr std::size_t fewest_sparse_states_in_cpp = 16;

/// The recording, if this method needs it or is much faster with it.
template <class M, class Method>
std::optional<Equations> recording_for([[maybe_unused]] const M& model,
                                       [[maybe_unused]] const Method& method) {
  constexpr bool is_any = std::is_same_v<Method, Solver>;
  if constexpr (is_any) {
    if (needs_graph(method.scheme)) return equations_of(model);
  }
  // On a GPU the recording would need a compiler, which the dense LU does not.
  if constexpr (on_cpu && M::states.size() >= fewest_sparse_states_in_cpp &&
                (is_any || always_needs_jacobian<Method>)) {
    if (!needs_jacobian(Solver(method).scheme)) return std::nullopt;
    if (Equations recording = equations_of(model); passes::has_sparse_jacobian(recording)) return recording;
  }
  return std::nullopt;
}

/// `compiled()` makes the kernels of the model's own code.
template <class M, class Method, class Real, class Compiled>
std::unique_ptr<Kernels> recorded_or_compiled(const Space& space, const M& model, const Method& method,
                                              const Ensemble<Real>& ensemble, int team_size, int directions,
                                              [[maybe_unused]] const Compiled& compiled) {
  check_model<M>();
  check_ensemble(ensemble, layout_of<M>());
  check_compiled_for(method, ensemble.layout, directions);
  if constexpr (model_parts::HasDiffusion<M> || std::is_same_v<Method, Taylor>) {
    return make_kernels(space, equations_of(model), method, ensemble, team_size);
  } else {
    const std::optional<Equations> recording = recording_for(model, method);
    return recording ? make_kernels(space, *recording, method, ensemble, team_size) : compiled(model);
  }
}

/// These two are what lets a Plan take a model in C++.
template <class M, class Method, class Real>
std::unique_ptr<Kernels> make_kernels(const Space& space, const M& model, const Method& method,
                                      const Ensemble<Real>& ensemble, int team_size) {
  return recorded_or_compiled(space, model, method, ensemble, team_size, 0, [&](const auto& own) {
    return pick_kernels(space, own, method, ensemble, team_size);
  });
}

template <class M, int Directions, class Method, class Real>
std::unique_ptr<Kernels> make_kernels(const Space& space, const Differentiated<M, Directions>& model,
                                      const Method& method, const Ensemble<Real>& ensemble, int team_size) {
  static_assert(Directions > 0, "a model without sensitivities needs no `differentiated`");
  return recorded_or_compiled<M>(space, model, method, ensemble, team_size, Directions, [&](const auto& own) {
    return make_tangent_kernels<Directions>(space, own, ensemble, [&](const auto& larger) {
      return pick_kernels(space, larger, method, ensemble, team_size);
    });
  });
}

}  // namespace covey
