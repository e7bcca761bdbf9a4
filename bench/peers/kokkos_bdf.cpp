// Advances hydrogen's cells with KokkosODE's BDF, on one thread. bench/chemistry/splitting.py loads this, and
// gives it the right side and the exact Jacobian. Its public solver has fixed tolerances, so this takes its
// steps.

#include <KokkosODE_BDF.hpp>

namespace {

constexpr int states = 11;
using Function = void (*)(const double*, double, double*);
using Vector = Kokkos::View<double*, Kokkos::LayoutLeft, Kokkos::HostSpace, Kokkos::MemoryUnmanaged>;
using Matrix = Kokkos::View<double**, Kokkos::LayoutLeft, Kokkos::HostSpace, Kokkos::MemoryUnmanaged>;

/// Each vector and matrix that the solver gives is made of whole columns, and so has no gaps.
struct Reactor {
  static constexpr int neqs = states;
  Function rates, jacobian;
  double pressure;

  template <class In, class Out>
  void evaluate_function(double /*t*/, double /*dt*/, const In& y, const Out& out) const {
    rates(y.data(), pressure, out.data());
  }
  template <class In, class Out>
  void evaluate_jacobian(double /*t*/, double /*dt*/, const In& y, const Out& out) const {
    jacobian(y.data(), pressure, out.data());
  }
};

/// Returns false if it does not end.
bool advance(const Reactor& reactor, const Vector& y, double span, double rtol, double atol, double& step) {
  constexpr int newton_iterations = 10;
  constexpr int most_steps = 100'000;
  constexpr int columns = 23 + 2 * states + 4;
  std::array<double, std::size_t{states} * columns> work_values{};
  std::array<double, std::size_t{6} * 7> coefficient_values{};
  std::array<double, states> next_values{};
  const Matrix work(work_values.data(), states, columns);
  const Matrix coefficients(coefficient_values.data(), 6, 7);
  const Vector next(next_values.data(), states);
  const auto rate = Kokkos::subview(work, Kokkos::ALL, 0);
  const auto update = Kokkos::subview(work, Kokkos::ALL, 1);
  int order = 1;
  int equal_steps = 0;
  reactor.evaluate_function(0, 0, y, rate);
  if (step == 0) KokkosODE::Impl::initial_step_size(reactor, order, 0.0, atol, rtol, y, rate, work, step);
  step = std::min(step, span);
  for (int k = 0; k < states; ++k) {
    work(k, 2) = y(k);
    work(k, 3) = step * std::exchange(rate(k), 0);
  }
  double t = 0;
  for (int steps = 0; t < span && steps < most_steps; ++steps) {
    KokkosODE::Impl::BDFStep(reactor, t, step, span, order, equal_steps, newton_iterations, atol, rtol, 0.2,
                             y, next, rate, update, work, coefficients);
    std::copy_n(next.data(), states, y.data());
  }
  return t >= span;
}

}  // namespace

/// As the function of this name in cvode_reactor.c.
extern "C" void advance_cells(double* rows, int cells, double pressure, double span, double rtol, double atol,
                              double* first_steps, Function rates, Function jacobian) {
  for (int cell = 0; cell < cells; ++cell) {
    const Vector y(rows + std::ptrdiff_t{cell} * states, states);
    double afresh = 0;
    if (!advance({rates, jacobian, pressure}, y, span, rtol, atol,
                 first_steps != nullptr ? first_steps[cell] : afresh))
      y(0) = NAN;
  }
}
