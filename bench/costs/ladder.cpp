// One operation under more and more layers. `covey report` takes the differences between the rungs.

#include <Kokkos_Graph.hpp>

#include "calls.hpp"
#include "covey/covey.hpp"
#include "operations.hpp"
#include "suite.hpp"

namespace covey::costs {
namespace {

constexpr int graph_nodes = 16;

/// The arrays of `result = a op b`, and of its gradient for weights of `a`.
struct Operands {
  explicit Operands(std::size_t length)
      : host_a(random_floats(length, 1)), host_b(random_floats(length, 2)), result(on_device(host_a)) {}

  void renew_result() { result = allocate_plane<float>(space, "covey::bench::result", a.size()); }

  Space space;
  Floats host_a, host_b;
  Plane<float> a = on_device(host_a), b = on_device(host_b), by_a = on_device(host_b),
               by_b = on_device(host_b);
  Plane<float> result;
};

/// Times 16 launches that are queued one by one, and the same as a graph.
template <class Launch, class Then, class IsRight>
void time_launches(benchmark::State& state, bool as_graph, Launch launch, Then then, IsRight is_right) {
  const Space space;
  Launcher::Graph graph = Launcher::chain(space, graph_nodes, then);
  const auto work = [&] {
    if (as_graph) graph.submit(space);
    for (int node = 0; node < graph_nodes && !as_graph; ++node) launch();
    space.fence();
  };
  check_and_time(state, work, is_right, graph_nodes);
}

void time_add(benchmark::State& state, std::string_view rung) {
  Operands o(1);
  const auto is_right = [&] {
    return matches(o.result, [&](std::size_t i) { return o.host_a[i] + o.host_b[i]; });
  };
  const auto add = [&] { cost_add(1, o.a.data(), o.b.data(), o.result.data()); };
  if (rung == "bare") {
    std::int64_t length = 1;
    benchmark::DoNotOptimize(length);
    const auto loop = [&] {
      for (std::int64_t i = 0; i < length; ++i) o.result.data()[i] = o.a.data()[i] + o.b.data()[i];
    };
    return check_and_time(state, loop, is_right);
  }
  if (rung == "given") return check_and_time(state, add, is_right);
  if (rung == "new") return check_and_time(state, [&] { o.renew_result(), add(); }, is_right);
  if (rung == "given/backward") {
    const std::array inputs{o.a, o.b};
    const std::array gradients{o.by_a, o.by_b};
    const auto both = [&] {
      add();
      arrays::apply_backward(o.space, Add{}, inputs, o.a, gradients);
      o.space.fence();
    };
    return check_and_time(state, both, [&] {
      return is_right() && matches(o.by_b, [&](std::size_t i) { return o.host_a[i]; });
    });
  }
  const auto kernel = arrays::forward_kernel(o.space, Add{}, std::array{o.a, o.b}, o.result);
  const std::string label = "covey::bench::add";
  time_launches(
      state, rung.ends_with("graph"), [&] { Kokkos::parallel_for(label, kernel.policy(o.space), kernel); },
      [&](const auto& node) { return node.then_parallel_for(label, kernel.policy(Space()), kernel); },
      is_right);
}

void time_product(benchmark::State& state, std::string_view rung, std::int64_t side) {
  Operands o(side * side);
  const auto is_product = [&](const Plane<float>& found, const Floats& right, bool transposes_left) {
    const auto entry = [&](std::size_t i) {
      double sum = 0;
      for (std::int64_t k = 0; k < side; ++k)
        sum += double{o.host_a[transposes_left ? k * side + i / side : i / side * side + k]} *
               right[k * side + i % side];
      return sum;
    };
    return matches(found, entry, static_cast<double>(side));
  };
  const auto is_right = [&] { return is_product(o.result, o.host_b, false); };
  const auto gemm = [&](const Space& space) {
    blas_gemm(space, "N", "N", side, o.a.data(), o.b.data(), o.result.data());
  };
  const auto multiply = [&] { cost_product(side, o.a.data(), o.b.data(), o.result.data()); };
  if (rung == "bare") return check_and_time(state, [&] { gemm(o.space); }, is_right);
  if (rung == "given") return check_and_time(state, multiply, is_right);
  if (rung == "new") return check_and_time(state, [&] { o.renew_result(), multiply(); }, is_right);
  if (rung == "given/backward") {
    const auto both = [&] {
      multiply();
      blas_gemm(o.space, "N", "T", side, o.a.data(), o.b.data(), o.by_a.data());
      blas_gemm(o.space, "T", "N", side, o.a.data(), o.a.data(), o.by_b.data());
      o.space.fence();
    };
    return check_and_time(state, both, [&] { return is_right() && is_product(o.by_b, o.host_a, true); });
  }
  // gemm launches its own kernels, so it enters a graph as a whole.
  const auto then = [&](const auto& node) {
#ifdef KOKKOS_ENABLE_CUDA
    return node.cuda_capture(o.space, gemm);
#else
    return node.then_host("covey::bench::product", [&] { gemm(o.space); });
#endif
  };
  time_launches(state, rung.ends_with("graph"), [&] { gemm(o.space); }, then, is_right);
}

/// One step of one undamped oscillator, from x = 1 and v = 0.
void time_run(benchmark::State& state, std::string_view rung) {
  const Rk4 method{0.01};
  const Space space;
  const Equations model("x' = v; v' = -omega^2 * x - 2 * zeta * omega * v");
  const Values values{{"x", 1.0}, {"v", 0.0}, {"omega", 2.0}, {"zeta", 0.0}, {"steps", 1.0}};
  Layout layout = model.layout();
  if (rung == "given/sensitivities") layout.sensitivities = {"omega"};
  auto ensemble = Ensemble<double>::allocate(space, layout, {0, 1});
  fill(space, ensemble, values);
  const auto is_near = [](const Plane<double>& plane, double value) {
    return matches(plane, [&](std::size_t) { return value; }, 1e-3);
  };
  const double slope = -0.01 * std::sin(0.02);
  const auto is_right = [&] {
    return is_near(ensemble.states[1], -2 * std::sin(0.02)) &&
           (layout.sensitivities.empty() || is_near(ensemble.sensitivities[0], slope));
  };

  if (rung == "bare") {
    const auto step = [&] {
      double* x = ensemble.states[0].data();
      double* v = ensemble.states[1].data();
      const auto constants =
          Oscillator::prepare<double>({*ensemble.parameters[0].data(), *ensemble.parameters[1].data()});
      const auto next = rk4_step(Oscillator{}, 0.0, rk4_lengths_of(method.dt), {*x, *v}, constants);
      *x = next[0];
      *v = next[1];
    };
    return check_and_time(state, step, is_right);
  }
  if (rung == "new") {
    // A plan is tied to its planes, so new results need a new plan.
    const std::vector<Plane<double>> start = ensemble.states;
    const auto renew = [&] {
      for (std::size_t k = 0; k < start.size(); ++k) {
        ensemble.states[k] = allocate_plane<double>(space, "covey::bench::state", 1);
        Kokkos::deep_copy(space, ensemble.states[k], start[k]);
      }
      Plan(space, Oscillator{}, method, ensemble).run();
    };
    return check_and_time(state, renew, is_right);
  }
  LoopOptions options;
  if (rung == "given/launched") options.variant = Variant::per_step;
  if (rung == "given/launched/graph") options = {.variant = Variant::graph, .launches_per_graph = 1};
  Plan plan(space, model, method, ensemble, options);
  if (rung != "given/backward") return check_and_time(state, [&] { plan.run(); }, is_right);
  const auto gradient = Gradient<double>::allocate(space, ensemble);
  Kokkos::deep_copy(space, gradient.weights[0], 1.0);
  Plan backward = gradient_plan(space, model, method, ensemble, gradient);
  check_and_time(
      state, [&] { backward.run(), plan.run(); },
      [&] { return is_right() && is_near(gradient.by_parameters[0], slope); });
}

}  // namespace

void add_ladder_rows() {
  for (const std::string rung : {"bare", "given", "new", "given/backward", "given/launched",
                                 "given/launched/graph", "given/sensitivities"}) {
    // The host cannot loop over a GPU's memory.
    if (rung == "bare" && !on_cpu) continue;
    const std::string contender = "covey/c++/" + rung;
    add_row("ladder/run", 1, contender, [=](benchmark::State& state) { time_run(state, rung); });
    if (rung == "given/sensitivities") continue;
    add_row("ladder/add", 1, contender, [=](benchmark::State& state) { time_add(state, rung); });
    for (const std::int64_t side : {64, 256})
      add_row("ladder/product", side, contender,
              [=](benchmark::State& state) { time_product(state, rung, side); });
  }
}

}  // namespace covey::costs
