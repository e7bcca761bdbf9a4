#include "covey/detail/kernels/stepwise/device_rules.hpp"

#include "covey/detail/base/transfer.hpp"

namespace covey::stepwise {
namespace {

std::vector<EventRule> event_rules(const Layout& layout) {
  std::vector<EventRule> rules;
  int condition = layout.features().stops;
  int stop = condition;
  auto first_kept = static_cast<int>(layout.events.size() + layout.outputs.size());
  for (const EventColumns& event : layout.events) {
    rules.push_back({event.is_scheduled ? -1 : condition++, event.keep, first_kept,
                     event.stop_after > 0 ? ++stop : 0, static_cast<double>(event.stop_after)});
    first_kept += event.keep * static_cast<int>(1 + layout.states.size());
  }
  return rules;
}

int direction_of(const Layout& layout, std::string_view input) {
  const auto found = std::ranges::find(layout.sensitivities, input);
  return found != layout.sensitivities.end() ? static_cast<int>(found - layout.sensitivities.begin()) : -1;
}

/// An empty list costs no allocation, which would show in a call of microseconds.
template <class T>
Plane<T> uploaded_list(const Space& space, const std::vector<T>& list) {
  return list.empty() ? Plane<T>() : uploaded(space, "covey::kernels::rules", list);
}

}  // namespace

DeviceRules::DeviceRules(const Space& space, const Layout& layout, const Watches& watches,
                         const Solver& solver) {
  const std::vector<int> reduced_helpers = layout.reduced_helpers();
  std::vector<ReducedRule> reduced;
  reduced.reserve(reduced_helpers.size());
  for (const int helper : reduced_helpers)
    reduced.push_back({helper, watches.helpers[helper], false, false, false});
  std::vector<OutputRule> outputs;
  std::vector<int> saved_helpers;
  for (const auto& [name, reduction, helper] : layout.outputs) {
    using enum Reduction;
    if (reduction == none) {
      outputs.push_back({reduction, helper});
      saved_helpers.push_back(helper);
      continue;
    }
    const auto position = std::ranges::lower_bound(reduced_helpers, helper) - reduced_helpers.begin();
    outputs.push_back({reduction, static_cast<int>(position)});
    ReducedRule& rule = reduced[position];
    rule.has_greatest = rule.has_greatest || reduction == max || reduction == t_max;
    rule.has_least = rule.has_least || reduction == min || reduction == t_min;
    rule.has_integral = rule.has_integral || reduction == integral || reduction == mean;
  }
  const auto is_curved = [](const auto& watched) { return watched.form != Form::straight; };
  watches_ = uploaded_list(space, watches.conditions);
  events_ = uploaded_list(space, event_rules(layout));
  reduced_ = uploaded_list(space, reduced);
  outputs_ = uploaded_list(space, outputs);
  saved_helpers_ = uploaded_list(space, saved_helpers);
  inputs_ = uploaded_list(space, layout.sensitivity_inputs());
  processes_ = uploaded_list(space, layout.processes);
  rules_ = {watches_.data(),
            events_.data(),
            reduced_.data(),
            outputs_.data(),
            saved_helpers_.data(),
            inputs_.data(),
            reduced_.extent_int(0),
            outputs_.extent_int(0),
            saved_helpers_.extent_int(0),
            static_cast<int>(layout.output_count()),
            layout.first_switch(),
            std::ranges::any_of(watches.conditions, is_curved) || std::ranges::any_of(reduced, is_curved),
            std::ranges::any_of(watches.conditions,
                                [](const Watch& watch) { return watch.sliding != Sliding::never; }),
            direction_of(layout, "t0"),
            direction_of(layout, "t_end"),
            layout.has_t_end,
            !layout.stops.empty(),
            layout.saves_sensitivities,
            processes_.data(),
            solver.seed,
            solver.refines_paths,
            solver.noise_rounds,
            solver.draw_order};
}

struct NumberPaths {
  Batch batch;
  std::int64_t* paths;

  KOKKOS_FUNCTION void operator()(int i) const { paths[i] = batch.index_at(i); }
};

void number_paths(const Space& space, const Batch& batch, const Plane<std::int64_t>& paths) {
  if (paths.size() == 0) return;
  Kokkos::parallel_for("covey::kernels::number_paths",
                       Kokkos::RangePolicy<Space, int>(space, 0, paths.extent_int(0)),
                       NumberPaths{batch, paths.data()});
}

}  // namespace covey::stepwise
