#include "covey/ensemble/ensemble.hpp"

#include <cmath>
#include <limits>
#include <string>

#include "covey/base/error.hpp"
#include "covey/base/limits.hpp"
#include "covey/base/transfer.hpp"

namespace covey {
namespace {

/// Calls `visit(name, plane)` for each plane that the layout has.
template <class AnyEnsemble, class Visit>
void for_each_plane(AnyEnsemble& ensemble, Visit visit) {
  const Layout& layout = ensemble.layout;
  for (std::size_t k = 0; k < layout.states.size(); ++k) visit(layout.states[k], ensemble.states[k]);
  for (std::size_t k = 0; k < layout.parameters.size(); ++k)
    visit(layout.parameters[k], ensemble.parameters[k]);
  if (layout.has_t0) visit("t0", ensemble.t0);
  if (layout.has_t_end) visit("t_end", ensemble.t_end);
  visit("requested_steps", ensemble.requested_steps);
  visit("steps", ensemble.steps);
  visit("status", ensemble.status);
}

template <class T>
void download_each(const Space& space, const std::vector<Plane<T>>& planes,
                   std::vector<std::vector<T>>& host) {
  host.resize(planes.size());
  for (std::size_t k = 0; k < planes.size(); ++k) download(space, planes[k], host[k]);
}

template <class Real>
std::vector<Plane<char>> changing_planes(const Ensemble<Real>& ensemble) {
  std::vector<Plane<char>> planes;
  const auto add = [&](const auto& plane) {
    planes.emplace_back(reinterpret_cast<char*>(plane.data()), plane.size() * sizeof(*plane.data()));
  };
  for (const Plane<Real>& state : ensemble.states) add(state);
  add(ensemble.steps);
  add(ensemble.status);
  return planes;
}

}  // namespace

template <class Real>
Ensemble<Real> Ensemble<Real>::allocate(const Space& space, const Layout& layout, const Batch& batch) {
  covey::validate(layout);
  covey::validate(batch);
  Ensemble ensemble;
  ensemble.layout = layout;
  ensemble.batch = batch;
  ensemble.states.resize(layout.states.size());
  ensemble.parameters.resize(layout.parameters.size());
  for_each_plane(ensemble, [&](const std::string& name, auto& plane) {
    using Value = typename std::remove_reference_t<decltype(plane)>::value_type;
    plane = allocate_plane<Value>(space, "covey::ensemble::" + name, batch.size);
  });
  Kokkos::deep_copy(space, ensemble.requested_steps, 0);
  Kokkos::deep_copy(space, ensemble.steps, 0);
  Kokkos::deep_copy(space, ensemble.status, Status::running);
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
  if (states.size() != layout.states.size() || parameters.size() != layout.parameters.size()) {
    throw InputError("the ensemble needs one plane for each state and parameter of its layout");
  }
  for_each_plane(*this, [&](const std::string& name, const auto& plane) {
    if (std::ssize(plane) != batch.size) {
      throw InputError("plane " + in_quotes(name) + " has " + std::to_string(plane.size()) + " entries for " +
                       std::to_string(batch.size) + " samples");
    }
  });
}

template <class Real>
Timeline Ensemble<Real>::timeline(const FixedStep& method) const {
  if (!(method.dt >= std::numeric_limits<Real>::min() && method.dt <= std::numeric_limits<Real>::max())) {
    throw InputError("dt must be above 0 and within the range of the precision, not " +
                     number_text(method.dt));
  }
  if (method.max_steps < 0 || method.max_steps > limits::steps) {
    throw InputError("max_steps is 0 to " + std::to_string(limits::steps) + ", not " +
                     std::to_string(method.max_steps));
  }
  return {requested_steps.data(),
          steps.data(),
          status.data(),
          layout.has_t0 ? t0.data() : nullptr,
          layout.has_t_end ? t_end.data() : nullptr,
          method.dt,
          static_cast<std::int32_t>(method.max_steps)};
}

template <class Real>
void Ensemble<Real>::copy_to(const Space& space, const FixedStep& method, HostSamples<Real>& host) const {
  host.batch = batch;
  download_each(space, states, host.states);
  download_each(space, parameters, host.parameters);
  download(space, t0, host.t0);
  download(space, t_end, host.t_end);
  download(space, requested_steps, host.requested_steps);
  download(space, steps, host.steps);
  download(space, status, host.status);

  Timeline on_host = timeline(method);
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
