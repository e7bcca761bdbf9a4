#pragma once

// Reverse mode for one evaluation of a function. A model cannot branch on its numbers, so what it records is
// the same every time, and where the model is inlined the compiler turns the tape into straight-line code.

#include <cstdint>
#include <type_traits>
#include <utility>

#include "covey/detail/autodiff/rules.hpp"
#include "covey/detail/simd/vec.hpp"

namespace covey {

/// How a result depends on one operand.
enum class Link : std::uint8_t {
  plus,
  minus,
  factor,
  /// A factor that may be zero or infinite by design: a branch that is not taken, or a root at 0.
  gate
};

/// The links of one evaluation, of which it keeps the first `Capacity`.
template <class T, int Inputs, int Capacity>
struct OperationTape {
  using Number = T;

  struct Entry {
    int result, operand;
    Link link;
    T factor;
  };

  Entry entries[Capacity];
  /// The weight of each input, and then of each result, which is numbered after its first link.
  T weights[Inputs + Capacity];
  int count = 0;

  KOKKOS_FORCEINLINE_FUNCTION int new_node() {
    if (count < Capacity) weights[Inputs + count] = T(-0.0);  // the zero whose addition can be left out
    return Inputs + count;
  }

  KOKKOS_FORCEINLINE_FUNCTION void add(int result, int operand, Link link, const T& factor) {
    if (count < Capacity) entries[count] = {result, operand, link, factor};
    ++count;
  }

  /// Hands each result's weight on to its operands, from the last to the first.
  KOKKOS_FORCEINLINE_FUNCTION void unwind() {
    bool is_behind_gate = false;
    for (int k = count - 1; k >= written_out; --k) hand_on(entries[k], is_behind_gate);
    unwind_written_out(is_behind_gate, std::make_integer_sequence<int, written_out>());
  }

 private:
  /// The compiler learns `count` too late to unroll a loop over it, but not too late to drop these.
  static constexpr int written_out = Capacity < 64 ? Capacity : 64;

  template <int... Back>
  KOKKOS_FORCEINLINE_FUNCTION void unwind_written_out(bool is_behind_gate,
                                                      std::integer_sequence<int, Back...> /*each*/) {
    constexpr int last = written_out - 1;
    ((last - Back < count ? hand_on(entries[last - Back], is_behind_gate) : void()), ...);
  }

  KOKKOS_FORCEINLINE_FUNCTION void hand_on(const Entry& entry, bool& is_behind_gate) {
    const T weight = weights[entry.result];
    T& sum = weights[entry.operand];
    is_behind_gate = is_behind_gate || entry.link == Link::gate;
    if (entry.link == Link::plus) {
      sum = sum + weight;
    } else if (entry.link == Link::minus) {
      sum = sum - weight;
    } else if (is_behind_gate) {
      sum = select(weight == T(0) || entry.factor == T(0), sum, fma(entry.factor, weight, sum));
    } else {
      sum = fma(entry.factor, weight, sum);
    }
  }
};

/// A value that records on a tape how it was computed. One that depends on no input has no tape.
template <class OnTape>
struct Taped {
  using T = typename OnTape::Number;

  T value;
  OnTape* tape = nullptr;
  int node = 0;

  Taped() = default;
  KOKKOS_FORCEINLINE_FUNCTION Taped(const T& of_value, OnTape* on_tape, int as_node)
      : value(of_value), tape(on_tape), node(as_node) {}
  template <class Number>
    requires std::is_arithmetic_v<Number>
  KOKKOS_FORCEINLINE_FUNCTION Taped(Number constant) : value(static_cast<T>(constant)) {}

  KOKKOS_FORCEINLINE_FUNCTION static Taped still(const T& of_value) { return {of_value, nullptr, 0}; }

  KOKKOS_FORCEINLINE_FUNCTION Taped& from(const Taped& operand, Link link, const T& factor = T(1)) {
    if (operand.tape == nullptr) return *this;
    if (tape == nullptr) node = operand.tape->new_node();
    tape = operand.tape;
    tape->add(node, operand.node, link, factor);
    return *this;
  }

  KOKKOS_FORCEINLINE_FUNCTION friend Taped operator-(const Taped& a) {
    return still(-a.value).from(a, Link::minus);
  }
  KOKKOS_FORCEINLINE_FUNCTION friend Taped operator+(const Taped& a, const Taped& b) {
    return still(a.value + b.value).from(a, Link::plus).from(b, Link::plus);
  }
  KOKKOS_FORCEINLINE_FUNCTION friend Taped operator-(const Taped& a, const Taped& b) {
    return still(a.value - b.value).from(a, Link::plus).from(b, Link::minus);
  }
  KOKKOS_FORCEINLINE_FUNCTION friend Taped operator*(const Taped& a, const Taped& b) {
    return still(a.value * b.value).from(a, Link::factor, b.value).from(b, Link::factor, a.value);
  }
  KOKKOS_FORCEINLINE_FUNCTION friend Taped operator/(const Taped& a, const Taped& b) {
    const T quotient = a.value / b.value;
    const T inverse = T(1) / b.value;
    return still(quotient).from(a, Link::factor, inverse).from(b, Link::factor, -quotient * inverse);
  }
  KOKKOS_FORCEINLINE_FUNCTION Taped& operator+=(const Taped& b) { return *this = *this + b; }
  KOKKOS_FORCEINLINE_FUNCTION Taped& operator-=(const Taped& b) { return *this = *this - b; }
  KOKKOS_FORCEINLINE_FUNCTION Taped& operator*=(const Taped& b) { return *this = *this * b; }
  KOKKOS_FORCEINLINE_FUNCTION Taped& operator/=(const Taped& b) { return *this = *this / b; }

#define COVEY_TAPED_COMPARISON(op)                                                      \
  KOKKOS_FORCEINLINE_FUNCTION friend auto operator op(const Taped& a, const Taped& b) { \
    return a.value op b.value;                                                          \
  }
  COVEY_TAPED_COMPARISON(<)
  COVEY_TAPED_COMPARISON(<=)
  COVEY_TAPED_COMPARISON(>)
  COVEY_TAPED_COMPARISON(>=)
  COVEY_TAPED_COMPARISON(==)
  COVEY_TAPED_COMPARISON(!=)
#undef COVEY_TAPED_COMPARISON
};

template <class On>
KOKKOS_FORCEINLINE_FUNCTION Taped<On> fma(const Taped<On>& a, const Taped<On>& b, const Taped<On>& c) {
  return Taped<On>::still(fma(a.value, b.value, c.value))
      .from(a, Link::factor, b.value)
      .from(b, Link::factor, a.value)
      .from(c, Link::plus);
}

template <class Mask, class On>
KOKKOS_FORCEINLINE_FUNCTION Taped<On> select(const Mask& where, const Taped<On>& yes, const Taped<On>& no) {
  using T = typename On::Number;
  return Taped<On>::still(select(where, yes.value, no.value))
      .from(yes, Link::gate, select(where, T(1), T(0)))
      .from(no, Link::gate, select(where, T(0), T(1)));
}

template <class On>
KOKKOS_FORCEINLINE_FUNCTION Taped<On> min(const Taped<On>& a, const Taped<On>& b) {
  return select(b < a, b, a);
}

template <class On>
KOKKOS_FORCEINLINE_FUNCTION Taped<On> max(const Taped<On>& a, const Taped<On>& b) {
  return select(a < b, b, a);
}

#define COVEY_TAPED_UNARY(name, steepness)                         \
  template <class On>                                              \
  KOKKOS_FORCEINLINE_FUNCTION Taped<On> name(const Taped<On>& a) { \
    using T = typename On::Number;                                 \
    const T& x = a.value;                                          \
    const T y = name(x);                                           \
    return Taped<On>::still(y).from(a, Link::gate, steepness);     \
  }
COVEY_UNARY_RULES(COVEY_TAPED_UNARY)
#undef COVEY_TAPED_UNARY

#define COVEY_TAPED_BINARY(name, accuracy)                                             \
  template <class On>                                                                  \
  KOKKOS_FORCEINLINE_FUNCTION Taped<On> name(const Taped<On>& a, const Taped<On>& b) { \
    const auto result = rules::of_##name(a.value, b.value);                            \
    return Taped<On>::still(result.value)                                              \
        .from(a, Link::gate, result.by_first)                                          \
        .from(b, Link::gate, result.by_second);                                        \
  }
COVEY_BINARY_FUNCTIONS(COVEY_TAPED_BINARY)
#undef COVEY_TAPED_BINARY

/// Adds to `sums` the gradient of the sum of `weights * function(inputs)`. Returns the links that this takes;
/// if they are more than `Capacity`, it has added nothing.
template <int Capacity, class Function, class T, int Inputs, int Results>
KOKKOS_FORCEINLINE_FUNCTION int pull_back(const Function& function, const Vec<T, Inputs>& inputs,
                                          const Vec<T, Results>& weights, Vec<T, Inputs>& sums) {
  using OnTape = OperationTape<T, Inputs, Capacity>;
  OnTape tape;
  Vec<Taped<OnTape>, Inputs> recorded;
  COVEY_UNROLL
  for (int k = 0; k < Inputs; ++k) {
    recorded[k] = {inputs[k], &tape, k};
    tape.weights[k] = sums[k];
  }
  const Vec<Taped<OnTape>, Results> results = function(recorded);
  if (tape.count > Capacity) return tape.count;
  COVEY_UNROLL
  for (int k = 0; k < Results; ++k) {
    if (results[k].tape != nullptr) tape.weights[results[k].node] += weights[k];
  }
  tape.unwind();
  COVEY_UNROLL
  for (int k = 0; k < Inputs; ++k) sums[k] = tape.weights[k];
  return tape.count;
}

}  // namespace covey
