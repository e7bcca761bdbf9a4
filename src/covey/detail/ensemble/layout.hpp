#pragma once

#include <algorithm>
#include <cstdint>
#include <map>
#include <memory>

#include "covey/detail/base/text.hpp"
#include "covey/detail/ensemble/outputs.hpp"
#include "covey/detail/ensemble/steady_states.hpp"
#include "covey/detail/methods/solver.hpp"
#include "covey/detail/models/features.hpp"

namespace covey {

/// Samples of a study, by global index: the unit of work. They are consecutive unless a `gap` is given.
struct Batch {
  std::int64_t first = 0;
  std::int64_t size = 0;
  /// A rank's share skips `gap` samples after each `stripe`. Its first stripe is short by `lead`.
  std::int64_t stripe = 1;
  std::int64_t gap = 0;
  std::int64_t lead = 0;

  /// The global index of the sample at a position in the batch, and the reverse.
  constexpr std::int64_t index_at(std::int64_t position) const {
    return first + position + (gap == 0 ? 0 : (position + lead) / stripe * gap);
  }
  constexpr std::int64_t position_of(std::int64_t index) const {
    return index - first - (gap == 0 ? 0 : (index - first + lead) / (stripe + gap) * gap);
  }

  /// One past the last index.
  constexpr std::int64_t end() const { return size == 0 ? first : index_at(size - 1) + 1; }

  /// How many consecutive indices start at a position.
  constexpr std::int64_t run_at(std::int64_t position) const {
    return gap == 0 ? size - position : std::min(stripe - (position + lead) % stripe, size - position);
  }

  /// Writes the indices of `count` positions, with one division for each stripe. They may lie beyond the
  /// batch.
  constexpr void list_indices(std::int64_t position, int count, std::int64_t* indices) const {
    for (int done = 0; done < count;) {
      const std::int64_t start = index_at(position + done) - done;
      const std::int64_t run = gap == 0 ? count : stripe - (position + done + lead) % stripe;
      const int end = run < count - done ? done + static_cast<int>(run) : count;
      for (; done < end; ++done) indices[done] = start + done;
    }
  }

  constexpr Batch slice(std::int64_t offset, std::int64_t count) const {
    return {index_at(offset), count, stripe, gap, (lead + offset) % stripe};
  }

  bool contains(const Batch& other) const;
  bool operator==(const Batch&) const = default;
};

/// Saved times that differ by sample: a list for each value of one parameter.
struct OwnTimes {
  int parameter = 0;
  std::vector<double> keys;  ///< in rising order
  std::vector<int> starts;   ///< of each key's list, and then the end of the last
  std::vector<double> times;
};

/// The values that each sample has.
struct Layout {
  Names states;
  Names parameters;
  bool has_t0 = false;
  bool has_t_end = false;          ///< otherwise each sample has `steps`
  bool derives_states = false;     ///< the model computes its start from the parameters
  bool adaptive = false;           ///< each sample has its own clock and step size
  Names stops = {};                ///< the stop conditions, and then the events that can end a sample
  std::vector<double> times = {};  ///< at which states are saved, in rising order
  Names sensitivities = {};        ///< the inputs by which the results are differentiated
  /// The positions, in rising order, of the states that typed equations start from the parameters.
  std::vector<int> derived_states = {};
  std::vector<EventColumns> events = {};
  Names helpers = {};  ///< what the model can give as outputs
  std::vector<Output> outputs = {};
  /// These belong to the switches in typed equations, which only an adaptive method holds.
  int switch_conditions = 0;
  int switch_modes = 0;
  bool saves_sensitivities = true;  ///< at the saved times too
  int algebraic_states = 0;         ///< they are the last
  std::vector<int> processes = {};  ///< each k of noise(k), in rising order
  bool switches_method = false;     ///< each sample says whether it is stiff
  bool scales_atol = false;         ///< see Solver
  bool is_refined = false;          ///< each sample has an estimate of its error; see Refinement
  bool notes_peaks = false;         ///< of all its PeakRows, even if the method needs none
  bool has_loss = false;            ///< the run has an objective
  Names gradient_inputs = {};       ///< by which that is differentiated
  /// Whether a run goes on from the states, step sizes and stiffness that it finds in the planes.
  bool is_continued = false;
  /// With these, `times` only counts the rows of the longest list, from 1.
  std::shared_ptr<const OwnTimes> own_times = nullptr;
  SteadyStates steady = {};

  /// Gives it the planes that this method needs.
  void fit_to(const Solver& method) {
    adaptive = method.is_adaptive();
    switches_method = method.scheme == Scheme::automatic;
    scales_atol = method.scales_atol;
    is_refined = method.allowed_error > 0;
  }

  /// Throws InputError on a bad name or count.
  void add_event(const EventColumns& event);
  /// A helper, or a reduction such as "max(C)". Throws InputError if the model has no such helper.
  void add_output(std::string_view text);

  /// Whether each step of rk4 may need a look, apart from any saved times.
  bool watches_steps() const { return !stops.empty() || !events.empty() || !helpers.empty(); }
  /// Whether there are saved times, or sensitivities by t0 or t_end. Either needs the watched kernels.
  bool watches_times() const {
    return !times.empty() || contains(sensitivities, "t0") || contains(sensitivities, "t_end");
  }
  Features features() const;
  /// Among the conditions.
  int first_switch() const;
  /// Those that have a reduction among the outputs, in rising order.
  std::vector<int> reduced_helpers() const;
  int memory_rows() const {
    return features().memory_rows(static_cast<int>(reduced_helpers().size()),
                                  static_cast<int>(sensitivities.size()));
  }

  /// The SettlingRows, three copies of the carried states, and one of the memory.
  std::size_t settling_count() const {
    return steady.exist() ? settling_rows + 3 * carried_count() + memory_rows() : 0;
  }

  PeakRows peak_rows() const;
  /// How many of those rows a run notes, from the first.
  int peak_count() const;
  /// The states, and the sensitivities that a kernel carries with them.
  std::size_t carried_count() const {
    return states.size() + sensitivities.size() * (states.size() + (stops.empty() ? 0 : 1));
  }

  bool is_derived(std::size_t state) const {
    return derives_states || std::ranges::binary_search(derived_states, static_cast<int>(state));
  }
  bool is_algebraic(std::size_t state) const { return state + algebraic_states >= states.size(); }
  /// The inputs: the states unless they are derived, the parameters, `t0` if any, and `t_end` or `steps`.
  Names value_names() const;
  /// What is saved at each time: the states, and then the outputs that are no reductions.
  Names saved_values() const;
  /// As in x@0.5: each of those at the first time, then each at the second, and so on. Under `own_times`
  /// they are as in x@row1.
  Names saved_names() const;
  std::size_t saved_count() const { return times.empty() ? 0 : times.size() * saved_values().size(); }
  /// Each event's count, as in count(dose); the outputs; and the kept firings, as in t@spike.1 and v@spike.1.
  Names output_names() const;
  std::size_t output_count() const;
  /// As in dx/dc, dt/dc, dmax(C)/dc and dx@0.5/dc, in the order of `for_each_sensitivity`.
  Names sensitivity_names() const;
  std::size_t sensitivity_count() const {
    return sensitivities.size() * (states.size() + (stops.empty() ? 0 : 1) + outputs.size() +
                                   (saves_sensitivities ? saved_count() : 0));
  }
  /// The objective's columns, such as loss and gradient(c).
  Names objective_names() const;
  std::size_t objective_count() const { return has_loss ? 1 + gradient_inputs.size() : 0; }
  /// The columns beside the states that have statistics.
  std::size_t further_columns() const {
    return saved_count() + output_count() + sensitivity_count() + objective_count();
  }
  std::size_t summarised_columns() const { return states.size() + further_columns(); }
  /// The first of those, which the kernels of a run write.
  std::size_t integrated_columns() const { return summarised_columns() - objective_count(); }
  /// What there can be a derivative by: the states, the parameters, t0 and t_end.
  Names differentiable_inputs() const;
  /// The positions of the sensitivities' inputs among those.
  std::vector<int> sensitivity_inputs() const;
  /// The bytes of a sample in each plane of a Snapshot.
  std::vector<std::int64_t> snapshot_widths(int real_bytes) const;
};

/// The results of an objective. No value of a model can be named as a gradient is.
inline const std::string loss_name = "loss";
inline std::string gradient_by(const std::string& value) { return "gradient(" + value + ')'; }

/// th for th[3]; empty for a name that is no element's.
std::string_view array_of(std::string_view name);

/// The elements of each array among these names.
std::map<std::string, Names, std::less<>> arrays_among(const Names& names);

/// The list with each array among the layout's states and parameters replaced by its elements.
Names with_elements(const Names& list, const Layout& layout);

/// The values and results that every model has, and whose names it cannot use.
const Names& own_names();

/// Why a stop condition, or another `kind` of thing, cannot have this name after the earlier ones; empty if
/// it can.
std::string objection_to_stop(const std::string& name, const Names& earlier,
                              std::string_view kind = "a stop condition");

/// Why the layout cannot have its sensitivities; empty if it can.
std::string objection_to_sensitivities(const Layout& layout);

/// Throws InputError if a name stands twice or is one of covey's own, or on bad times or sensitivities.
void validate(const Layout& layout);

/// Throws InputError if the batch is beyond covey's limits.
void validate(const Batch& batch);

}  // namespace covey
