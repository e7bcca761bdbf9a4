#pragma once

#include <array>
#include <concepts>
#include <span>
#include <string_view>
#include <type_traits>
#include <utility>

#include "covey/detail/base/limits.hpp"
#include "covey/detail/models/events.hpp"
#include "covey/detail/models/features.hpp"
#include "covey/detail/simd/lookup.hpp"
#include "covey/detail/simd/vec.hpp"

namespace covey {

template <std::convertible_to<std::string_view>... Name>
constexpr std::array<std::string_view, sizeof...(Name)> names(const Name&... name) {
  return {name...};
}

namespace model_parts {

template <class M>
concept HasStates = requires { std::span<const std::string_view>(M::states); };

template <class M>
concept HasParameters = requires { std::span<const std::string_view>(M::parameters); };

template <class M, class T>
using State = Vec<T, static_cast<int>(M::states.size())>;

template <class M, class T>
using Parameters = Vec<T, static_cast<int>(M::parameters.size())>;

template <class M>
concept Prepares = requires(const M model, Parameters<M, double> p) { model.prepare(p); };

/// What `derivative` gets in place of the parameters: `prepare`'s result, if the model has one.
template <class M, class T>
KOKKOS_FORCEINLINE_FUNCTION auto constants(const M& model, const Parameters<M, T>& parameters) {
  if constexpr (Prepares<M>) {
    return model.prepare(parameters);
  } else {
    return parameters;
  }
}

template <class M, class T>
using Constants = decltype(constants<M, T>(std::declval<M>(), std::declval<Parameters<M, T>>()));

template <class M>
concept UsesTime = requires(const M model, State<M, double> y, Constants<M, double> c) {
  { model.derivative(0.0, y, c) } -> std::same_as<State<M, double>>;
};

template <class M>
concept Autonomous = requires(const M model, State<M, double> y, Constants<M, double> c) {
  { model.derivative(y, c) } -> std::same_as<State<M, double>>;
};

template <class M, class T>
KOKKOS_FORCEINLINE_FUNCTION State<M, T> derivative(const M& model, [[maybe_unused]] const T& t,
                                                   const State<M, T>& y, const Constants<M, T>& constants) {
  if constexpr (UsesTime<M>) {
    return model.derivative(t, y, constants);
  } else {
    return model.derivative(y, constants);
  }
}

template <class M>
concept HasStops = requires { std::span<const Stop>(M::stops); };

template <class M>
constexpr std::span<const Stop> stops_of() {
  if constexpr (HasStops<M>) {
    return M::stops;
  } else {
    return {};
  }
}

template <class M>
inline constexpr int stop_count = static_cast<int>(stops_of<M>().size());

template <class M>
concept HasEvents = requires { std::span<const Event>(M::events); };

template <class M>
constexpr std::span<const Event> events_of() {
  if constexpr (HasEvents<M>) {
    return M::events;
  } else {
    return {};
  }
}

template <class M>
inline constexpr int crossing_event_count = [] {
  int count = 0;
  for (const Event& event : events_of<M>()) count += event.is_scheduled ? 0 : 1;
  return count;
}();

template <class M>
inline constexpr bool can_stop = [] {
  bool has_stop = stop_count<M> > 0;
  for (const Event& event : events_of<M>()) has_stop = has_stop || event.last_firing > 0;
  return has_stop;
}();

template <class M>
inline constexpr bool has_schedule = std::ssize(events_of<M>()) > crossing_event_count<M>;

template <class M>
concept HasHelpers = requires(const M model, State<M, double> y, Constants<M, double> c) {
  std::span<const std::string_view>(M::helpers);
  model.helper_values(0.0, y, c);
};

template <class M>
concept HasDiffusion = requires(const M model, State<M, double> y, Constants<M, double> c) {
  model.diffusion(0.0, y, c).values;
};

/// `diffusion` gives a factor for each state and Wiener process.
template <class M>
constexpr int process_count() {
  if constexpr (HasDiffusion<M>) {
    using Factors = decltype(std::declval<M>().diffusion(0.0, State<M, double>(), Constants<M, double>()));
    static_assert(Factors::size % M::states.size() == 0, "diffusion gives as many factors for each state");
    return Factors::size / static_cast<int>(M::states.size());
  } else {
    return 0;
  }
}

template <class M>
constexpr Features features_of() {
  Features features{stop_count<M>, stop_count<M> + crossing_event_count<M>};
  features.events = static_cast<int>(events_of<M>().size());
  if constexpr (HasHelpers<M>) features.helpers = static_cast<int>(M::helpers.size());
  return features;
}

template <class M>
inline constexpr int condition_count = features_of<M>().conditions;

template <class M>
Watches watches_of() {
  Watches watches;
  for (const Stop& stop : stops_of<M>()) watches.conditions.push_back({stop.trigger, stop.form});
  for (const Event& event : events_of<M>()) {
    if (!event.is_scheduled) watches.conditions.push_back({event.condition.trigger, event.condition.form});
  }
  watches.helpers.assign(features_of<M>().helpers, Form::any);
  return watches;
}

template <class M>
concept HasConditions = requires(const M model, State<M, double> y, Constants<M, double> c) {
  { model.conditions(0.0, y, c) } -> std::same_as<Vec<double, condition_count<M>>>;
};

template <class M>
concept HasEventTimes = requires(const M model, Constants<M, double> c) {
  { model.event_time(0, 0.0, c) } -> std::same_as<double>;
};

template <class M>
concept HasAssignments = requires(const M model, State<M, double> y, Constants<M, double> c) {
  { model.after_event(0, 0.0, 0.0, y, c) } -> std::same_as<State<M, double>>;
};

/// The rough time of `derivative`, in multiplies. It sets how many steps fit between two looks at a signal.
template <class M>
constexpr int derivative_cost() {
  if constexpr (requires { M::derivative_cost; }) {
    return M::derivative_cost;
  } else {
    return 2 * static_cast<int>(M::states.size());
  }
}

/// The same for an RK4 step, as a multiple of a small model's.
template <class M>
inline constexpr int rk4_cost = (4 * derivative_cost<M>() + 7 * static_cast<int>(M::states.size())) / 48 + 1;

template <class M>
concept HasTangents = requires { M::directions + M::own_states + M::first_shift; };

/// The model whose states and constants come first: itself, or the one inside its Tangents.
template <class M>
KOKKOS_FORCEINLINE_FUNCTION const auto& own_model(const M& model) {
  if constexpr (HasTangents<M>) {
    return model.model;
  } else {
    return model;  // NOLINT(bugprone-return-const-ref-from-parameter): never given a temporary
  }
}

template <class M>
using OwnModel = std::remove_cvref_t<decltype(own_model(std::declval<const M&>()))>;

/// The states that decide a sample's steps and status: all but any Tangents.
template <class M>
constexpr int own_states() {
  if constexpr (requires { M::own_states + 0; }) {
    return M::own_states;
  } else {
    return static_cast<int>(M::states.size());
  }
}

template <class M>
constexpr int directions() {
  if constexpr (HasTangents<M>) {
    return M::directions;
  } else {
    return 0;
  }
}

/// The room on the tape of one of its functions in reverse mode: an entry for each operand of each operation.
template <class M>
constexpr int tape_links() {
  if constexpr (requires { M::tape_links; }) {
    return M::tape_links;
  } else {
    return 256;
  }
}

template <class M>
concept DerivesStates = requires(Parameters<M, double> p) {
  { M::initial_state(p) } -> std::same_as<State<M, double>>;
};

/// The derivative of `derivative` by one state, or by the time if `column` is the number of states.
template <class M, class T>
KOKKOS_FORCEINLINE_FUNCTION State<M, T> jacobian_column(const M& model, int column, const T& t,
                                                        const State<M, T>& y,
                                                        const Constants<M, T>& constants) {
  constexpr int states = State<M, T>::size;
  State<M, Dual<T>> moving;
  Constants<M, Dual<T>> still;
  COVEY_UNROLL
  for (int k = 0; k < states; ++k) moving[k] = {y[k], T(k == column ? 1 : 0)};
  COVEY_UNROLL
  for (int k = 0; k < Constants<M, T>::size; ++k) still[k] = {constants[k], T(0)};
  const auto result = derivative(model, Dual<T>(t, T(column == states ? 1 : 0)), moving, still);
  State<M, T> entries;
  COVEY_UNROLL
  for (int k = 0; k < states; ++k) entries[k] = result[k].tangent;
  return entries;
}

}  // namespace model_parts

/// A system y' = f(t, y, p), written once for any number type. docs/guide/library.md has an example.
template <class M>
concept Model = model_parts::HasStates<M> && model_parts::HasParameters<M> &&
                (model_parts::UsesTime<M> || model_parts::Autonomous<M>);

/// Stops the compiler with a sentence that names what a model lacks.
template <class M>
constexpr void check_model() {
  using namespace model_parts;
  static_assert(HasStates<M>, "a model needs: static constexpr auto states = covey::names(\"x\", ...);");
  static_assert(HasParameters<M>, "a model needs: static constexpr auto parameters = covey::names(...);");
  if constexpr (HasStates<M> && HasParameters<M>) {
    static_assert(UsesTime<M> || Autonomous<M>,
                  "a model needs: template <class T> static covey::Vec<T, states> "
                  "derivative(T t, const covey::Vec<T, states>& y, const covey::Vec<T, parameters>& p)");
    static_assert(
        condition_count<M> == 0 || HasConditions<M>,
        "a model with stops needs: template <class T> static covey::Vec<T, stops + crossing events> "
        "conditions(T t, const covey::Vec<T, states>& y, const covey::Vec<T, parameters>& p)");
    static_assert(!has_schedule<M> || HasEventTimes<M>,
                  "a model with scheduled events needs: template <class T> static T "
                  "event_time(int event, T n, const covey::Vec<T, parameters>& p)");
    static_assert(!HasEvents<M> || HasAssignments<M>,
                  "a model with events needs: template <class T> static covey::Vec<T, states> after_event("
                  "int event, T t, T n, const covey::Vec<T, states>& y, const covey::Vec<T, parameters>& p)");
    static_assert(stops_of<M>().size() <= limits::stops, "a model has at most 255 stops");
    static_assert(!M::states.empty() && M::states.size() <= limits::states_in_cpp,
                  "a model has 1 to 256 states");
    static_assert(M::parameters.size() <= limits::states_in_cpp, "a model has at most 256 parameters");
  }
}

}  // namespace covey
