#include "covey/detail/passes/function_graphs.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "covey/detail/methods/quiet_step.hpp"
#include "covey/detail/methods/sparse_lu.hpp"
#include "covey/detail/methods/tableaux.hpp"
#include "covey/detail/passes/jacobian.hpp"
#include "covey/detail/passes/reverse_mode.hpp"
#include "covey/detail/passes/steps.hpp"
#include "covey/detail/passes/taylor.hpp"

namespace covey::passes {
namespace {

/// Beyond so many operations a whole step gains little over calls to the derivative, and is slow to compile.
constexpr std::int64_t largest_whole_step = 2500;

/// The same for a sparse factorisation.
constexpr std::int64_t largest_written_lu = 25'000;

RowGroup reading(NodeIds nodes) { return {std::move(nodes), {}}; }
RowGroup writing(NodeIds nodes) { return {{}, std::move(nodes)}; }

class FunctionWriter {
 public:
  FunctionWriter(ModelGraph& model, const Purpose& purpose, FunctionGraphs& out)
      : model_(model), purpose_(purpose), out_(out), shape_(out.shape) {}

  void write() {
    describe();
    add_start();
    out_[Function::derivative] = at_state(model_.derivatives);
    if (has_unwatched_steps(purpose_.scheme, purpose_.saves_times, shape_.features)) {
      add_fixed_steps();
    } else {
      add_watched_steps(purpose_.scheme);
      if (shape_.features.has_instants()) add_instants();
    }
    add_constants();
  }

 private:
  void describe() {
    constexpr std::int64_t most_cost = 1 << 22;  // a step's cost is an int
    std::int64_t operations = 0;
    std::int64_t cost = 1;
    for (const NodeId id : needed_for(graph_, model_.derivatives, Reach::moving_nodes)) {
      const Node& node = graph_[id];
      shape_.uses_time = shape_.uses_time || node.kind == Node::Kind::time;
      if (!node.moves || node.operation == nullptr) continue;
      ++operations;
      cost += node.operation->cost;
    }
    shape_.states = model_.states();
    shape_.own_states = model_.own_states;
    shape_.directions = model_.directions;
    shape_.parameters = model_.parameters;
    shape_.features = model_.features();
    shape_.watches = model_.watches;
    shape_.has_event_blocks = !purpose_.is_for_gpu && shape_.features.events > events_in_block;
    shape_.derivative_cost = static_cast<int>(std::min(cost, most_cost));
    const std::int64_t stages = explicit_tableau<double>(purpose_.scheme).stages;
    if (stages == 0) return;
    shape_.has_steps =
        purpose_.linear || stages * (operations + stages * model_.states() / 2) <= largest_whole_step;
  }

  FunctionGraph at_state(NodeIds results) const {
    return {{reading({time_}), reading(states_), {}, writing(std::move(results))}, 2};
  }

  void add_start() {
    NodeIds starts;
    for (int k = 0; k < model_.states(); ++k) {
      if (model_.starts[k] == no_node) continue;
      shape_.started.push_back(k);
      starts.push_back(model_.starts[k]);
    }
    if (!starts.empty()) out_[Function::start] = {{reading(parameters_), writing(starts)}};
  }

  void add_watched_steps(Scheme scheme) {
    out_[Function::conditions] = at_state(model_.conditions);
    if (!model_.condition_diffusion.empty())
      out_[Function::condition_diffusion] = at_state(model_.condition_diffusion);
    if (!model_.pace.empty()) out_[Function::pace] = at_state(model_.pace);
    if (model_.safe_share != no_node) add_safe_share();
    if (!model_.shifts_of_causes.empty()) out_[Function::time_shifts] = shifts_of(causes_in_no_block());
    if (needs_jacobian(scheme)) add_jacobian();
    if (scheme == Scheme::taylor) add_taylor_series();
    if (shape_.has_steps && !takes_increments(scheme)) {
      const NodeIds first = graph_.new_arguments(model_.states());
      Row stages = values(first);
      const Row solution = steps_.explicit_step(scheme, value(time_), value(h_), values(states_), stages);
      out_[Function::explicit_step] = {{reading({time_}),
                                        reading({h_}),
                                        reading(states_),
                                        {},
                                        {first, nodes(stages)},
                                        writing(nodes(solution))},
                                       3};
    }
    shape_.has_quiet_steps =
        !facts_of(scheme).is_adaptive && shape_.has_steps && !(purpose_.is_for_gpu && model_.processes > 0);
    if (shape_.has_quiet_steps) add_quiet_step();
    if (scheme == Scheme::rk4 && suits_quiet_banks(shape_) && !purpose_.is_for_gpu) add_quiet_bank();
  }

  /// Without conditions it writes only the states ahead, since QuietBanks then knows where each lane ends.
  void add_quiet_bank() {
    constexpr int kept_states = 3;
    FunctionGraph& function = out_[Function::quiet_bank] = out_[Function::quiet_step];
    if (shape_.features.conditions == 0) function.arguments.resize(kept_states);
  }

  void add_taylor_series() {
    const auto [values, coefficients] = taylor_series_of(model_, h_, purpose_.taylor_order);
    shape_.taylor_order = purpose_.taylor_order;
    shape_.taylor_values = static_cast<int>(values.size());
    out_[Function::taylor_values] = at_state(values);
    out_[Function::taylor_series] = {
        {reading({time_}), reading({h_}), reading(states_), {}, reading(values), writing(coefficients)}, 3};
    out_[Function::taylor_series].keeps_order = true;
  }

  void add_jacobian() {
    // Without row exchanges, an algebraic equation that lacks its own state could never be solved.
    const bool may_be_sparse = !purpose_.is_for_gpu || model_.algebraic == 0;
    Jacobian jacobian = jacobian_of(model_, shape_.uses_time, may_be_sparse);
    out_[Function::jacobian] = at_state(std::move(jacobian.rows));
    if (!jacobian.pattern) return;
    const SparsePattern& pattern = shape_.pattern.emplace(std::move(*jacobian.pattern));
    shape_.jacobian_entries = static_cast<int>(pattern.jacobian.size());
    shape_.hubs = jacobian.hubs;
    shape_.factor_entries = pattern.entries();
    shape_.sparse_work = pattern.work + std::int64_t{6} * pattern.entries();
    shape_.has_lu = purpose_.is_for_gpu || shape_.sparse_work <= largest_written_lu;
    if (shape_.has_lu) add_lu(pattern);
  }

  void add_lu(const SparsePattern& pattern) {
    const NodeId shift = graph_.new_arguments(1)[0];
    const NodeIds entries = graph_.new_arguments(shape_.jacobian_entries);
    const double most_growth = lu::most_growth_for(purpose_.float32, !purpose_.is_for_gpu);
    Row factors(pattern.entries());
    Row work(2 * pattern.order.size());
    const Traced is_unsafe = lu::factor_sparse<Traced>(pattern, value(shift), values(entries).data(),
                                                       most_growth, factors.data(), work.data());
    out_[Function::factor] = {
        {reading({shift}), reading(entries), writing(nodes(factors)), writing(nodes({is_unsafe}))}};
    out_[Function::factor].keeps_order = true;

    const NodeIds stored = graph_.new_arguments(pattern.entries());
    const NodeIds side = graph_.new_arguments(pattern.states);
    Row solution = values(side);
    lu::solve_sparse(pattern, values(stored).data(), solution.data(), work.data());
    out_[Function::solve] = {{reading(stored), {side, nodes(solution)}}};
  }

  void add_safe_share() {
    FunctionGraph& function = out_[Function::safe_share] = {{reading({time_}), reading(states_), {}}, 2};
    auto next = model_.probes.begin();
    for (const int rows : {int{probe_count}, model_.own_states, model_.own_states, model_.own_states}) {
      function.arguments.push_back(reading({next, next + rows}));
      next += rows;
    }
    function.arguments.push_back(writing({model_.safe_share}));
  }

  void add_quiet_step() {
    const NodeIds clock = graph_.new_arguments(quiet::clock_rows);
    const NodeIds ahead = graph_.new_arguments(model_.states());
    const NodeId turn = graph_.new_arguments(1)[0];
    Row later = values(clock);
    Row further = values(ahead);
    Row kept = values(states_);
    const NodeIds normals = graph_.new_arguments(shape_.features.normals());
    steps_.quiet_step(value(turn), values(normals), later, further, kept);
    out_[Function::quiet_step] = {
        {{clock, nodes(later)}, {}, {ahead, nodes(further)}, {states_, nodes(kept)}}, 1, turn};
    if (normals.empty()) return;
    const std::size_t stride = shape_.features.rows_of_normal();
    NodeIds window(normals.size() * stride, no_node);
    for (std::size_t k = 0; k < normals.size(); ++k) window[k * stride] = normals[k];
    out_[Function::quiet_step].arguments.push_back(reading(window));
    out_[Function::quiet_step].sliding_argument = 4;
  }

  NodeIds positions() const {
    NodeIds ids;
    std::ranges::transform(model_.events, std::back_inserter(ids), &equations::EventNodes::position);
    return ids;
  }

  void add_instants() {
    out_[Function::modes] = at_state(model_.present_modes);
    out_[Function::helpers] = at_state(concatenated(model_.helpers, model_.helper_tangents));
    const NodeId number = graph_.new_arguments(1)[0];
    const auto events = static_cast<int>(model_.events.size());
    NodeIds times(events, no_node);
    if (shape_.has_event_blocks) {
      add_blocks_of_events(number);
    } else if (events > 0) {
      out_[Function::after_event] = firing_of(number, 0, events);
      times = times_of(0, events);
    }
    times.push_back(model_.reductions_from != no_node ? model_.reductions_from : graph_.constant(NAN));
    const NodeIds never{graph_.constant(HUGE_VAL), graph_.constant(-HUGE_VAL)};
    out_[Function::schedule] =
        schedule_of(concatenated(times, model_.modes.empty() ? never : model_.switch_times));
  }

  void add_blocks_of_events(NodeId number) {
    const auto events = static_cast<int>(model_.events.size());
    for (int block = 0, first = 0; first < events; ++block, first += events_in_block) {
      const int end = std::min(first + events_in_block, events);
      out_.functions.resize(out_.functions.size() + functions_of_block);
      out_[for_block(Function::schedule, block)] = schedule_of(times_of(first, end));
      out_[for_block(Function::after_event, block)] = firing_of(number, first, end);
      if (model_.shifts_of_causes.empty()) continue;
      std::vector<int> causes(end - first);
      std::iota(causes.begin(), causes.end(), shape_.features.conditions + first);
      out_[for_block(Function::time_shifts, block)] = shifts_of(causes);
    }
  }

  std::vector<int> causes_in_no_block() const {
    std::vector<int> causes(model_.shifts_of_causes[0].size());
    std::iota(causes.begin(), causes.end(), 0);
    const auto first_event = causes.begin() + shape_.features.conditions;
    if (shape_.has_event_blocks) causes.erase(first_event, first_event + shape_.features.events);
    return causes;
  }

  FunctionGraph shifts_of(const std::vector<int>& causes) const {
    const NodeId cause = graph_.new_arguments(1)[0];
    const NodeId zero = graph_.constant(0);
    Row shifts;
    for (const NodeIds& in_direction : model_.shifts_of_causes) {
      Traced& shift = shifts.emplace_back();
      for (const int k : causes) {
        if (in_direction[k] != zero) shift = select(value(cause) == k, value(in_direction[k]), shift);
      }
    }
    return {{reading({cause}),
             reading({time_}),
             reading(positions()),
             reading(states_),
             {},
             writing(nodes(shifts))},
            4};
  }

  /// The times of the events from `first` to `end`, in their rows among those of all.
  NodeIds times_of(int first, int end) const {
    NodeIds times(first, no_node);
    for (int event = first; event < end; ++event) times.push_back(model_.events[event].time);
    return times;
  }

  FunctionGraph schedule_of(NodeIds times) const {
    return {{reading(positions()), reading(states_), {}, writing(std::move(times))}, 2};
  }

  FunctionGraph firing_of(NodeId number, int first, int end) const {
    return {{reading({number}),
             reading(concatenated({time_}, model_.shifts_of_event)),
             reading(positions()),
             reading(states_),
             {},
             writing(nodes(after_event(model_, value(number), first, end)))},
            4};
  }

  void add_fixed_steps() {
    if (purpose_.is_for_gpu) shape_.has_steps = false;
    const Row fitted = purpose_.linear && shape_.has_steps ? steps_.one_step_matrix(value(h_))
                                                           : Steps::rk4_lengths(value(h_));
    shape_.step_constants = static_cast<int>(fitted.size());
    out_[Function::fit] = {{reading({h_}), {}, writing(nodes(fitted))}, 1};

    const NodeIds kept = graph_.new_arguments(shape_.step_constants);
    const NodeIds clock = graph_.new_arguments(clock_rows);
    const NodeId turn = graph_.new_arguments(1)[0];
    const Traced t = fma(value(clock[offset_row]) + value(turn), value(kept[0]), value(clock[base_row]));
    const Traced moves = value(turn) < value(clock[hold_row]);
    const auto unless_held = [&](Row next, const NodeIds& before) {
      for (std::size_t k = 0; k < next.size(); ++k) next[k] = select(moves, next[k], value(before[k]));
      return nodes(next);
    };
    const Row y = values(states_);
    if (shape_.has_steps) {
      const Row next = purpose_.linear ? Steps::linear(values(kept), y) : steps_.rk4(t, values(kept), y);
      out_[Function::step] = {
          {reading(clock), reading(kept), {states_, nodes(next)}}, 1, turn, purpose_.linear};
      out_[Function::masked_step] = {
          {reading(clock), reading(kept), {states_, unless_held(next, states_)}}, 1, turn};
      out_[Function::derivative] = {};
    }
    if (!purpose_.reverse) return;
    shape_.weighted_constants = static_cast<int>(constants_.size());
    const NodeIds weights = graph_.new_arguments(model_.states() + shape_.weighted_constants);
    const Row earlier = steps_.rk4_back(t, values(kept), y, constants_, values(weights));
    out_[Function::step_back] = {
        {reading(clock), reading(kept), reading(states_), {weights, unless_held(earlier, weights)}}, 1, turn};
    add_prepare_back(weights);
  }

  void add_prepare_back(const NodeIds& weights) {
    NodeIds starts = model_.starts;
    std::ranges::replace(starts, no_node, graph_.constant(0));
    const Row gradient = pull_back(graph_, concatenated(starts, constants_), values(weights), parameters_,
                                   Row(parameters_.size()), Reach::all_nodes);
    out_[Function::prepare_back] = {{reading(parameters_), reading(weights), writing(nodes(gradient))}};
  }

  /// Comes last, since every pass may have found more that does not move.
  void add_constants() {
    NodeIds results;
    for (const FunctionGraph& function : out_.functions) {
      if (function.with_constants < 0) continue;
      for (const RowGroup& group : function.arguments)
        std::ranges::remove_copy(group.writes, std::back_inserter(results), no_node);
    }
    const NodeIds weighted(constants_.begin(), constants_.begin() + shape_.weighted_constants);
    constants_ = weighted;
    std::ranges::set_difference(constants_for(graph_, results), weighted, std::back_inserter(constants_));
    const NodeIds held = model_.held_inputs();
    const NodeIds prepared = concatenated(NodeIds(held.size(), no_node), constants_);
    constants_ = concatenated(held, constants_);
    shape_.constants = static_cast<int>(constants_.size());
    for (FunctionGraph& function : out_.functions) {
      if (function.with_constants < 0) continue;
      NodeIds& rows = function.arguments[function.with_constants].reads;
      rows = concatenated(constants_, rows);
    }
    out_[Function::prepare] = {{reading(parameters_), writing(prepared)}};
  }

  Traced value(NodeId id) const { return {graph_, id}; }
  Row values(const NodeIds& ids) const { return traced(graph_, ids); }
  NodeIds nodes(const Row& row) const { return nodes_of(graph_, row); }

  ModelGraph& model_;
  const Purpose& purpose_;
  FunctionGraphs& out_;
  Outline& shape_;
  Graph& graph_ = model_.graph;
  Steps steps_{model_};
  NodeId time_ = model_.time();
  NodeId h_ = graph_.new_arguments(1)[0];
  NodeIds states_ = model_.state_inputs();
  NodeIds parameters_ = model_.parameter_inputs();
  NodeIds constants_ = constants_for(graph_, model_.derivatives);
};

}  // namespace

FunctionGraphs functions_of(ModelGraph model, const Purpose& purpose) {
  FunctionGraphs functions;
  FunctionWriter(model, purpose, functions).write();
  functions.graph = std::move(model.graph);
  return functions;
}

}  // namespace covey::passes
