#include "covey/kernels/stepwise/threaded_kernels.hpp"
#include "covey/kernels/threaded/threaded_kernels.hpp"
#include "support/models.hpp"

namespace covey::test {
namespace {

template <class M, class... Among>
constexpr bool is_one_of = (std::is_same_v<M, Among> || ...);

}  // namespace

// Each kernel is slow to compile, so a model has only those that its tests use.
template <class M, class Real>
std::unique_ptr<Kernels> make_threaded_kernels(const Solver& method, const Ensemble<Real>& ensemble,
                                               int team_size) {
  if constexpr (is_one_of<M, Oscillator, Lorenz, Forced>) {
    if (!method.is_adaptive() && ensemble.layout.times.empty()) {
      return std::make_unique<ThreadedKernels<M, Rk4, Real>>(Space(), M{}, Rk4{method.dt, method.max_steps},
                                                             ensemble, team_size);
    }
  }
  if constexpr (is_one_of<M, Forced, Gated, Projectile>) {
    if (method.scheme == Scheme::rodas4) {
      return std::make_unique<stepwise::ThreadedKernels<M, Real, true>>(Space(), M{}, method, ensemble,
                                                                        team_size);
    }
    return std::make_unique<stepwise::ThreadedKernels<M, Real, false>>(Space(), M{}, method, ensemble,
                                                                       team_size);
  }
  throw std::logic_error("these kernels are not compiled for the tests");
}

template std::unique_ptr<Kernels> make_threaded_kernels<Oscillator>(const Solver&, const Ensemble<double>&,
                                                                    int);
template std::unique_ptr<Kernels> make_threaded_kernels<Oscillator>(const Solver&, const Ensemble<float>&,
                                                                    int);
template std::unique_ptr<Kernels> make_threaded_kernels<Lorenz>(const Solver&, const Ensemble<double>&, int);
template std::unique_ptr<Kernels> make_threaded_kernels<Forced>(const Solver&, const Ensemble<double>&, int);
template std::unique_ptr<Kernels> make_threaded_kernels<Forced>(const Solver&, const Ensemble<float>&, int);
template std::unique_ptr<Kernels> make_threaded_kernels<Gated>(const Solver&, const Ensemble<double>&, int);
template std::unique_ptr<Kernels> make_threaded_kernels<Projectile>(const Solver&, const Ensemble<double>&,
                                                                    int);
template std::unique_ptr<Kernels> make_threaded_kernels<Kepler>(const Solver&, const Ensemble<double>&, int);
template std::unique_ptr<Kernels> make_threaded_kernels<Robertson>(const Solver&, const Ensemble<double>&,
                                                                   int);

}  // namespace covey::test
