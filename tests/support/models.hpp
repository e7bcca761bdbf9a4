#pragma once

#include "covey/covey.hpp"

namespace covey::test {

/// y' = square * y^2 + wave * cos(t) + drift. Its special cases have closed forms.
struct Forced {
  static constexpr auto states = names("y");
  static constexpr auto parameters = names("square", "wave", "drift");

  template <class T>
  KOKKOS_FUNCTION static Vec<T, 1> derivative(T t, const Vec<T, 1>& y, const Vec<T, 3>& p) {
    return {p[0] * y[0] * y[0] + p[1] * covey::cos(t) + p[2]};
  }
};

/// The kernels of a GPU, whatever the back end.
template <class M, class Real>
std::unique_ptr<Kernels> make_threaded_kernels(const Rk4& method, const Ensemble<Real>& ensemble,
                                               int team_size);

}  // namespace covey::test

namespace covey {
extern COVEY_KERNELS_OF(test::Forced, double);
extern COVEY_KERNELS_OF(test::Forced, float);
}  // namespace covey
