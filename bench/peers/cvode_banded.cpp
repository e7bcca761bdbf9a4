// SUNDIALS CVODE on inputs/brusselator.toml: BDF with a banded analytic Jacobian, a solver for each OpenMP
// thread. It reads the tolerance and then each sample's B, and prints the seconds and then each sample's
// final u.
#include <sunlinsol/sunlinsol_band.h>
#include <sunmatrix/sunmatrix_band.h>

#include <array>
#include <chrono>
#include <cmath>
#include <cstdio>
#include <iostream>
#include <iterator>
#include <numbers>
#include <vector>

#include "cvode_memory.hpp"

namespace covey::peers {
namespace {

constexpr int cells = 32;
constexpr int states = 2 * cells;  // u and v of each cell in turn, which keeps the band narrow
constexpr double rate = 0.02 * (cells + 1) * (cells + 1);
constexpr double t_end = 10;

using Profile = std::array<double, cells>;

int derivative(double /*t*/, N_Vector state, N_Vector rates, void* parameter) {
  const double b = *static_cast<const double*>(parameter);
  const double* y = NV_DATA_S(state);
  double* out = NV_DATA_S(rates);
  for (int k = 0; k < states; k += 2) {
    const double u = y[k], v = y[k + 1], reaction = u * u * v - b * u;
    const bool is_first = k == 0, is_last = k == states - 2;
    out[k] = 1 - u + reaction + rate * ((is_first ? 1 : y[k - 2]) - 2 * u + (is_last ? 1 : y[k + 2]));
    out[k + 1] = -reaction + rate * ((is_first ? 3 : y[k - 1]) - 2 * v + (is_last ? 3 : y[k + 3]));
  }
  return 0;
}

int jacobian(double /*t*/, N_Vector state, N_Vector /*rates*/, SUNMatrix matrix, void* parameter,
             N_Vector /*scratch*/, N_Vector /*scratch*/, N_Vector /*scratch*/) {
  const double b = *static_cast<const double*>(parameter);
  const double* y = NV_DATA_S(state);
  for (int k = 0; k < states; k += 2) {
    const double by_u = 2 * y[k] * y[k + 1] - b, by_v = y[k] * y[k];
    SM_ELEMENT_B(matrix, k, k) = by_u - 1 - 2 * rate;
    SM_ELEMENT_B(matrix, k, k + 1) = by_v;
    SM_ELEMENT_B(matrix, k + 1, k) = -by_u;
    SM_ELEMENT_B(matrix, k + 1, k + 1) = -by_v - 2 * rate;
  }
  for (int k = 2; k < states; ++k) SM_ELEMENT_B(matrix, k, k - 2) = SM_ELEMENT_B(matrix, k - 2, k) = rate;
  return 0;
}

class Solver {
 public:
  explicit Solver(double tolerance) {
    cvode_.matrix = SUNBandMatrix(states, 2, 2, cvode_.context);
    cvode_.linear_solver = SUNLinSol_Band(cvode_.y, cvode_.matrix, cvode_.context);
    is_ready_ = cvode_.connect(derivative, jacobian, &b_) &&
                CVodeSStolerances(cvode_.integrator, tolerance, tolerance) == 0 &&
                CVodeSetMaxNumSteps(cvode_.integrator, 100'000) == 0;
  }

  /// A failure gives NaN.
  Profile solve(double b) {
    b_ = b;
    for (int k = 0, cell = 1; k < states; k += 2, ++cell) {
      NV_Ith_S(cvode_.y, k) = 1 + std::sin(2 * std::numbers::pi * cell / (cells + 1));
      NV_Ith_S(cvode_.y, k + 1) = 3;
    }
    double t = 0;
    const bool is_done = is_ready_ && CVodeReInit(cvode_.integrator, 0, cvode_.y) == 0 &&
                         CVode(cvode_.integrator, t_end, cvode_.y, &t, CV_NORMAL) == 0;
    Profile u{};
    for (int k = 0; k < states; k += 2) u.at(k / 2) = is_done ? NV_Ith_S(cvode_.y, k) : NAN;
    return u;
  }

 private:
  CvodeMemory cvode_{states};
  double b_ = 0;
  bool is_ready_ = false;
};

}  // namespace
}  // namespace covey::peers

int main() {
  double tolerance = 0;
  std::cin >> tolerance;
  const std::vector<double> parameters(std::istream_iterator<double>(std::cin), {});
  std::vector<covey::peers::Profile> profiles(parameters.size());
  const auto start = std::chrono::steady_clock::now();
#pragma omp parallel
  {
    covey::peers::Solver solver(tolerance);
#pragma omp for schedule(dynamic)
    for (std::size_t i = 0; i < parameters.size(); ++i) profiles[i] = solver.solve(parameters[i]);
  }
  std::printf("%g\n", std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
  for (const covey::peers::Profile& profile : profiles) {
    for (const double u : profile) std::printf("%.17g\n", u);
  }
}
