// KokkosODE: its RK4 solver, a sample a thread.
#include <KokkosODE_RungeKutta.hpp>
#include <Kokkos_Core.hpp>
#include <utility>

#include "oscillators.hpp"

namespace covey::peers {

template <class Real>
struct Oscillator {
  static constexpr int neqs = 2;
  Real a, b;

  template <class State, class Rate>
  KOKKOS_FUNCTION void evaluate_function(double /*t*/, double /*dt*/, const State& y,
                                         const Rate& rate) const {
    rate(0) = y(1);
    rate(1) = a * y(0) + b * y(1);
  }
};

template <class Real>
struct SolveSample {
  Kokkos::View<const Real*> x0, v0, a, b;
  Kokkos::View<const int*> steps;
  Kokkos::View<Real*> x, v;
  Kokkos::View<int*> taken;
  // Solve shortens the last step by the rounding of its summed time, which float would make visible.
  double dt;

  // Inlining all of the solver lets the compiler keep the work arrays in registers.
  [[gnu::flatten]] KOKKOS_FUNCTION void operator()(int i) const {
    namespace ode = KokkosODE::Experimental;
    using Unmanaged = Kokkos::MemoryTraits<Kokkos::Unmanaged>;
    using Vector = Kokkos::View<Real[2], Kokkos::LayoutRight, Kokkos::AnonymousSpace, Unmanaged>;
    using Stages = Kokkos::View<Real[4][2], Kokkos::LayoutRight, Kokkos::AnonymousSpace, Unmanaged>;

    Real y[2] = {x0(i), v0(i)};
    int count = 0;
    if (steps(i) > 0) {
      Real next[2], scratch[2], stages[4 * 2];
      ode::ODE_params params(steps(i));
      params.max_steps = steps(i);  // the default allows one more, for a remainder of rounding
      ode::RungeKutta<ode::RK4>::Solve(Oscillator<Real>{a(i), b(i)}, params, 0.0, steps(i) * dt, Vector(y),
                                       Vector(next), Vector(scratch), Stages(stages), &count);
    }
    x(i) = y[0];
    v(i) = y[1];
    taken(i) = count;
  }
};

template <class T>
Kokkos::View<T*> upload(const std::string& name, const std::vector<T>& plane) {
  Kokkos::View<T*> view("covey::peers::" + name, plane.size());
  Kokkos::deep_copy(view, Kokkos::View<const T*, Kokkos::HostSpace>(plane.data(), plane.size()));
  return view;
}

template <class T>
void append(std::vector<double>& planes, const Kokkos::View<T*>& view) {
  const auto host = Kokkos::create_mirror_view_and_copy(Kokkos::HostSpace{}, view);
  planes.insert(planes.end(), host.data(), host.data() + host.size());
}

template <class Real>
class KokkosOde : public Peer {
 public:
  std::string version() const override {
    return "KokkosODE on Kokkos " + std::to_string(KOKKOS_VERSION_MAJOR) + "." +
           std::to_string(KOKKOS_VERSION_MINOR) + "." + std::to_string(KOKKOS_VERSION_PATCH);
  }

  explicit KokkosOde(Problem<Real> problem) {
    constexpr bool on_host = Kokkos::SpaceAccessibility<Space, Kokkos::HostSpace>::accessible;
    if (problem.gpu == on_host) throw std::runtime_error(std::string("was built for ") + Space::name());
    if (!Kokkos::is_initialized()) {
      Kokkos::initialize(
          Kokkos::InitializationSettings().set_num_threads(problem.threads).set_disable_warnings(true));
    }
    // Each plane is freed once it is copied, as it would count against the peer's memory.
    solve_.x0 = upload("x0", std::exchange(problem.x, {}));
    solve_.v0 = upload("v0", std::exchange(problem.v, {}));
    solve_.a = upload("a", std::exchange(problem.a, {}));
    solve_.b = upload("b", std::exchange(problem.b, {}));
    solve_.steps = upload("steps", std::exchange(problem.steps, {}));
    solve_.x = Kokkos::View<Real*>("covey::peers::x", solve_.steps.size());
    solve_.v = Kokkos::View<Real*>("covey::peers::v", solve_.steps.size());
    solve_.taken = Kokkos::View<int*>("covey::peers::taken", solve_.steps.size());
    solve_.dt = problem.dt;
  }

  void integrate() override {
    const Space space;
    const Kokkos::RangePolicy<Space> samples(space, 0, solve_.steps.extent_int(0));
    Kokkos::parallel_for("covey::peers::kokkos_ode", samples, solve_);
    space.fence("covey::peers::kokkos_ode");
  }

  std::vector<double> results() const override {
    std::vector<double> planes;
    append(planes, solve_.x);
    append(planes, solve_.v);
    append(planes, solve_.taken);
    return planes;
  }

 private:
  using Space = Kokkos::DefaultExecutionSpace;

  SolveSample<Real> solve_{};
};

}  // namespace covey::peers

int main() {
  const int status = covey::peers::serve(covey::peers::load_oscillators<covey::peers::KokkosOde>);
  if (Kokkos::is_initialized()) Kokkos::finalize();
  return status;
}
