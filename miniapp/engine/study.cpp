#include "engine/study.hpp"

#include <Kokkos_Profiling_ScopedRegion.hpp>
#include <algorithm>

#include "cluster/job.hpp"
#include "covey/covey.hpp"
#include "covey/io/csv_writer.hpp"
#include "covey/kernels/ceiling.hpp"
#include "covey/steppers/tableaux.hpp"
#include "engine/typed_model.hpp"
#include "verify/closed_forms.hpp"
#include "verify/oscillator_reference.hpp"

namespace covey::app {
namespace {

/// Results come to the host in slices, so that checking them takes little memory.
constexpr std::int64_t slice_bytes = 3 << 19;
constexpr std::size_t part_size = 1 << 9;

/// `work(begin, end)` of each part of a slice, on all the host's threads.
template <class Work>
auto map_parts(const std::string& label, std::size_t size, Work work) {
  std::vector<decltype(work(0, 0))> results(divide_up(size, part_size));
  const Kokkos::DefaultHostExecutionSpace host;
  const Kokkos::RangePolicy<Kokkos::DefaultHostExecutionSpace, Kokkos::Schedule<Kokkos::Dynamic>> parts(
      host, 0, results.size(), Kokkos::ChunkSize(1));
  Kokkos::parallel_for(label, parts, [&](std::size_t part) {
    results[part] = work(part * part_size, std::min((part + 1) * part_size, size));
  });
  host.fence(label);
  return results;
}

template <class M>
constexpr bool has_reference = std::is_same_v<M, Oscillator> || std::is_same_v<M, Kepler>;

template <class M, class Real>
Verdict verify_part(const Comparison<Real>& comparison, std::size_t begin, std::size_t end) {
  if (std::is_same_v<M, Kepler>) return verify_orbits(comparison, begin, end);
  return comparison.method.is_adaptive() ? verify_adaptive_oscillators(comparison, begin, end)
                                         : verify_oscillators(comparison, begin, end);
}

template <class M, class Real>
class ModelStudy final : public Study {
 public:
  explicit ModelStudy(const Deck& deck)
      : deck_(deck), storage_(Ensemble<Real>::allocate(space_, deck.layout, {})), batch_(storage_) {}

  void fill(const Batch& batch, const Values& values) override {
    if (batch.size > storage_.batch.size) {
      storage_ = batch_ = {};  // first, so that two batches are never held
      storage_ = Ensemble<Real>::allocate(space_, deck_.layout, batch);
    }
    batch_ = storage_.reused_for(batch);
    values_ = values;
    covey::fill(space_, batch_, values_, deck_.seed);
    derive_states<M>(space_, batch_);
    wait_for(space_, "covey::app::fill");
  }

  Runs plan(const LoopOptions& options) override {
    const auto made = std::make_shared<Plan>(kernels(batch_, options.team_size), batch_, options);
    return {[made](const Observer& observer) { return made->run(observer); },
            [made](const Observer& observer) { return made->take_over(observer); },
            [made](const Observer& observer) { return made->resume(observer); }};
  }

  void try_plan(const LoopOptions& options) override {
    const auto one = Ensemble<Real>::allocate(space_, deck_.layout, {0, 1});
    const Plan plan(kernels(one, options.team_size), one, options);
  }

  Snapshot snapshot() override { return batch_.snapshot(space_); }
  void restore(const Snapshot& snapshot) override { batch_.restore(space_, snapshot); }

  void bookmark() override {
    bookmark_.clear();
    for (const Plane<Real>& state : batch_.states) {
      bookmark_.push_back(allocate_plane<Real>(space_, "covey::app::bookmark", state.size()));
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
    batch_.copy_to(space_, deck_.method, host);
    HostSamples<double> wide;
    wide.batch = host.batch;
    for (const auto& state : host.states) wide.states.emplace_back(state.begin(), state.end());
    for (const auto& values : host.parameters) wide.parameters.emplace_back(values.begin(), values.end());
    wide.requested_steps = std::move(host.requested_steps);
    wide.steps = std::move(host.steps);
    return wide;
  }

  Summary summarize() override { return covey::summarize(space_, batch_, deck_.method); }

  std::optional<Verdict> verify() override {
    if (!has_reference<M>) return std::nullopt;
    const std::int64_t slice_size = std::max<std::int64_t>(slice_bytes / deck_.sample_bytes(), 8 * part_size);
    const Kokkos::Profiling::ScopedRegion region("covey::app::verify");
    const auto scratch =
        Ensemble<Real>::allocate(space_, deck_.layout, {0, std::min(batch_.batch.size, slice_size)});
    HostSamples<Real> inputs;
    Verdict verdict;
    HostSamples<Real> results;
    for (std::int64_t offset = 0; offset < batch_.batch.size; offset += slice_size) {
      batch_.slice(offset, std::min(slice_size, batch_.batch.size - offset))
          .copy_to(space_, deck_.method, results);
      const Ensemble<Real> fresh = scratch.reused_for(results.batch);
      covey::fill(space_, fresh, values_, deck_.seed);
      derive_states<M>(space_, fresh);
      fresh.copy_to(space_, deck_.method, inputs);
      const Comparison<Real> comparison{inputs, results, deck_.method, deck_.tolerance_factor};
      const auto check = [&](std::size_t begin, std::size_t end) {
        return verify_part<M>(comparison, begin, end);
      };
      for (const Verdict& part : map_parts("covey::app::reference", results.batch.size, check))
        verdict += part;
    }
    return verdict;
  }

  std::variant<HostSamples<double>, HostSamples<float>> results(std::int64_t offset,
                                                                std::int64_t size) override {
    return on_host(offset, size);
  }

  std::string csv_rows(std::int64_t offset, std::int64_t size) override {
    const Kokkos::Profiling::ScopedRegion region("covey::app::output");
    const HostSamples<Real> host = on_host(offset, size);
    const auto rows = [&](std::size_t begin, std::size_t end) {
      return results_csv_rows(deck_.layout, host, begin, end);
    };
    const Names parts = map_parts("covey::app::format_rows", size, rows);
    std::string text;
    text.reserve(parts.empty() ? 0 : (parts.size() + 1) * parts.front().size());
    for (const std::string& part : parts) text += part;
    return text;
  }

 private:
  std::unique_ptr<Kernels> kernels(const Ensemble<Real>& ensemble, int team_size) const {
    if constexpr (!std::is_same_v<M, Equations>) {
      if (!deck_.needs_compiler()) return make_kernels(space_, M{}, deck_.method, ensemble, team_size);
    }
    return load_kernels(source_of(deck_), space_, deck_.method, ensemble, team_size);
  }

  HostSamples<Real> on_host(std::int64_t offset, std::int64_t size) const {
    HostSamples<Real> host;
    batch_.slice(offset, size).copy_to(space_, deck_.method, host);
    return host;
  }

  Space space_;
  const Deck& deck_;
  Ensemble<Real> storage_;
  Ensemble<Real> batch_;
  Values values_;
  std::vector<Plane<Real>> bookmark_;
};

template <class M>
std::unique_ptr<Study> make_study_of(const Deck& deck) {
  if (deck.precision == Precision::float32) return std::make_unique<ModelStudy<M, float>>(deck);
  return std::make_unique<ModelStudy<M, double>>(deck);
}

template <class M>
BuiltinModel describe(const std::string& name) {
  int additions = 0;
  if constexpr (requires { M::derivative_additions; }) additions = M::derivative_additions;
  return {name, layout_of<M>(), M::derivative_instructions, additions, has_reference<M>, make_study_of<M>};
}

const BuiltinModel& builtin_model(const Deck& deck) {
  return *std::ranges::find(builtin_models(), deck.model, &BuiltinModel::name);
}

/// Of the step's instructions. The slope of a sum is a sum, so sensitivities keep about the same share.
double share_of_additions(const Deck& deck) {
  if (deck.method.linear) return 0;
  const int of_derivative = deck.equations ? equations::derivative_additions(*deck.equations)
                                           : builtin_model(deck).derivative_additions;
  const int copies = 1 + static_cast<int>(deck.layout.sensitivities.size());
  const int additions =
      step_additions(deck.method.scheme, static_cast<int>(deck.layout.states.size()), of_derivative);
  return static_cast<double>(copies * additions) / step_instructions(deck);
}

}  // namespace

const std::vector<BuiltinModel>& builtin_models() {
  static const std::vector<BuiltinModel> models{
      describe<Oscillator>("oscillator"), describe<Lorenz>("lorenz"), describe<Kepler>("kepler"),
      describe<Robertson>("robertson"), describe<Projectile>("projectile")};
  return models;
}

std::unique_ptr<Study> make_study(const Deck& deck) {
  if (deck.needs_compiler()) compile_equations(deck);
  return deck.equations ? make_study_of<Equations>(deck) : builtin_model(deck).make_study(deck);
}

bool can_verify(const Deck& deck) { return !deck.equations && builtin_model(deck).has_reference; }

int step_instructions(const Deck& deck) {
  const int of_derivative = deck.equations ? equations::derivative_instructions(*deck.equations)
                                           : builtin_model(deck).derivative_instructions;
  const auto states = static_cast<int>(deck.layout.states.size());
  const auto directions = static_cast<int>(deck.layout.sensitivities.size());
  if (deck.method.linear) return states * states;
  // The slope of a product takes two instructions.
  return covey::step_instructions(deck.method.scheme, states, of_derivative) +
         directions * covey::step_instructions(deck.method.scheme, states, 2 * of_derivative);
}

std::optional<int> useful_flops(const Deck& deck) {
  constexpr int oscillator_step = 44;
  constexpr int kepler_derivative = 11;
  const Scheme scheme = deck.method.scheme;
  if (deck.needs_compiler()) return std::nullopt;
  if (deck.model == "oscillator" && scheme == Scheme::rk4) return oscillator_step;
  if (deck.model == "kepler" && scheme == Scheme::rkf78) return step_flops(scheme, 6, kepler_derivative);
  return std::nullopt;
}

double measure_ceiling(const Deck& deck, double seconds) {
  world().barrier();
  const auto measure = deck.precision == Precision::float32 ? measure_instruction_rate<float>
                                                            : measure_instruction_rate<double>;
  return world().sum(measure(Space(), seconds, share_of_additions(deck))) / step_instructions(deck);
}

}  // namespace covey::app
