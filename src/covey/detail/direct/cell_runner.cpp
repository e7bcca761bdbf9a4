#include "covey/detail/direct/cell_runner.hpp"

#include "covey/detail/base/transfer.hpp"
#include "covey/detail/cells/integrator.hpp"
#include "covey/detail/run/model_code.hpp"

namespace covey {
namespace {

/// A GPU's copy of an array of the host, from its lowest address to its highest.
class StagedArray {
 public:
  CellArray copy_in(const Space& space, const CallersArray& given) {
    CellArray array = given.array;
    host_ = {};
    if (!given.is_on_host || array.rank == 0) return array;
    std::int64_t lowest = 0;
    std::int64_t highest = 0;
    for (int axis = 0; axis < array.rank; ++axis) {
      if (array.extents.at(axis) < 1) return array;
      const std::int64_t reach = (array.extents.at(axis) - 1) * array.strides.at(axis) * array.value_bytes;
      (reach < 0 ? lowest : highest) += reach;
    }
    host_ = {static_cast<char*>(array.data) + lowest,
             static_cast<std::size_t>(highest - lowest + array.value_bytes)};
    if (device_.size() < host_.size())
      device_ = allocate_plane<char>(space, "covey::capi::cells", host_.size());
    upload(space, host_, used());
    array.data = device_.data() - lowest;
    return array;
  }

  void copy_out(const Space& space) const {
    if (host_.empty()) return;
    Kokkos::deep_copy(space, Kokkos::View<char*, Kokkos::HostSpace>(host_.data(), host_.size()), used());
    wait_for(space, "covey::capi::cells");
  }

 private:
  Plane<char> used() const { return Plane<char>(device_.data(), host_.size()); }

  std::span<char> host_;
  Plane<char> device_;
};

template <class Real>
class CellRunnerOf final : public CellRunner {
 public:
  CellRunnerOf(RunSpec spec, std::int64_t cells, const codegen::Waiting& waiting)
      : spec_(std::move(spec)),
        integrator_(space_, spec_.layout, spec_.arithmetic().fingerprint(), spec_.method, cells,
                    {spec_.loop, spec_.ranks}, [&](const Ensemble<Real>& slots, bool careful) {
                      RunSpec own = spec_;
                      if (careful) own.method = more_careful<Real>(own.method);
                      return kernels_for(space_, own, slots, own.loop, waiting);
                    }) {}

  std::int64_t cells() const override { return std::ssize(integrator_.step_sizes()); }

  AdvanceReport advance(const CallersArray& u, const CallersArray& p, double t, double dt,
                        const CallersArray& mask) override {
    wait_for_other_streams();
    // The integrator refuses bad extents, and no memory must be read by them before that.
    const bool copies = !on_cpu && can_be_read(u.array, p.array, mask.array);
    if (!copies) return integrator_.advance(u.array, p.array, t, dt, mask.array);
    const AdvanceReport report =
        integrator_.advance(u_.copy_in(space_, u), p_.copy_in(space_, p), t, dt, mask_.copy_in(space_, mask));
    u_.copy_out(space_);
    return report;
  }

  void withdraw() override { integrator_.withdraw(); }
  void get_statuses(std::uint8_t* statuses) override {
    copy_to(reinterpret_cast<Status*>(statuses), integrator_.statuses());
  }
  void get_step_sizes(double* sizes) override { copy_to(sizes, integrator_.step_sizes()); }
  void set_step_sizes(const double* sizes) override {
    upload(space_, std::span(sizes, cells()), integrator_.step_sizes());
  }

  void get_global_errors(double* errors) override {
    std::vector<Real> own(cells(), Real(NAN));
    copy_to(own.data(), integrator_.global_errors());
    std::ranges::copy(own, errors);
  }

 private:
  bool can_be_read(const CellArray& u, const CellArray& p, const CellArray& mask) const try {
    const Layout& layout = spec_.layout;
    places_of(u, p, mask, {cells(), layout.states, layout.parameters, sizeof(Real)});
    return true;
  } catch (const InputError&) {
    return false;
  }

  template <class T, class View>
  void copy_to(T* host, const View& plane) const {
    Kokkos::deep_copy(space_, Kokkos::View<T*, Kokkos::HostSpace>(host, plane.size()), plane);
    wait_for(space_, "covey::capi::cells");
  }

  Space space_;
  RunSpec spec_;
  Integrator<Real> integrator_;
  StagedArray u_, p_, mask_;
};

}  // namespace

std::unique_ptr<CellRunner> make_cell_runner(RunSpec spec, std::int64_t cells,
                                             const codegen::Waiting& waiting) {
  if (spec.is_float32()) return std::make_unique<CellRunnerOf<float>>(std::move(spec), cells, waiting);
  return std::make_unique<CellRunnerOf<double>>(std::move(spec), cells, waiting);
}

}  // namespace covey
