// The plain loop under OpenMP, without Kokkos.
#include <omp.h>

#include "plain_loop.hpp"

namespace covey::peers {
namespace {

template <class Real>
class OpenMpLoop : public Peer {
 public:
  explicit OpenMpLoop(const Problem<Real>& problem)
      : inputs_(input_planes(problem)),
        steps_(problem.steps),
        outputs_(3 * steps_.size()),
        dt_(static_cast<Real>(problem.dt)),
        threads_(problem.threads) {
    if (problem.gpu) throw std::runtime_error("does not run on a GPU");
    if (omp_get_num_procs() < threads_) throw std::runtime_error("has fewer CPUs than threads");
  }

  std::string version() const override { return "OpenMP " + std::to_string(_OPENMP); }

  void integrate() override {
    const PlainLoop<Real> loop{inputs_.data(), steps_.data(), outputs_.data(), steps_.size(), dt_};
#pragma omp parallel for schedule(static) firstprivate(loop) num_threads(threads_)
    for (std::size_t i = 0; i < steps_.size(); ++i) loop(i);
  }

  std::vector<double> results() const override { return {outputs_.begin(), outputs_.end()}; }

 private:
  std::vector<Real> inputs_;
  std::vector<int> steps_;
  std::vector<Real> outputs_;
  Real dt_;
  int threads_;
};

}  // namespace
}  // namespace covey::peers

int main() { return covey::peers::serve(covey::peers::load_oscillators<covey::peers::OpenMpLoop>); }
