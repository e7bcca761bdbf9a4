#include "covey/detail/equations/doses.hpp"

#include <fmt/format.h>

#include <cmath>

#include "covey/detail/equations/tracks.hpp"

namespace covey::equations {
namespace {

using Route = RecordRow::Route;

/// The columns of a track's rows, before the numbers of the dose.
enum TrackColumn : std::uint8_t { time_column, until_column, track_columns };

/// The delay of a firing after its row, on the host. A parameter that no column gives counts as 1.
class Delay {
 public:
  Delay(const Graph& graph, NodeId node, const NodeIds& inputs)
      : graph_(graph),
        node_(node),
        inputs_(inputs),
        order_(needed_for(graph, {node}, Reach::all_nodes)),
        values_(node + 1, 1.0) {
    for (const NodeId id : order_) {
      const bool is_input = std::ranges::count(inputs, id) > 0;
      reads_row = reads_row || is_input;
      reads_sample = reads_sample || (!is_input && graph[id].kind == Node::Kind::parameter);
      if (graph[id].is_constant()) values_[id] = graph[id].value;
    }
  }

  double of(std::span<const double> row) {
    if (!reads_row) return 0;
    for (std::size_t k = 0; k < inputs_.size(); ++k) {
      if (inputs_[k] <= node_) values_[inputs_[k]] = row[k];
    }
    for (const NodeId id : order_) {
      const auto [a, b, c] = graph_[id].operand_slots;
      if (graph_[id].operation != nullptr)
        values_[id] = graph_.value_of(graph_[id], values_[a], values_[b], values_[c]);
    }
    return values_[node_];
  }

  bool reads_row = false, reads_sample = false;

 private:
  const Graph& graph_;
  NodeId node_;
  const NodeIds& inputs_;
  NodeIds order_;
  std::vector<double> values_;
};

}  // namespace

DoseStream::DoseStream(const Records& records, const Draft& draft, Target target, int compartment,
                       Route route, const Columns& columns)
    : records_(records),
      draft_(draft),
      target_(std::move(target)),
      compartment_(compartment),
      route_(route),
      inputs_(draft.graph.new_arguments(route == Route::infusion ? 2 : 1)) {
  Graph& graph = draft.graph;
  const NodeId zero = graph.constant(0);
  const NodeId lag = target_.lag != no_node ? target_.lag : zero;
  const NodeId amount =
      target_.fraction != no_node ? graph.plain("*", target_.fraction, inputs_[0]) : inputs_[0];
  dose_ = {lag, amount, zero, zero, graph.plain(">=", lag, zero)};
  if (route == Route::modelled_duration) {
    dose_.duration = target_.duration;
    dose_.rate = graph.plain("/", amount, dose_.duration);
  } else if (route != Route::bolus) {
    dose_.rate = route == Route::infusion ? inputs_[1] : target_.rate;
    dose_.duration = graph.plain("/", amount, dose_.rate);
  }
  if (route != Route::bolus) {
    const NodeId given = route == Route::modelled_duration ? dose_.duration : dose_.rate;
    dose_.is_valid =
        graph.plain("and", dose_.is_valid,
                    graph.plain("and", graph.plain(">", given, zero), graph.plain(">=", amount, zero)));
  }
  for (const NodeId id : needed_for(graph, {lag, amount, dose_.rate, dose_.duration}, Reach::all_nodes)) {
    if (!columns.contains(id)) continue;
    inputs_.push_back(id);
    columns_.push_back(columns.at(id));
  }
}

std::string DoseStream::name() const {
  constexpr std::array routes{"bolus", "infusion", "infusion by modelled rate",
                              "infusion by modelled duration"};
  return fmt::format("{} into {}", routes.at(static_cast<std::size_t>(route_)), target_.label);
}

void DoseStream::append_row(std::size_t row, Block& block) const {
  block.push_back(records_.rows[row].amount);
  if (route_ == Route::infusion) block.push_back(records_.rows[row].rate);
  for (const DataTable::Column* column : columns_) block.push_back(needed_cell(records_, *column, row));
}

DoseNodes DoseStream::dose_in(const BlockNodes& block, NodeId row, std::size_t block_width,
                              std::size_t column) const {
  std::map<NodeId, NodeId> entries;
  for (const NodeId input : inputs_) entries[input] = block.entry(draft_.graph, row, block_width, column++);
  const NodeIds own = draft_.graph.substituted(
      {dose_.lag, dose_.amount, dose_.rate, dose_.duration, dose_.is_valid}, entries);
  return {own[0], own[1], own[2], own[3], own[4]};
}

void DoseStream::add_event(const std::string& title, NodeId position, NodeId time, const DoseNodes& dose,
                           bool ends, NodeId takes_effect) const {
  Graph& graph = draft_.graph;
  EventNodes event{position, time, {}};
  for (int k = 0; k < std::ssize(draft_.layout.states); ++k)
    event.after.push_back(graph.input(Node::Kind::state, k));
  NodeId& state = event.after[is_bolus() ? target_.state : target_.rate_state];
  NodeId changed = graph.plain(ends ? "-" : "+", state, is_bolus() ? dose.amount : dose.rate);
  if (ends) {
    // Rates that overlap leave a rounding error, which would go on for ever.
    const NodeId rounding = graph.plain("*", dose.rate, graph.constant(1e-10));
    changed = graph.plain("if", graph.plain("<", changed, rounding), graph.constant(0), changed);
  }
  state = graph.plain("if", takes_effect, changed, state);
  draft_.layout.add_event({title, true});
  draft_.model.events.push_back(std::move(event));
}

void DoseStream::add_events(NodeId key) const {
  add_firings(key, false);
  if (!is_bolus()) add_firings(key, true);
}

void DoseStream::add_firings(NodeId key, bool ends) const {
  Graph& graph = draft_.graph;
  // A part of the delay that is the same for all rows does not change their order.
  NodeId varying = graph.constant(0);
  for (const NodeId part : {dose_.lag, ends ? dose_.duration : varying}) {
    if (Delay(graph, part, inputs_).reads_row) varying = graph.plain("+", varying, part);
  }
  Delay delay(graph, varying, inputs_);
  const std::size_t tracks = delay.reads_sample ? most_tracks : 1;
  const std::size_t block_width = track_columns + width();
  std::vector<std::map<double, Block>> blocks(tracks);
  Block rows;
  std::vector<Firing> firings;
  for (const Course& course : records_.courses) {
    rows.clear();
    firings.clear();
    for (const auto& [row, time, until] : course.doses) {
      if (!has(records_.rows[row])) continue;
      rows.insert(rows.end(), {time, until});
      append_row(row, rows);
      firings.push_back({time, std::min(delay.of(std::span(rows).last(width())), until - time)});
    }
    for (std::size_t track = 0; const std::vector<std::size_t>& dealt : deal_out(firings, tracks)) {
      Block& block = blocks[track++][course.key] = {static_cast<double>(dealt.size())};
      block.reserve(1 + dealt.size() * block_width);
      for (const std::size_t k : dealt)
        std::ranges::copy(std::span(rows).subspan(k * block_width, block_width), std::back_inserter(block));
    }
  }
  for (std::size_t track = 0; track < tracks; ++track) {
    const std::string title =
        (ends ? "end of " : "") + name() + (track > 0 ? fmt::format(" on track {}", track + 1) : "");
    add_track(title, key, blocks[track], ends, tracks > 1);
  }
}

void DoseStream::add_track(const std::string& title, NodeId key, const std::map<double, Block>& blocks,
                           bool ends, bool checks_order) const {
  Graph& graph = draft_.graph;
  const BlockNodes own = add_blocks(graph, key, blocks);
  const std::size_t block_width = track_columns + width();
  struct Row {
    DoseNodes dose;
    NodeId time, is_in_time;
  };
  const auto row_at = [&](NodeId row) {
    const DoseNodes dose = dose_in(own, row, block_width, track_columns);
    const NodeId start = graph.plain("+", own.entry(graph, row, block_width, time_column), dose.lag);
    const NodeId due = ends ? graph.plain("+", start, dose.duration) : start;
    const NodeId until = own.entry(graph, row, block_width, until_column);
    return Row{dose, graph.plain("min", due, until), graph.plain("<", due, until)};
  };
  const NodeId position = graph.new_arguments(1)[0];
  const auto [dose, time, is_in_time] = row_at(position);
  NodeId is_valid = dose.is_valid;
  if (checks_order) {
    const NodeId earlier = graph.plain("-", position, graph.constant(1));
    const NodeId is_first = graph.plain("<", earlier, graph.constant(0));
    is_valid = graph.plain("and", is_valid,
                           graph.plain("or", is_first, graph.plain("<=", row_at(earlier).time, time)));
  }
  const NodeId checked = graph.plain("if", is_valid, time, graph.constant(NAN));
  add_event(title, position,
            graph.plain("if", graph.plain("<", position, own.rows), checked, graph.constant(HUGE_VAL)), dose,
            ends, is_in_time);
}

}  // namespace covey::equations
