#pragma once

// A function of a few numbers on every entry of some planes, and its derivatives by reverse mode. The
// function is written as a model is: once, for any number type.

#include <array>
#include <utility>

#include "covey/detail/arrays/lanewise.hpp"
#include "covey/detail/autodiff/taped.hpp"
#include "covey/detail/base/error.hpp"

namespace covey::arrays {

/// Lets a function of N numbers take a Vec of them.
template <class Function>
struct OnVec {
  Function function;

  template <class T, int N>
  KOKKOS_FORCEINLINE_FUNCTION Vec<T, 1> operator()(const Vec<T, N>& arguments) const {
    return {call(arguments, std::make_integer_sequence<int, N>())};
  }

  template <class T, int N, int... K>
  KOKKOS_FORCEINLINE_FUNCTION T call(const Vec<T, N>& arguments,
                                     std::integer_sequence<int, K...> /*each*/) const {
    return function(arguments[K]...);
  }

  /// A function may say what it costs, in multiplies.
  static constexpr int cost() {
    if constexpr (requires { Function::cost; }) {
      return Function::cost;
    } else {
      return 4;
    }
  }
};

template <class T, class Real, int N>
KOKKOS_FORCEINLINE_FUNCTION Vec<T, N> load_each(const Vec<const Real*, N>& planes, std::int64_t i) {
  Vec<T, N> values;
  COVEY_UNROLL
  for (int k = 0; k < N; ++k) values[k] = load<T>(planes[k] + i);
  return values;
}

template <class Real, class Function, int N>
struct Forward {
  OnVec<Function> function;
  Vec<const Real*, N> inputs;
  Real* results;

  template <class T>
  KOKKOS_FORCEINLINE_FUNCTION void at(std::int64_t i) const {
    store(function(load_each<T>(inputs, i))[0], results + i);
  }
};

template <class Real, class Function, int N>
struct Backward {
  static constexpr int most_links = 32;

  OnVec<Function> function;
  Vec<const Real*, N> inputs;
  const Real* weights;
  Vec<Real*, N> gradients;

  template <class T>
  KOKKOS_FORCEINLINE_FUNCTION void at(std::int64_t i) const {
    Vec<T, N> sums;
    COVEY_UNROLL
    for (int k = 0; k < N; ++k) sums[k] = T(-0.0);
    pull_back<most_links>(function, load_each<T>(inputs, i), Vec<T, 1>{load<T>(weights + i)}, sums);
    COVEY_UNROLL
    for (int k = 0; k < N; ++k) store(sums[k], gradients[k] + i);
  }
};

template <class Pointer, class Real, std::size_t N>
Vec<Pointer, static_cast<int>(N)> addresses_of(const std::array<Plane<Real>, N>& planes, std::size_t length) {
  Vec<Pointer, static_cast<int>(N)> addresses{};
  for (std::size_t k = 0; k < N; ++k) {
    if (planes[k].size() != length)
      throw InputError("the planes of an element-wise function differ in length");
    addresses[static_cast<int>(k)] = planes[k].data();
  }
  return addresses;
}

/// The kernel of `apply`, for a caller who records it in a graph.
template <class Function, class Real, std::size_t N>
auto forward_kernel(const Space& space, const Function& function, const std::array<Plane<Real>, N>& inputs,
                    const Plane<Real>& results) {
  const Forward<Real, Function, static_cast<int>(N)> body{
      {function}, addresses_of<const Real*>(inputs, results.size()), results.data()};
  return Lanewise<Real, decltype(body)>(space, body, std::ssize(results), results.data(),
                                        OnVec<Function>::cost());
}

/// results = function(inputs...), queued on `space`. Throws InputError if the lengths differ.
template <class Function, class Real, std::size_t N>
void apply(const Space& space, const Function& function, const std::array<Plane<Real>, N>& inputs,
           const Plane<Real>& results) {
  static const std::string label = "covey::arrays::apply";
  forward_kernel(space, function, inputs, results).launch(space, label);
}

/// Sets each of `gradients` to `weights` times the function's derivative by that input.
template <class Function, class Real, std::size_t N>
void apply_backward(const Space& space, const Function& function, const std::array<Plane<Real>, N>& inputs,
                    const Plane<Real>& weights, const std::array<Plane<Real>, N>& gradients) {
  static const std::string label = "covey::arrays::apply_backward";
  using Body = Backward<Real, Function, static_cast<int>(N)>;
  if (Vec<Real, static_cast<int>(N)> any{};
      pull_back<1>(OnVec<Function>{function}, any, Vec<Real, 1>{}, any) > Body::most_links)
    throw InputError("an element-wise function has at most 32 operands in all");
  const Body body{{function},
                  addresses_of<const Real*>(inputs, weights.size()),
                  weights.data(),
                  addresses_of<Real*>(gradients, weights.size())};
  Lanewise<Real, Body>(space, body, std::ssize(weights), gradients[0].data(), 2 * OnVec<Function>::cost())
      .launch(space, label);
}

}  // namespace covey::arrays
