// The plain loop under a Kokkos RangePolicy. Beside `openmp` or `cuda`, it shows what Kokkos itself costs.
#include <Kokkos_Core.hpp>

#include "plain_loop.hpp"

namespace covey::peers {
namespace {

template <class T>
Kokkos::View<T*> on_device(const std::vector<T>& values) {
  Kokkos::View<T*> view("plane", values.size());
  Kokkos::deep_copy(view, Kokkos::View<const T*, Kokkos::HostSpace>(values.data(), values.size()));
  return view;
}

template <class Real>
class KokkosLoop : public Peer {
 public:
  explicit KokkosLoop(const Problem<Real>& problem) : dt_(static_cast<Real>(problem.dt)) {
    if (!Kokkos::is_initialized())
      Kokkos::initialize(
          Kokkos::InitializationSettings().set_num_threads(problem.threads).set_disable_warnings(true));
    inputs_ = on_device(input_planes(problem));
    steps_ = on_device(problem.steps);
    outputs_ = Kokkos::View<Real*>("outputs", 3 * steps_.size());
  }

  std::string version() const override { return "Kokkos " + std::to_string(KOKKOS_VERSION); }

  void integrate() override {
    Kokkos::parallel_for("plain loop", steps_.size(),
                         PlainLoop<Real>{inputs_.data(), steps_.data(), outputs_.data(), steps_.size(), dt_});
    Kokkos::fence();
  }

  std::vector<double> results() const override {
    const auto planes = Kokkos::create_mirror_view_and_copy(Kokkos::HostSpace(), outputs_);
    return {planes.data(), planes.data() + planes.size()};
  }

 private:
  Kokkos::View<Real*> inputs_;
  Kokkos::View<int*> steps_;
  Kokkos::View<Real*> outputs_;
  Real dt_;
};

}  // namespace
}  // namespace covey::peers

int main() {
  const int status = covey::peers::serve(covey::peers::load_oscillators<covey::peers::KokkosLoop>);
  if (Kokkos::is_initialized()) Kokkos::finalize();
  return status;
}
