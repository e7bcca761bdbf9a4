#include "covey/detail/equations/pauses.hpp"

#include <cmath>

namespace covey::equations {
namespace {

/// The columns of a pause's row, before the numbers of its dose.
enum PauseColumn : std::uint8_t {
  pause_time_column,
  dose_time_column,
  period_column,  ///< as for pause_period_helper
  adds_column,
  stream_column,  ///< negative for a reset
  pause_columns
};

}  // namespace

Pauses::Pauses(const Records& records, const Draft& draft, const std::vector<DoseStream>& streams, NodeId key)
    : records_(records), draft_(draft), streams_(streams) {
  for (const DoseStream& stream : streams) width_ = std::max(width_, stream.width());
  width_ += pause_columns;
  std::map<double, Block> blocks;
  for (const Course& course : records.courses) {
    Block& block = blocks[course.key] = {static_cast<double>(course.pauses.size())};
    for (const auto& [position, time] : course.pauses) {
      const RecordRow& row = records.rows[position];
      const auto stream = std::ranges::find_if(streams, [&](const DoseStream& one) { return one.has(row); });
      const std::size_t end = block.size() + width_;
      const bool is_steady = row.steady > 0;
      block.insert(block.end(), {time, records.clock[position], is_steady ? row.interval : -1,
                                 row.steady == 2 && !row.resets ? 1.0 : 0.0,
                                 is_steady ? static_cast<double>(stream - streams.begin()) : -1});
      if (is_steady) stream->append_row(position, block);
      block.resize(end);
    }
  }
  Graph& graph = draft.graph;
  block_ = add_blocks(graph, key, blocks);
  next_ = draft.input(pauses_row);
  latest_ =
      graph.plain("if", draft.is_in(rehearsal_of_dose), next_, graph.plain("-", next_, graph.constant(1)));
}

NodeId Pauses::clock() const {
  Graph& graph = draft_.graph;
  return graph.plain("if", draft_.is_in(rehearsal_of_dose), entry(latest_, dose_time_column),
                     graph.input(Node::Kind::time));
}

/// The row's own dose is an ordinary one. These are the doses before it, of which the last cycle of the
/// rehearsal has the one that is an interval earlier.
void Pauses::add_cycle_event(const DoseStream& stream, const DoseNodes& dose, NodeId is_its_turn,
                             bool ends) const {
  Graph& graph = draft_.graph;
  const NodeId position = graph.new_arguments(1)[0];
  const NodeId cycle = graph.plain("-", position, draft_.input(cycles_row));
  const NodeId exists = graph.plain("<", cycle, graph.as_number(draft_.is_in(rehearsal_of_dose)));
  const NodeId delay = ends ? graph.plain("+", dose.lag, dose.duration) : dose.lag;
  const NodeId time = graph.plain("+", entry(latest_, dose_time_column),
                                  graph.plain("fma", cycle, entry(latest_, period_column), delay));
  const NodeId checked = graph.plain("if", dose.is_valid, time, graph.constant(NAN));
  stream.add_event(
      (ends ? "end of steady " : "steady ") + stream.name(), position,
      graph.plain("if", graph.plain("and", is_its_turn, exists), checked, graph.constant(HUGE_VAL)), dose,
      ends, graph.constant(1, true));
}

PauseNodes Pauses::add_cycles() const {
  Graph& graph = draft_.graph;
  const NodeId zero = graph.constant(0);
  const auto events = std::ssize(draft_.model.events);
  const NodeId period = entry(latest_, period_column);
  const NodeId next_time = entry(next_, pause_time_column);
  NodeId is_under_way = graph.constant(0, true);
  for (int k = 0; k < std::ssize(streams_); ++k) {
    const DoseStream& stream = streams_[k];
    const auto has_row = [&](bool is_infusion) {
      return std::ranges::any_of(records_.rows, [&](const RecordRow& row) {
        return row.steady > 0 && stream.has(row) && row.is_steady_infusion() == is_infusion;
      });
    };
    const DoseNodes dose = stream.dose_in(block_, latest_, width_, pause_columns);
    const NodeId is_its_row =
        graph.plain("and", graph.plain(">=", latest_, zero),
                    graph.plain("==", entry(latest_, stream_column), graph.constant(k)));
    if (has_row(true)) {
      const NodeId runs = graph.plain("and", graph.plain("and", is_its_row, graph.plain("==", period, zero)),
                                      draft_.is_in(rehearsal_of_dose));
      NodeId& derivative = draft_.model.derivatives[stream.target().state];
      derivative = graph.plain("+", derivative, graph.plain("if", runs, dose.rate, zero));
    }
    if (!has_row(false)) continue;
    const NodeId is_its_turn = graph.plain("and", is_its_row, graph.plain(">", period, zero));
    add_cycle_event(stream, dose, is_its_turn, false);
    if (!stream.is_bolus()) add_cycle_event(stream, dose, is_its_turn, true);
    const NodeId tail = graph.plain("-", graph.plain("+", dose.lag, dose.duration), period);
    const NodeId outlasts =
        graph.plain(">", graph.plain("+", entry(latest_, dose_time_column), tail), next_time);
    is_under_way = graph.plain("or", is_under_way, graph.plain("and", is_its_turn, outlasts));
  }
  // Those events serve one row at a time, so a steady state cannot be added while they still have work.
  const NodeId adds = entry(next_, adds_column);
  const NodeId clashes = graph.plain("and", is_under_way, graph.plain("!=", adds, zero));
  return {graph.plain("if", graph.plain("<", next_, block_.rows), next_time, graph.constant(HUGE_VAL)),
          graph.plain("if", clashes, graph.constant(NAN), entry(next_, period_column)), adds,
          static_cast<int>(std::ssize(draft_.model.events) - events)};
}

}  // namespace covey::equations
