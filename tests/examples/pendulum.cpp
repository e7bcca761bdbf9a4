// A model of one's own, from end to end. docs/guide/library.md shows this file.

#include <covey/covey.hpp>
#include <iostream>

struct Pendulum {
  static constexpr auto states = covey::names("angle", "rate");
  static constexpr auto parameters = covey::names("length");

  template <class T>
  KOKKOS_FUNCTION static covey::Vec<T, 2> derivative(T /*t*/, const covey::Vec<T, 2>& y,
                                                     const covey::Vec<T, 1>& p) {
    return {y[1], T(-9.81) / p[0] * covey::sin(y[0])};
  }
};

int main(int argc, char** argv) try {
  const Kokkos::ScopeGuard kokkos(argc, argv);
  const covey::Space space;
  const covey::Rk4 method{.dt = 0.01};
  const covey::Values values{{"angle", covey::Uniform{0, 1}}, {"rate", 0}, {"length", 1}, {"t_end", 1}};
  const auto ensemble = covey::generate<Pendulum>(space, {.size = 10'000}, values);

  covey::Plan plan(space, Pendulum{}, method, ensemble);
  const covey::RunReport report = plan.run();

  const covey::Statistics angle = covey::summarize(space, ensemble, method).statistics(0);
  std::cout << report.sample_steps << " steps, mean angle " << angle.mean << '\n';
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
