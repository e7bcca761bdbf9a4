// The plain loop as a CUDA kernel with a thread a sample, without Kokkos.
#include <cuda_runtime.h>

#include "plain_loop.hpp"

namespace covey::peers {
namespace {

void check(cudaError_t error) {
  if (error != cudaSuccess) throw std::runtime_error(cudaGetErrorString(error));
}

template <class T>
std::shared_ptr<T> on_device(const std::vector<T>& values) {
  T* data = nullptr;
  check(cudaMalloc(&data, values.size() * sizeof(T)));
  std::shared_ptr<T> owner(data, cudaFree);
  check(cudaMemcpy(data, values.data(), values.size() * sizeof(T), cudaMemcpyHostToDevice));
  return owner;
}

template <class Real>
__global__ void each_sample(PlainLoop<Real> loop) {
  const std::size_t i = std::size_t{blockIdx.x} * blockDim.x + threadIdx.x;
  if (i < loop.samples) loop(i);
}

template <class Real>
class CudaLoop : public Peer {
 public:
  explicit CudaLoop(const Problem<Real>& problem)
      : samples_(problem.steps.size()),
        inputs_(on_device(input_planes(problem))),
        steps_(on_device(problem.steps)),
        outputs_(on_device(std::vector<Real>(3 * samples_))),
        dt_(static_cast<Real>(problem.dt)) {
    if (!problem.gpu) throw std::runtime_error("runs only on a GPU");
  }

  std::string version() const override { return "CUDA " + std::to_string(CUDART_VERSION); }

  void integrate() override {
    constexpr unsigned block = 128;
    each_sample<<<(samples_ + block - 1) / block, block>>>(
        PlainLoop<Real>{inputs_.get(), steps_.get(), outputs_.get(), samples_, dt_});
    check(cudaGetLastError());
    check(cudaDeviceSynchronize());
  }

  std::vector<double> results() const override {
    std::vector<Real> planes(3 * samples_);
    check(cudaMemcpy(planes.data(), outputs_.get(), planes.size() * sizeof(Real), cudaMemcpyDeviceToHost));
    return {planes.begin(), planes.end()};
  }

 private:
  std::size_t samples_;
  std::shared_ptr<Real> inputs_;
  std::shared_ptr<int> steps_;
  std::shared_ptr<Real> outputs_;
  Real dt_;
};

}  // namespace
}  // namespace covey::peers

int main() { return covey::peers::serve(covey::peers::load_oscillators<covey::peers::CudaLoop>); }
