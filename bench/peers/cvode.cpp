// SUNDIALS CVODE: Robertson's kinetics by BDF with a dense analytic Jacobian, a solver for each OpenMP
// thread.
#include <sunlinsol/sunlinsol_dense.h>
#include <sunmatrix/sunmatrix_dense.h>

#include <algorithm>

#include "adaptive.hpp"
#include "cvode_memory.hpp"

namespace covey::peers {
namespace {

using Triple = std::array<double, 3>;

int derivative(double /*t*/, N_Vector state, N_Vector rates, void* constants) {
  const auto [k1, k2, k3] = *static_cast<const Triple*>(constants);
  const double* y = NV_DATA_S(state);
  double* rate = NV_DATA_S(rates);
  rate[0] = k3 * y[1] * y[2] - k1 * y[0];
  rate[2] = k2 * y[1] * y[1];
  rate[1] = -rate[0] - rate[2];
  return 0;
}

int jacobian(double /*t*/, N_Vector state, N_Vector /*rates*/, SUNMatrix matrix, void* constants,
             N_Vector /*scratch*/, N_Vector /*scratch*/, N_Vector /*scratch*/) {
  const auto [k1, k2, k3] = *static_cast<const Triple*>(constants);
  const double b = NV_Ith_S(state, 1), c = NV_Ith_S(state, 2);
  const std::array columns{-k1, k1, 0.0, k3 * c, -k3 * c - 2 * k2 * b, 2 * k2 * b, k3 * b, -k3 * b, 0.0};
  std::ranges::copy(columns, SM_DATA_D(matrix));
  return 0;
}

class Solver {
 public:
  Solver() {
    cvode_.matrix = SUNDenseMatrix(3, 3, cvode_.context);
    cvode_.linear_solver = SUNLinSol_Dense(cvode_.y, cvode_.matrix, cvode_.context);
    if (!cvode_.connect(derivative, jacobian, &constants_)) CVodeFree(&cvode_.integrator);
  }

  bool configure(double rtol, double atol, long max_steps) {
    return CVodeSStolerances(cvode_.integrator, rtol, atol) == 0 &&
           CVodeSetMaxNumSteps(cvode_.integrator, max_steps) == 0;
  }

  // A sample that fails is left where it stopped, which the card finds to be wrong.
  Triple solve(Triple y, const Triple& constants, double t_end) {
    constants_ = constants;
    std::ranges::copy(y, NV_DATA_S(cvode_.y));
    double t = 0;
    if (CVodeReInit(cvode_.integrator, 0, cvode_.y) == 0)
      CVode(cvode_.integrator, t_end, cvode_.y, &t, CV_NORMAL);
    std::copy_n(NV_DATA_S(cvode_.y), y.size(), y.begin());
    return y;
  }

 private:
  CvodeMemory cvode_{3};
  Triple constants_{};
};

class Cvode : public AdaptivePeer<3, 3> {
 public:
  explicit Cvode(const nlohmann::json& request) : AdaptivePeer(request, "robertson") {}

  std::string version() const override { return "SUNDIALS CVODE " SUNDIALS_VERSION; }

  void integrate() override {
    bool ready = true;
#pragma omp parallel num_threads(threads) reduction(&& : ready)
    {
      // Made by its own thread, so that its many small blocks lie apart from those of the others.
      thread_local Solver solver;
      ready = solver.configure(rtol, atol, max_steps);
#pragma omp for schedule(dynamic, 16)
      for (std::size_t i = 0; i < samples; ++i) {
        if (ready) store(i, solver.solve(initial_state(i), parameters(i), t_end));
      }
    }
    if (!ready) throw std::runtime_error("cannot set up CVODE");
  }
};

}  // namespace
}  // namespace covey::peers

int main() { return covey::peers::serve(covey::peers::load_adaptive<covey::peers::Cvode>); }
