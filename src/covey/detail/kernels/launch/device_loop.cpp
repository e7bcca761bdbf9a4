#include "covey/detail/kernels/launch/device_loop.hpp"

#include "covey/detail/base/error.hpp"

#if defined(KOKKOS_ENABLE_CUDA) && CUDART_VERSION >= 12040
#define COVEY_HAS_DEVICE_LOOP
#endif

namespace covey {

#ifdef COVEY_HAS_DEVICE_LOOP

namespace {

void check_graph_call(cudaError_t error) {
  if (error == cudaSuccess) return;
  take_launch_failure();  // or the next launch would be blamed
  throw DeviceError(std::string("the GPU refused the loop of graph-while: ") + cudaGetErrorString(error));
}

__device__ std::int64_t device_nanoseconds() {
  std::int64_t now = 0;
  asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(now));
  return now;
}

__global__ void set_deadline(Counters* counters, std::int64_t nanoseconds) {
  counters->slice.deadline = nanoseconds > 0 ? device_nanoseconds() + nanoseconds : 0;
}

__global__ void decide_on_next_round(cudaGraphConditionalHandle condition, Counters* counters, int launches,
                                     int samples) {
  counters->device_loop_launches += launches + 1;
  const bool is_late = counters->slice.deadline != 0 && device_nanoseconds() > counters->slice.deadline;
  cudaGraphSetConditional(condition, counters->ended < samples && !is_late);
}

// Kokkos 5 renamed it.
template <class Graph>
cudaGraph_t native_graph_of(Graph& graph) {
  if constexpr (requires { graph.cuda_graph(); }) {
    return graph.cuda_graph();
  } else {
    return graph.native_graph();
  }
}

/// Adds a WHILE node to an empty graph, and returns the graph of its body.
cudaGraph_t add_while_node(cudaGraph_t graph, cudaGraphConditionalHandle condition) {
  cudaGraphNodeParams loop{};
  loop.type = cudaGraphNodeTypeConditional;
  loop.conditional.handle = condition;
  loop.conditional.type = cudaGraphCondTypeWhile;
  loop.conditional.size = 1;
  cudaGraphNode_t node = nullptr;
#if CUDART_VERSION >= 13000
  check_graph_call(cudaGraphAddNode(&node, graph, nullptr, nullptr, 0, &loop));
#else
  check_graph_call(cudaGraphAddNode(&node, graph, nullptr, 0, &loop));
#endif
  return loop.conditional.phGraph_out[0];
}

}  // namespace

struct DeviceLoop::Native {
  cudaGraph_t graph = nullptr;
  cudaGraphExec_t executable = nullptr;

  ~Native() {
    if (executable != nullptr) cudaGraphExecDestroy(executable);
    if (graph != nullptr) cudaGraphDestroy(graph);
  }
};

DeviceLoop::DeviceLoop(const Launcher& launcher, Launcher::Graph& body, int launches, int samples)
    : native_(std::make_shared<Native>()) {
  check_graph_call(cudaGraphCreate(&native_->graph, 0));
  cudaGraphConditionalHandle condition{};
  check_graph_call(
      cudaGraphConditionalHandleCreate(&condition, native_->graph, 1, cudaGraphCondAssignDefault));
  cudaGraph_t round = add_while_node(native_->graph, condition);

  cudaGraphNode_t steps = nullptr;
  check_graph_call(cudaGraphAddChildGraphNode(&steps, round, nullptr, 0, native_graph_of(body)));
  Counters* counters = launcher.counters();
  void* arguments[] = {&condition, &counters, &launches, &samples};
  cudaKernelNodeParams decide{};
  decide.func = reinterpret_cast<void*>(decide_on_next_round);
  decide.gridDim = decide.blockDim = dim3(1);
  decide.kernelParams = arguments;
  cudaGraphNode_t decision = nullptr;
  check_graph_call(cudaGraphAddKernelNode(&decision, round, &steps, 1, &decide));
  check_graph_call(cudaGraphInstantiate(&native_->executable, native_->graph, 0));
}

void DeviceLoop::submit(Launcher& launcher, double seconds) const {
  const cudaStream_t stream = launcher.space().cuda_stream();
  launcher.count_launches(1);
  set_deadline<<<1, 1, 0, stream>>>(launcher.counters(), static_cast<std::int64_t>(std::ceil(seconds * 1e9)));
  check_launches("covey::kernels::set_deadline");
  check_graph_call(cudaGraphLaunch(native_->executable, stream));
}

#else

DeviceLoop::DeviceLoop(const Launcher& /*launcher*/, Launcher::Graph& /*body*/, int /*launches*/,
                       int /*samples*/) {
  throw InputError(objection());
}

void DeviceLoop::submit(Launcher& /*launcher*/, double /*seconds*/) const {}

#endif

std::string DeviceLoop::objection() {
#ifdef COVEY_HAS_DEVICE_LOOP
  return "";
#else
  return std::string(
             "graph-while loops on the device by a CUDA graph's WHILE node, which needs CUDA 12.4 or "
             "later, and this build's back end is ") +
         Space::name() + "; use graph";
#endif
}

}  // namespace covey
