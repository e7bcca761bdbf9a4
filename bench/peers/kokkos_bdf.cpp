// Advances hydrogen's cells with KokkosODE's BDF, on one thread. bench/chemistry/splitting.py loads this, and
// gives it the right side and the exact Jacobian. Its public solver has fixed tolerances, so this takes its
// steps.

#include <KokkosODE_BDF.hpp>

namespace {

constexpr int row_length = 11;
// The solver's static pivoting fails on the empty rows of argon and nitrogen, which are the last two and do
// not react. So they are no states here.
constexpr int states = 9;
using Function = void (*)(const double*, double, double*);
using Vector = Kokkos::View<double*, Kokkos::LayoutLeft, Kokkos::HostSpace, Kokkos::MemoryUnmanaged>;
using Matrix = Kokkos::View<double**, Kokkos::LayoutLeft, Kokkos::HostSpace, Kokkos::MemoryUnmanaged>;

struct Reactor {
  static constexpr int neqs = states;
  Function rates, jacobian;
  double pressure;
  double argon, nitrogen;

  template <class In>
  std::array<double, row_length> row_of(const In& y) const {
    std::array<double, row_length> row;
    for (int k = 0; k < states; ++k) row[k] = y(k);
    row[states] = argon;
    row[states + 1] = nitrogen;
    return row;
  }

  template <class In, class Out>
  void evaluate_function(double /*t*/, double /*dt*/, const In& y, const Out& out) const {
    double all[row_length];
    rates(row_of(y).data(), pressure, all);
    for (int k = 0; k < states; ++k) out(k) = all[k];
  }

  template <class In, class Out>
  void evaluate_jacobian(double /*t*/, double /*dt*/, const In& y, const Out& out) const {
    double all[row_length][row_length];
    jacobian(row_of(y).data(), pressure, all[0]);
    for (int column = 0; column < states; ++column) {
      for (int row = 0; row < states; ++row) out(row, column) = all[column][row];
    }
  }
};

/// Returns false if it does not end.
bool advance(const Reactor& reactor, const Vector& y, double span, double rtol, double atol, double& step) {
  constexpr int newton_iterations = 10;
  constexpr int most_steps = 5000;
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
    double* const row = rows + std::ptrdiff_t{cell} * row_length;
    const Vector y(row, states);
    double afresh = 0;
    if (!advance({rates, jacobian, pressure, row[states], row[states + 1]}, y, span, rtol, atol,
                 first_steps != nullptr ? first_steps[cell] : afresh))
      y(0) = NAN;
  }
}
