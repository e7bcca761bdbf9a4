#include "support/models.hpp"

#include "covey/kernels/threaded/threaded_kernels.hpp"

namespace covey {

COVEY_KERNELS_OF(test::Forced, double);
COVEY_KERNELS_OF(test::Forced, float);

namespace test {

template <class M, class Real>
std::unique_ptr<Kernels> make_threaded_kernels(const Rk4& method, const Ensemble<Real>& ensemble,
                                               int team_size) {
  return std::make_unique<ThreadedKernels<M, Rk4, Real>>(Space(), M{}, method, ensemble, team_size);
}

template std::unique_ptr<Kernels> make_threaded_kernels<Oscillator>(const Rk4&, const Ensemble<double>&, int);
template std::unique_ptr<Kernels> make_threaded_kernels<Oscillator>(const Rk4&, const Ensemble<float>&, int);
template std::unique_ptr<Kernels> make_threaded_kernels<Lorenz>(const Rk4&, const Ensemble<double>&, int);
template std::unique_ptr<Kernels> make_threaded_kernels<Forced>(const Rk4&, const Ensemble<double>&, int);
template std::unique_ptr<Kernels> make_threaded_kernels<Forced>(const Rk4&, const Ensemble<float>&, int);

}  // namespace test
}  // namespace covey
