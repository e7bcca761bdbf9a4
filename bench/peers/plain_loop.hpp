// The loop body that the peers `openmp`, `cuda` and `kokkos` share. They differ only in how they launch it.
#pragma once

#include "oscillators.hpp"

#if defined(KOKKOS_INLINE_FUNCTION)
#define COVEY_PEER_FUNCTION KOKKOS_INLINE_FUNCTION
#elif defined(__CUDACC__)
#define COVEY_PEER_FUNCTION __host__ __device__
#else
#define COVEY_PEER_FUNCTION
#endif

namespace covey::peers {

// Takes sample i through its RK4 steps.
template <class Real>
struct PlainLoop {
  const Real* inputs;  // planes of x, v, a and b
  const int* steps;
  Real* outputs;  // planes of x, v and the steps taken
  std::size_t samples;
  Real dt;

  COVEY_PEER_FUNCTION void operator()(std::size_t i) const {
    const Real half = dt / 2, third = dt / 3, sixth = dt / 6;
    const Real a = inputs[2 * samples + i], b = inputs[3 * samples + i];
    Real x = inputs[i], v = inputs[samples + i];
    int taken = 0;
    for (; taken < steps[i]; ++taken) {
      const Real f1 = a * x + b * v;
      const Real v2 = v + half * f1;
      const Real f2 = a * (x + half * v) + b * v2;
      const Real v3 = v + half * f2;
      const Real f3 = a * (x + half * v2) + b * v3;
      const Real v4 = v + dt * f3;
      const Real f4 = a * (x + dt * v3) + b * v4;
      x = x + third * (v2 + v3) + sixth * (v + v4);
      v = v + third * (f2 + f3) + sixth * (f1 + f4);
    }
    outputs[i] = x;
    outputs[samples + i] = v;
    outputs[2 * samples + i] = static_cast<Real>(taken);
  }
};

template <class Real>
std::vector<Real> input_planes(const Problem<Real>& problem) {
  std::vector<Real> planes;
  for (const auto* plane : {&problem.x, &problem.v, &problem.a, &problem.b})
    planes.insert(planes.end(), plane->begin(), plane->end());
  return planes;
}

}  // namespace covey::peers
