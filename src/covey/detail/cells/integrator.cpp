#include "covey/detail/cells/integrator.hpp"

#include <Kokkos_Profiling_ScopedRegion.hpp>

#include "covey/detail/base/stopwatch.hpp"
#include "covey/detail/cells/same_problem.hpp"
#include "covey/detail/cells/travel.hpp"

namespace covey {

template <class Real>
struct Integrator<Real>::Parts {
  Space space;
  Ensemble<Real> ensemble;
  cells::Slots<Real> slots;
  Plane<double> step_sizes;
  Plane<Status> statuses;
  Plane<std::int32_t> costs;
  std::optional<cells::Travel<Real>> travel;
  std::unique_ptr<Plan> usual, careful;
  bool has_roots = false;

  /// Gives the states and parameters planes at even distances, so that a kernel needs only one address.
  void allocate(const Layout& layout, const Solver& method, int cell_count, int room) {
    const int count = cell_count + room;
    const auto states = static_cast<int>(layout.states.size());
    const auto parameters = static_cast<int>(layout.parameters.size());
    // An odd number of cache lines keeps a cell's values out of one set of the cache.
    constexpr std::int64_t line = 64 / sizeof(Real);
    const std::int64_t stride = (divide_up<std::int64_t>(count, line) | 1) * line;
    const auto values = zeros<Real>("values", stride * (states + parameters));
    ensemble = Ensemble<Real>::without_planes(layout, {0, count});
    for (int k = 0; k < states + parameters; ++k) {
      (k < states ? ensemble.states[k] : ensemble.parameters[k - states]) =
          Kokkos::subview(values, std::pair{k * stride, k * stride + count});
    }
    ensemble.t0 = zeros<double>("t0", count);
    ensemble.t_end = zeros<double>("t_end", count);
    ensemble.allocate_missing(space);
    step_sizes = zeros<double>("step_sizes", cell_count);
    statuses = zeros<Status>("statuses", cell_count);
    costs = zeros<std::int32_t>("costs", cell_count);
    slots = {count,
             cell_count,
             states,
             parameters,
             values.data(),
             stride,
             static_cast<Real>(std::min<double>(method.max_dt, std::numeric_limits<Real>::max())),
             static_cast<Real>(method.allowed_error),
             ensemble.t0.data(),
             ensemble.t_end.data(),
             ensemble.status.data(),
             ensemble.steps.data(),
             ensemble.rejected.data(),
             ensemble.stiffness.data(),
             ensemble.step_size.data(),
             ensemble.global_error.data()};
  }

  template <class T>
  Plane<T> zeros(const std::string& name, std::int64_t size) const {
    return Plane<T>(Kokkos::view_alloc(space, "covey::cells::" + name), size);
  }

  cells::OverCells<Real> checked(const CellArray& u, const CellArray& p, const CellArray& mask, double t,
                                 double dt) try {
    if (!std::isfinite(t) || !std::isfinite(dt) || (t + dt == t && dt != 0)) {
      throw InputError("t is " + number_text(t) + " and dt is " + number_text(dt) +
                       ": both must be finite, and dt must be 0 or large enough to change t");
    }
    return {slots,
            {step_sizes.data(), statuses.data(), costs.data(), travel ? travel->weights() : nullptr},
            places_of(u, p, mask,
                      {slots.cells, ensemble.layout.states, ensemble.layout.parameters, sizeof(Real)}),
            clock_of_call<Real>(t, dt, has_roots),
            clock_of_call<Real>(t + dt, dt, has_roots)};
  } catch (const InputError&) {
    if (travel) travel->withdraw();
    throw;
  }
};

template <class Real>
Integrator<Real>::Integrator(const Space& space, Layout layout, std::uint64_t model_fingerprint,
                             const Solver& method, std::int64_t cells, const IntegratorOptions& options,
                             const KernelMaker& make)
    : parts_(std::make_unique<Parts>()) {
  layout.has_t0 = layout.has_t_end = layout.is_continued = true;
  layout.fit_to(method);
  cells::require_same_problem(options.ranks, layout, model_fingerprint, method, sizeof(Real));
  const auto values = static_cast<int>(layout.states.size() + layout.parameters.size());
  const int room = cells::Travel<Real>::room_for(options.ranks, std::max<std::int64_t>(cells, 0), values);
  options.ranks.on_all([&] {
    check_for_cells(layout);
    if (cells < 0 || cells > limits::batch_size - room) {
      throw InputError("there are 0 to " + std::to_string(limits::batch_size - room) + " cells, not " +
                       std::to_string(cells));
    }
    Parts& own = *parts_;
    own.space = space;
    own.has_roots = layout.first_switch() > 0;
    own.allocate(layout, method, static_cast<int>(cells), room);
    if (room > 0) own.travel.emplace(space, options.ranks, own.slots, own.step_sizes.data());
    own.usual = std::make_unique<Plan>(make(own.ensemble, false), own.ensemble, options.loop);
    // A refined run has already solved a failing cell again, and more finely.
    if (!layout.is_refined)
      own.careful = std::make_unique<Plan>(make(own.ensemble, true), own.ensemble, options.loop);
  });
}

template <class Real>
Integrator<Real>::Integrator(Integrator&& other) noexcept = default;
template <class Real>
Integrator<Real>& Integrator<Real>::operator=(Integrator&& other) noexcept = default;
template <class Real>
Integrator<Real>::~Integrator() = default;

template <class Real>
AdvanceReport Integrator<Real>::advance(const CellArray& u, const CellArray& p, double t, double dt,
                                        const CellArray& mask) {
  static const std::string region = "covey::cells::advance";
  static const std::string gather = "covey::cells::gather";
  static const std::string scatter = "covey::cells::scatter";
  const Kokkos::Profiling::ScopedRegion scope(region);
  const Stopwatch whole;
  Parts& own = *parts_;
  const cells::OverCells<Real> call = own.checked(u, p, mask, t, dt);
  const cells::Totals gathered = cells::run(own.space, gather, cells::Gather<Real>{call});
  AdvanceReport report{.cells = gathered.cells};
  if (own.travel) {
    const Stopwatch departure;
    own.travel->depart(gathered.load);
    report.balancing_seconds = departure.seconds();
  }
  report.run = own.usual->run();
  if (own.travel) {
    const Stopwatch arrival;
    report.attempts_here = own.travel->come_home();
    report.sent = own.travel->sent();
    report.received = own.travel->received();
    report.balancing_seconds += arrival.seconds();
  }
  const auto settle = [&] {
    const cells::Totals totals = cells::run(own.space, scatter, cells::Scatter<Real>{call});
    report.steps += totals.steps;
    report.rejected += totals.rejected;
    report.failed = totals.failed;
    report.doubtful += totals.doubtful;
  };
  settle();
  if (report.failed > 0 && own.careful) {
    report.retried = report.failed;
    own.careful->run();
    settle();
  }
  report.attempts_here += report.steps + report.rejected;
  report.seconds = whole.seconds();
  return report;
}

template <class Real>
void Integrator<Real>::withdraw() {
  if (parts_->travel) parts_->travel->withdraw();
}

template <class Real>
Plane<const Status> Integrator<Real>::statuses() const {
  return parts_->statuses;
}

template <class Real>
Plane<const std::int32_t> Integrator<Real>::costs() const {
  return parts_->costs;
}

template <class Real>
Plane<double> Integrator<Real>::step_sizes() const {
  return parts_->step_sizes;
}

template <class Real>
Plane<const Real> Integrator<Real>::global_errors() const {
  const Plane<Real>& errors = parts_->ensemble.global_error;
  if (errors.size() == 0) return {};
  return Kokkos::subview(errors, std::pair{0, parts_->slots.cells});
}

template class Integrator<double>;
template class Integrator<float>;

}  // namespace covey
