#include "covey/detail/run/batch_runner.hpp"

#include <Kokkos_Profiling_ScopedRegion.hpp>

#include "covey/detail/base/device.hpp"
#include "covey/detail/base/host_parts.hpp"
#include "covey/detail/base/transfer.hpp"
#include "covey/detail/io/csv_writer.hpp"
#include "covey/detail/loops/plan.hpp"
#include "covey/detail/run/compile.hpp"
#include "covey/detail/run/model_code.hpp"
#include "covey/detail/run/parcels.hpp"
#include "covey/detail/statistics/find_notables.hpp"
#include "covey/detail/statistics/summarize.hpp"
#include "covey/detail/verify/verify_batch.hpp"

namespace covey {
namespace {

template <class Real>
class BatchRunnerOf final : public BatchRunner {
 public:
  explicit BatchRunnerOf(const RunSpec& spec)
      : spec_(spec), storage_(Ensemble<Real>::allocate(space_, spec.layout, {})), batch_(storage_) {}

  void fill(const Batch& batch, const Values& values) override {
    hold(batch);
    values_ = values;
    draw_inputs(space_, spec_, batch_, values_);
    if (spec_.can_verify()) fingerprint_ = fingerprint_of_inputs(space_, batch_);
    wait_for(space_, "covey::run::fill");
  }

  Runs plan(const LoopOptions& options) override {
    const auto made = std::make_shared<Plan>(kernels_for(space_, spec_, batch_, options), batch_, options);
    return {[made](const Observer& observer) { return made->run(observer); },
            [made](const Observer& observer) { return made->take_over(observer); },
            [made](const Observer& observer) { return made->resume(observer); },
            std::max(made->busy_lanes(), 1)};
  }

  void try_plan(const LoopOptions& options) override {
    const auto one = Ensemble<Real>::allocate(space_, spec_.layout, {0, 1});
    const Plan plan(kernels_for(space_, spec_, one, options), one, options);
  }

  Array objective_column(std::size_t position) override {
    return array_on_device(batch_.objective.at(position));
  }

  Snapshot snapshot() override { return batch_.snapshot(space_); }
  void restore(const Snapshot& snapshot) override { batch_.restore(space_, snapshot); }

  std::unique_ptr<BatchRunner> make_spare() const override { return std::make_unique<BatchRunnerOf>(spec_); }

  std::vector<std::int32_t> running_positions() override {
    std::vector<Status> status;
    download(space_, batch_.status, status);
    std::vector<std::int32_t> positions;
    positions.reserve(std::ranges::count(status, Status::running));
    for (std::int32_t position = 0; position < std::ssize(status); ++position) {
      if (status[position] == Status::running) positions.push_back(position);
    }
    return positions;
  }

  std::string take_out(std::span<const std::int32_t> positions) override {
    return parcel_planes().take_out(positions);
  }

  std::int64_t make_room_for(std::string_view parcel) override {
    const std::size_t samples = parcel.size() / ParcelPlanes::record_bytes(batch_.raw_planes());
    hold({0, static_cast<std::int64_t>(samples)});
    homes_ = allocate_plane<std::int32_t>(space_, "covey::run::homes", samples);
    return batch_.batch.size;
  }

  void put_in(std::string_view parcel) override { parcel_planes().put_in(parcel); }

  void bookmark() override {
    bookmark_.clear();
    for (const Plane<Real>& state : batch_.states) {
      bookmark_.push_back(allocate_plane<Real>(space_, "covey::run::bookmark", state.size()));
      Kokkos::deep_copy(space_, bookmark_.back(), state);
    }
  }

  void rewind() override {
    for (std::size_t k = 0; k < bookmark_.size(); ++k)
      Kokkos::deep_copy(space_, batch_.states[k], bookmark_[k]);
  }

  double transfer_seconds() override {
    if (on_cpu) return 0;
    double seconds = 0;
    const auto time = [&](const auto& plane, bool is_input, bool is_result) {
      const auto host = Kokkos::create_mirror_view_and_copy(Kokkos::HostSpace(), plane);
      const Kokkos::Timer timer;
      if (is_input) Kokkos::deep_copy(plane, host);
      if (is_result) Kokkos::deep_copy(host, plane);
      seconds += timer.seconds();
    };
    for (const auto& state : batch_.states) time(state, true, true);
    for (const auto& parameter : batch_.parameters) time(parameter, true, false);
    time(batch_.requested_steps, true, false);
    time(batch_.steps, false, true);
    time(batch_.status, false, true);
    return seconds;
  }

  HostSamples<double> copy() override {
    HostSamples<Real> host;
    batch_.copy_to(space_, spec_.method, host);
    HostSamples<double> wide;
    wide.batch = host.batch;
    for (const auto& state : host.states) wide.states.emplace_back(state.begin(), state.end());
    for (const auto& values : host.parameters) wide.parameters.emplace_back(values.begin(), values.end());
    wide.requested_steps = std::move(host.requested_steps);
    wide.steps = std::move(host.steps);
    return wide;
  }

  Summary summarize() override {
    return covey::summarize(space_, batch_, spec_.method, spec_.summary_options());
  }

  Notables notables() override { return find_notables(space_, batch_); }

  std::optional<Verdict> verify() override {
    if (!spec_.can_verify()) return std::nullopt;
    const auto draw = [&](const Ensemble<Real>& fresh, bool only_states) {
      draw_inputs(space_, spec_, fresh, values_, only_states);
    };
    return verify_batch<Real>(space_, reference_of(spec_.model), batch_, spec_.method, spec_.tolerance_factor,
                              {draw, fingerprint_});
  }

  std::variant<HostSamples<double>, HostSamples<float>> results(std::int64_t offset,
                                                                std::int64_t size) override {
    return on_host(offset, size);
  }

  std::string csv_rows(std::int64_t offset, std::int64_t size) override {
    const Kokkos::Profiling::ScopedRegion region("covey::run::output");
    const HostSamples<Real> host = on_host(offset, size);
    const auto rows = [&](std::size_t begin, std::size_t end) {
      return results_csv_rows(spec_.layout, host, begin, end);
    };
    const Names parts = map_host_parts("covey::run::format_rows", size, rows);
    std::string text;
    text.reserve(parts.empty() ? 0 : (parts.size() + 1) * parts.front().size());
    for (const std::string& part : parts) text += part;
    return text;
  }

 private:
  void hold(const Batch& batch) {
    if (batch.size > storage_.batch.size) {
      storage_ = batch_ = {};  // first, so that two batches are never held
      storage_ = Ensemble<Real>::allocate(space_, spec_.layout, batch);
    }
    batch_ = storage_.reused_for(batch);
  }

  ParcelPlanes parcel_planes() const { return {space_, batch_.raw_planes(), batch_.status, homes_}; }

  HostSamples<Real> on_host(std::int64_t offset, std::int64_t size) const {
    HostSamples<Real> host;
    batch_.slice(offset, size).copy_to(space_, spec_.method, host);
    return host;
  }

  Space space_;
  const RunSpec& spec_;
  Ensemble<Real> storage_;
  Ensemble<Real> batch_;
  Plane<std::int32_t> homes_;  ///< only of a borrowed batch
  Values values_;
  std::uint64_t fingerprint_ = 0;
  std::vector<Plane<Real>> bookmark_;
};

}  // namespace

std::unique_ptr<BatchRunner> make_batch_runner(const RunSpec& spec, const codegen::Waiting& waiting) {
  if (spec.needs_compiler()) compile_before_run(spec, request_of(spec, spec.loop.variant), waiting);
  if (spec.is_float32()) return std::make_unique<BatchRunnerOf<float>>(spec);
  return std::make_unique<BatchRunnerOf<double>>(spec);
}

}  // namespace covey
