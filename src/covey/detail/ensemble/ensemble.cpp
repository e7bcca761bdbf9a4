#include "covey/detail/ensemble/ensemble.hpp"

#include <algorithm>
#include <string>

#include "covey/detail/base/error.hpp"
#include "covey/detail/base/interruption.hpp"
#include "covey/detail/base/transfer.hpp"
#include "covey/detail/ensemble/schema.hpp"

namespace covey {
namespace {

/// Calls `visit(name, plane)` for each plane that has this use.
template <class AnyEnsemble, class Visit>
void for_each_plane(AnyEnsemble& ensemble, Visit visit, unsigned use = column_use::plane) {
  allow_interruption();
  const Layout& layout = ensemble.layout;
  for_each_column(layout, use, [&](const ColumnKind& kind, std::size_t position) {
    std::string name = kind.label;
    if (kind.role == Role::state) name = layout.states[position];
    if (kind.role == Role::parameter) name = layout.parameters[position];
    visit_column(ensemble, kind.role, position, [&](auto& plane) { visit(name, plane); });
  });
}

template <class T>
void download_each(const Space& space, const std::vector<Plane<T>>& planes,
                   std::vector<std::vector<T>>& host) {
  host.resize(planes.size());
  for (std::size_t k = 0; k < planes.size(); ++k) download(space, planes[k], host[k]);
}

/// Gives the missing planes parts of one allocation. Each of its own would take some 400 bytes more, and
/// there may be millions.
template <class Real>
void allocate_together(const Space& space, const std::string& label, std::vector<Plane<Real>>& planes,
                       std::size_t size) {
  const auto is_missing = [](const Plane<Real>& plane) { return plane.data() == nullptr; };
  const std::size_t count = std::ranges::count_if(planes, is_missing);
  if (count == 0) return;
  // An odd number of cache lines keeps the same sample's values out of one set of the cache.
  constexpr std::size_t line = 64 / sizeof(Real);
  const std::size_t stride =
      size < 8 * line ? std::max<std::size_t>(size, 1) : (divide_up(size, line) | 1U) * line;
  const Plane<Real> whole = allocate_plane<Real>(space, label, count * stride);
  for (std::size_t first = 0; Plane<Real> & plane : planes) {
    if (!is_missing(plane)) continue;
    plane = Kokkos::subview(whole, std::pair{first, first + size});
    first += stride;
  }
}

/// Calls `visit(planes, role)` for each of an ensemble's lists of planes.
template <class AnyEnsemble, class Visit>
void for_each_list(AnyEnsemble& ensemble, Visit visit) {
  visit(ensemble.states, Role::state);
  visit(ensemble.parameters, Role::parameter);
  visit(ensemble.stop_values, Role::stop_value);
  visit(ensemble.memory, Role::memory);
  visit(ensemble.outputs, Role::output);
  visit(ensemble.saved, Role::saved);
  visit(ensemble.sensitivities, Role::sensitivity);
  visit(ensemble.objective, Role::objective);
  visit(ensemble.peaks, Role::peak);
  visit(ensemble.atol_shares, Role::atol_share);
  visit(ensemble.atol_floors, Role::atol_floor);
  visit(ensemble.first_values, Role::first_value);
  visit(ensemble.trial, Role::trial);
  visit(ensemble.kept_peaks, Role::kept_peak);
  visit(ensemble.ledger, Role::ledger);
  visit(ensemble.settling, Role::settling);
}

template <class Real>
std::vector<Plane<char>> changing_planes(const Ensemble<Real>& ensemble) {
  std::vector<Plane<char>> planes;
  const auto add = [&](const std::string& /*name*/, const auto& plane) {
    planes.emplace_back(reinterpret_cast<char*>(plane.data()), plane.size() * sizeof(*plane.data()));
  };
  for_each_plane(ensemble, add, column_use::checkpointed);
  return planes;
}

}  // namespace

template <class Real>
Ensemble<Real> Ensemble<Real>::without_planes(const Layout& layout, const Batch& batch) {
  covey::validate(layout);
  covey::validate(batch);
  Ensemble ensemble;
  ensemble.layout = layout;
  ensemble.batch = batch;
  for_each_list(ensemble, [&](auto& planes, Role role) { planes.resize(kind_of(role).count(layout)); });
  return ensemble;
}

template <class Real>
void Ensemble<Real>::allocate_missing(const Space& space) {
  for_each_list(*this, [&](auto& planes, Role role) {
    // A profiler shows the planes of these two under their own names.
    if (role == Role::state || role == Role::parameter) return;
    allocate_together(space, std::string("covey::ensemble::") + kind_of(role).label, planes, batch.size);
  });
  for_each_plane(*this, [&](const std::string& name, auto& plane) {
    using Value = typename std::remove_reference_t<decltype(plane)>::value_type;
    if (plane.data() == nullptr) plane = allocate_plane<Value>(space, "covey::ensemble::" + name, batch.size);
  });
}

template <class Real>
Ensemble<Real> Ensemble<Real>::allocate(const Space& space, const Layout& layout, const Batch& batch) {
  Ensemble ensemble = without_planes(layout, batch);
  ensemble.allocate_missing(space);
  Kokkos::deep_copy(space, ensemble.requested_steps, 0);
  Kokkos::deep_copy(space, ensemble.steps, 0);
  Kokkos::deep_copy(space, ensemble.status, Status::running);
  if (!layout.stops.empty()) Kokkos::deep_copy(space, ensemble.stop, 0);
  return ensemble;
}

template <class Real>
Ensemble<Real> Ensemble<Real>::slice(std::int64_t offset, std::int64_t size) const {
  if (offset < 0 || size < 0 || size > batch.size - offset) {
    throw InputError("a slice of " + std::to_string(size) + " samples from position " +
                     std::to_string(offset) + " does not fit in " + std::to_string(batch.size));
  }
  Ensemble part = *this;
  part.batch = batch.slice(offset, size);
  for_each_plane(part, [&](const std::string& /*name*/, auto& plane) {
    plane = Kokkos::subview(plane, std::pair{offset, offset + size});
  });
  return part;
}

template <class Real>
Ensemble<Real> Ensemble<Real>::reused_for(const Batch& other) const {
  covey::validate(other);
  Ensemble reused = slice(0, other.size);
  reused.batch = other;
  return reused;
}

template <class Real>
void Ensemble<Real>::validate() const {
  covey::validate(batch);
  for_each_list(*this, [&](const auto& planes, Role role) {
    if (planes.size() == kind_of(role).count(layout)) return;
    throw InputError(
        "the ensemble needs one plane for each state, parameter, stop, saved state, output and sensitivity "
        "of its layout");
  });
  for_each_plane(*this, [&](const std::string& name, const auto& plane) {
    if (std::ssize(plane) != batch.size) {
      throw InputError("plane " + in_quotes(name) + " has " + std::to_string(plane.size()) + " entries for " +
                       std::to_string(batch.size) + " samples");
    }
  });
}

template <class Real>
std::vector<RawPlane> Ensemble<Real>::raw_planes() const {
  std::vector<RawPlane> planes;
  for_each_plane(*this, [&](const std::string& /*name*/, const auto& plane) {
    planes.push_back({plane.data(), sizeof(*plane.data())});
  });
  return planes;
}

template <class Real>
Timeline Ensemble<Real>::timeline(const Solver& method) const {
  if (const SolverFault fault = fault_in(method, std::is_same_v<Real, float>); !fault.key.empty()) {
    throw InputError(fault.key + " is " + number_text(fault.value) + ": " + fault.cause);
  }
  if (method.is_adaptive() != layout.adaptive ||
      (method.scheme == Scheme::automatic) != layout.switches_method ||
      method.scales_atol != layout.scales_atol || (method.allowed_error > 0) != layout.is_refined) {
    throw InputError("the ensemble lacks the planes of " + std::string(name_of(method.scheme)) +
                     ": give the method to generate, or to Layout::fit_to");
  }
  return {requested_steps.data(),
          steps.data(),
          status.data(),
          layout.has_t0 ? t0.data() : nullptr,
          layout.has_t_end ? t_end.data() : nullptr,
          method.is_adaptive() ? 0 : method.dt,
          static_cast<std::int32_t>(method.max_steps),
          elapsed.data()};
}

template <class Real>
void Ensemble<Real>::copy_to(const Space& space, const Solver& method, HostSamples<Real>& host) const {
  host.batch = batch;
  download_each(space, states, host.states);
  download_each(space, parameters, host.parameters);
  download(space, t0, host.t0);
  download(space, t_end, host.t_end);
  download(space, requested_steps, host.requested_steps);
  download(space, steps, host.steps);
  download(space, status, host.status);
  download(space, rejected, host.rejected);
  download(space, stop, host.stop);
  download_each(space, saved, host.saved);
  download_each(space, outputs, host.outputs);
  download_each(space, sensitivities, host.sensitivities);
  download_each(space, objective, host.objective);
  download(space, global_error, host.global_error);
  std::vector<double> host_elapsed;
  download(space, elapsed, host_elapsed);

  Timeline on_host = timeline(method);
  if (on_host.elapsed != nullptr) on_host.elapsed = host_elapsed.data();
  on_host.requested = host.requested_steps.data();
  on_host.taken = host.steps.data();
  on_host.status = host.status.data();
  if (layout.has_t0) on_host.t0 = host.t0.data();
  if (layout.has_t_end) on_host.t_end = host.t_end.data();
  host.t.resize(batch.size);
  for (int i = 0; i < batch.size; ++i) host.t[i] = on_host.time(i);
}

template <class Real>
Snapshot Ensemble<Real>::snapshot(const Space& space) const {
  Snapshot bytes;
  download_each(space, changing_planes(*this), bytes);
  return bytes;
}

template <class Real>
void Ensemble<Real>::restore(const Space& space, const Snapshot& snapshot) const {
  const std::vector<Plane<char>> planes = changing_planes(*this);
  if (!std::ranges::equal(planes, snapshot,
                          [](const auto& a, const auto& b) { return a.size() == b.size(); })) {
    throw InputError("the snapshot is of another ensemble: its planes have other sizes");
  }
  for (std::size_t k = 0; k < planes.size(); ++k) upload(space, snapshot[k], planes[k]);
}

template struct Ensemble<double>;
template struct Ensemble<float>;

}  // namespace covey
