#pragma once

// Each operation is written once. The library's packs run it forward, and its tape runs it backward.

#include "covey/arrays/elementwise.hpp"

namespace covey::costs {

#define COVEY_BINARY_OPERATION(Name, op, multiplies)                         \
  struct Name {                                                              \
    static constexpr int cost = multiplies;                                  \
    template <class T>                                                       \
    KOKKOS_FORCEINLINE_FUNCTION T operator()(const T& a, const T& b) const { \
      return a op b;                                                         \
    }                                                                        \
  }
#define COVEY_UNARY_OPERATION(Name, function, multiplies)        \
  struct Name {                                                  \
    static constexpr int cost = multiplies;                      \
    template <class T>                                           \
    KOKKOS_FORCEINLINE_FUNCTION T operator()(const T& a) const { \
      return covey::function(a);                                 \
    }                                                            \
  }

COVEY_BINARY_OPERATION(Add, +, 4);
COVEY_BINARY_OPERATION(Sub, -, 4);
COVEY_BINARY_OPERATION(Mul, *, 4);
COVEY_BINARY_OPERATION(Div, /, 8);
COVEY_UNARY_OPERATION(Abs, abs, 4);
COVEY_UNARY_OPERATION(Sin, sin, 30);
COVEY_UNARY_OPERATION(Cos, cos, 30);

#undef COVEY_BINARY_OPERATION
#undef COVEY_UNARY_OPERATION

}  // namespace covey::costs
