// Boost.Odeint: runge_kutta4 on a std::array for each sample, under OpenMP.
#include <omp.h>

#include <array>
#include <boost/numeric/odeint/algebra/array_algebra.hpp>
#include <boost/numeric/odeint/stepper/runge_kutta4.hpp>
#include <boost/version.hpp>
#include <utility>

#include "oscillators.hpp"

namespace covey::peers {
namespace {

template <class Real>
class Odeint : public Peer {
 public:
  std::string version() const override {
    return "Boost.Odeint " + std::to_string(BOOST_VERSION / 100000) + "." +
           std::to_string(BOOST_VERSION / 100 % 1000);
  }

  explicit Odeint(Problem<Real> problem)
      : problem_(std::move(problem)), x_(problem_.x.size()), v_(x_.size()), taken_(x_.size()) {
    if (problem_.gpu) throw std::runtime_error("does not run on a GPU");
    if (omp_get_num_procs() < problem_.threads) throw std::runtime_error("has fewer CPUs than threads");
  }

  void integrate() override {
#pragma omp parallel for schedule(guided, 16) num_threads(problem_.threads)
    for (std::size_t i = 0; i < x_.size(); ++i) integrate_sample(i);
  }

  std::vector<double> results() const override {
    std::vector<double> planes(x_.begin(), x_.end());
    planes.insert(planes.end(), v_.begin(), v_.end());
    planes.insert(planes.end(), taken_.begin(), taken_.end());
    return planes;
  }

 private:
  using State = std::array<Real, 2>;

  // Inlining all of the stepper keeps its stages in registers.
  [[gnu::flatten]] void integrate_sample(std::size_t i) {
    const auto oscillator = [a = problem_.a[i], b = problem_.b[i]](const State& y, State& rate, Real /*t*/) {
      rate = {y[1], a * y[0] + b * y[1]};
    };
    boost::numeric::odeint::runge_kutta4<State, Real> stepper;
    const auto dt = static_cast<Real>(problem_.dt);
    State y{problem_.x[i], problem_.v[i]};
    int taken = 0;
    for (; taken < problem_.steps[i]; ++taken) stepper.do_step(oscillator, y, Real(taken) * dt, dt);
    x_[i] = y[0];
    v_[i] = y[1];
    taken_[i] = taken;
  }

  Problem<Real> problem_;
  std::vector<Real> x_, v_;
  std::vector<int> taken_;
};

}  // namespace
}  // namespace covey::peers

int main() { return covey::peers::serve(covey::peers::load_oscillators<covey::peers::Odeint>); }
