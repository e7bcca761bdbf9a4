#pragma once

#include <array>
#include <concepts>
#include <span>
#include <string_view>
#include <type_traits>
#include <utility>

#include "covey/base/limits.hpp"
#include "covey/lanes/math.hpp"
#include "covey/lanes/vec.hpp"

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

}  // namespace model_parts

/// A system y' = f(t, y, p), written once for any number type. docs/library.md has an example.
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
    static_assert(!M::states.empty() && M::states.size() <= limits::states, "a model has 1 to 256 states");
    static_assert(M::parameters.size() <= limits::parameters, "a model has at most 256 parameters");
  }
}

}  // namespace covey
