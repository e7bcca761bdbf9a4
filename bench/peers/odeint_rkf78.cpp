// Boost.Odeint: Kepler orbits by a controlled runge_kutta_fehlberg78 on a std::array, under OpenMP.
#include <boost/numeric/odeint/algebra/array_algebra.hpp>
#include <boost/numeric/odeint/integrate/integrate_adaptive.hpp>
#include <boost/numeric/odeint/stepper/controlled_runge_kutta.hpp>
#include <boost/numeric/odeint/stepper/runge_kutta_fehlberg78.hpp>
#include <boost/version.hpp>
#include <cmath>

#include "adaptive.hpp"

namespace covey::peers {
namespace {

namespace odeint = boost::numeric::odeint;

class OdeintRkf78 : public AdaptivePeer<6, 1> {
 public:
  explicit OdeintRkf78(const nlohmann::json& request) : AdaptivePeer(request, "kepler") {}

  std::string version() const override {
    return "Boost.Odeint " + std::to_string(BOOST_VERSION / 100000) + "." +
           std::to_string(BOOST_VERSION / 100 % 1000);
  }

  void integrate() override {
#pragma omp parallel for schedule(dynamic, 16) num_threads(threads)
    for (std::size_t i = 0; i < samples; ++i) store(i, final_state(i));
  }

 private:
  using Stepper = odeint::controlled_runge_kutta<odeint::runge_kutta_fehlberg78<State>>;
  static constexpr double first_step = 0.01;

  // Inlining all of the stepper folds its tableau into the code.
  [[gnu::flatten]] State final_state(std::size_t i) const {
    const auto gravity = [mu = parameters(i)[0]](const State& y, State& rate, double /*t*/) {
      const double r2 = y[0] * y[0] + y[1] * y[1] + y[2] * y[2];
      const double pull = -mu / (r2 * std::sqrt(r2));
      rate = {y[3], y[4], y[5], pull * y[0], pull * y[1], pull * y[2]};
    };
    long steps = 0;
    const auto count_step = [&](const State& /*y*/, double /*t*/) {
      if (steps++ >= max_steps) throw odeint::no_progress_error("too many steps");
    };
    State y = initial_state(i);
    try {
      const Stepper::error_checker_type checker(atol, rtol);
      odeint::integrate_adaptive(Stepper(checker), gravity, y, 0.0, t_end, first_step, count_step);
    } catch (const odeint::odeint_error&) {
      return y;  // where it stopped, which the card finds to be wrong
    }
    return y;
  }
};

}  // namespace
}  // namespace covey::peers

int main() { return covey::peers::serve(covey::peers::load_adaptive<covey::peers::OdeintRkf78>); }
