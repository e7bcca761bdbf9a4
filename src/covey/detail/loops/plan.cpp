#include "covey/detail/loops/plan.hpp"

#include <Kokkos_Profiling_ScopedRegion.hpp>

#include "covey/detail/base/error.hpp"
#include "covey/detail/ensemble/compatibility.hpp"
#include "covey/detail/kernels/launch/device_loop.hpp"
#include "covey/detail/loops/variants.hpp"

namespace covey {
namespace {

struct Loop {
  void (*schedule)(Driver&);
  Kernels::Advance kernel;
  Workspace workspace;
  std::string region;
};

const Loop& loop_of(Variant variant) {
  constexpr Kernels::Advance advance = &Kernels::advance;
  // In the order of Variant. `auto` is never scheduled itself, but reserves for what it may pick.
  static const std::array<Loop, all_variant_names.size()> table{{
      {loops::per_step, advance, Workspace::none, "covey::loops::per-step"},
      {loops::masked, advance, Workspace::none, "covey::loops::masked"},
      {loops::graph, advance, Workspace::none, "covey::loops::graph"},
      {loops::fused, advance, Workspace::none, "covey::loops::fused"},
      {loops::compacted, advance, Workspace::index_maps, "covey::loops::compacted"},
      {loops::reordered, advance, Workspace::index_maps_and_swaps, "covey::loops::reordered"},
      {loops::per_sample, advance, Workspace::none, "covey::loops::per-sample"},
      {loops::persistent, &Kernels::advance_persistent, Workspace::none, "covey::loops::persistent"},
      {loops::binned, &Kernels::advance_binned, Workspace::bins, "covey::loops::binned"},
      {nullptr, nullptr, Workspace::bins, "covey::loops::auto"},
      {loops::plain, &Kernels::advance_plain, Workspace::none, "covey::loops::plain"},
      {loops::graph_while, advance, Workspace::none, "covey::loops::graph-while"},
  }};
  return table.at(static_cast<std::size_t>(variant));
}

void check_range(const char* name, int value, int least, int most) {
  if (value < least || value > most) {
    throw InputError(std::string(name) + " is " + std::to_string(least) + " to " + std::to_string(most) +
                     ", not " + std::to_string(value));
  }
}

void check_options(const LoopOptions& options) {
  check_range("steps_per_launch", options.steps_per_launch, 0, LoopOptions::most_steps_per_launch);
  check_range("compact_every", options.compact_every, 0, LoopOptions::most_steps_per_launch);
  check_range("launches_per_graph", options.launches_per_graph, 1, LoopOptions::most_launches_per_graph);
  check_range("chunk_size", options.chunk_size, 0, LoopOptions::largest_chunk);
  if (options.vector_length != 0 && !is_vector_length(options.vector_length))
    throw InputError("vector_length is " + std::to_string(options.vector_length) + ": " + vector_length_rule);
  if (!(options.seconds_between_looks > 0 && options.seconds_between_looks <= 1e6))
    throw InputError("seconds_between_looks is above 0 and at most 1e6, not " +
                     number_text(options.seconds_between_looks));
  if (const std::string objection = objection_to(options.variant); !objection.empty())
    throw InputError(objection);
}

/// A CPU's launch passes over the samples that have ended, at about a nanosecond each. A time slice should be
/// long beside that.
double shortest_time_slice(int samples) {
  constexpr double seconds_a_sample = 20e-9;
  return std::min(seconds_a_sample * samples / Space().concurrency(), LoopOptions{}.seconds_between_looks);
}

}  // namespace

std::vector<Variant> variants_of_this_build() {
  using enum Variant;
  std::vector variants{plain,     per_step,  masked,     graph,      graph_while, fused,
                       compacted, reordered, per_sample, persistent, binned,      automatic};
  std::erase_if(variants, [](Variant variant) { return !objection_to(variant).empty(); });
  return variants;
}

void Plan::prepare() {
  const Kokkos::Profiling::ScopedRegion region("covey::plan");
  check_options(options_);
  if (options_.has_brief_looks && kernels_->packed()) {
    options_.seconds_between_looks =
        std::max(options_.seconds_between_looks, shortest_time_slice(kernels_->size()));
  }
  if (options_.variant == Variant::binned && !kernels_->knows_counts())
    throw InputError(refusal_of(Trait::binned, Trait::adaptive_method));
  kernels_->wish_for({options_.team_size, options_.vector_length, options_.chunk_size, options_.schedule});
  if (kernels_->loader) kernels_->loader->load(options_.variant == Variant::plain);
  const bool never_sorts = options_.variant == Variant::automatic && kernels_->prefers_refills();
  kernels_->reserve(never_sorts ? Workspace::none : loop_of(options_.variant).workspace);
  // Only a CPU's pick reads the samples, which need not be there yet, and a CPU rehearses nothing.
  if (options_.variant == Variant::automatic && kernels_->packed()) return;
  const LoopOptions picked = loops::resolve_automatic(*kernels_, options_);
  kernels_->rehearse(loop_of(picked.variant).kernel, picked.policy);
  if (picked.variant == Variant::graph || picked.variant == Variant::graph_while)
    loops::record_graph(*kernels_, picked);
  if (picked.variant == Variant::graph_while) kernels_->record_device_loop();
}

RunReport Plan::run(const Observer& observer) { return drive(observer, From::start); }

RunReport Plan::take_over(const Observer& observer) { return drive(observer, From::planes); }

RunReport Plan::resume(const Observer& observer) {
  if (report_.variant == Variant::automatic) throw InputError("there is no run to resume: call run first");
  return report_.complete ? report_ : drive(observer, From::pause);
}

int Plan::busy_lanes() const { return loops::busy_lanes(*kernels_); }

RunReport Plan::drive(const Observer& observer, From from) {
  if (work_) return report_ = work_(observer, from != From::pause);
  // Work that the caller queued is not ours to time.
  kernels_->tally();
  const Kokkos::Timer timer;
  if (from != From::pause) {
    const Kokkos::Profiling::ScopedRegion region(loop_of(Variant::automatic).region);
    report_ = {};
    kernels_->reset_counts();
    earlier_steps_ = from == From::planes ? kernels_->take_over() : 0;
    if (from == From::start) kernels_->start();
    picked_ = loops::resolve_automatic(*kernels_, options_);
    report_.variant = picked_.variant;
    report_.policy = picked_.policy;
  }
  const Loop& loop = loop_of(picked_.variant);
  const Kokkos::Profiling::ScopedRegion region(loop.region);
  if (kernels_->size() > 0) {
    Driver driver(*kernels_, picked_, observer, from == From::start, earlier_steps_);
    loop.schedule(driver);
  }
  const FullTally tally = kernels_->tally();
  report_.lu_fallbacks = tally.lu_fallbacks;
  report_.complete = tally.ended == kernels_->size();
  report_.sample_steps = tally.useful_steps;
  report_.executed_steps = tally.executed_steps;
  report_.launches = kernels_->launches();
  report_.shape = kernels_->shape();
  report_.seconds += timer.seconds();
  if (kernels_->loader) {
    report_.model_code = report_.model_code | kernels_->loader->take_code_used();
    report_.compiler_warning += kernels_->loader->take_warning();
  }
  return report_;
}

std::string objection_to(Variant variant) {
  return variant == Variant::graph_while ? DeviceLoop::objection() : "";
}

}  // namespace covey
