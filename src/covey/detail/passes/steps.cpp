#include "covey/detail/passes/steps.hpp"

#include <utility>

#include "covey/detail/methods/quiet_step.hpp"
#include "covey/detail/methods/steps_on_rows.hpp"
#include "covey/detail/methods/tableaux.hpp"
#include "covey/detail/passes/reverse_mode.hpp"

namespace covey::passes {
namespace {

Row along(Row from, const Traced& length, const Row& direction) {
  for (std::size_t k = 0; k < from.size(); ++k) from[k] = fma(length, direction[k], from[k]);
  return from;
}

}  // namespace

Steps::Steps(ModelGraph& model)
    : model_(model),
      time_and_states_(concatenated({model.time()}, model.state_inputs())),
      derivative_(model.graph, time_and_states_, model.derivatives) {}

Row Steps::rk4_lengths(const Traced& h) {
  Row lengths(on_rows::rk4_lengths);
  on_rows::set_rk4_lengths(h, lengths.data());
  return lengths;
}

Row Steps::rk4(const Traced& t, const Row& lengths, const Row& y) const {
  Row spare(3 * y.size());
  const Traced* next =
      on_rows::rk4_step<0>(model_.states(), derivative(), t, lengths.data(), y.data(), spare.data());
  return {next, next + y.size()};
}

void Steps::quiet_step(const Traced& turn, const Row& normals, Row& clock, Row& ahead, Row& kept) const {
  const Traced& h = clock[quiet::size_row];
  const Traced t = fma(clock[quiet::offset_row] + turn, h, clock[quiet::origin_row]);
  const Row y = ahead;
  const NodeIds drawn(model_.step_inputs.end() - std::ssize(normals), model_.step_inputs.end());
  const Subgraph derivatives_with(model_.graph, concatenated(time_and_states_, drawn), model_.derivatives);
  const Row derivatives = derivatives_with(concatenated(concatenated({t}, y), normals));
  ahead = model_.step_inputs.empty() ? rk4(t, {h, clock[quiet::half_row], clock[quiet::sixth_row]}, y)
                                     : along(y, h, derivatives);
  Traced& limit = clock[quiet::limit_row];
  const auto hold_unless = [&](const Traced& is_quiet) { limit = quiet::limit_after(is_quiet, turn, limit); };
  if (!model_.conditions.empty()) hold_unless(stays_quiet(t, clock, y, derivatives, ahead));
  if (model_.processes > 0) hold_unless(keeps_pace(t, h, y, ahead));
  if (model_.processes > 0 && model_.graph[model_.pace[bounded_row]].value != 0) {
    Row opposite = concatenated({t}, y);
    for (const Traced& normal : normals) opposite.push_back(-normal);
    const Subgraph rate(model_.graph, time_and_states_, {model_.pace[rate_row]});
    hold_unless(0 <= rate(concatenated({h + t}, along(y, h, derivatives_with(opposite))))[0]);
  }
  for (std::size_t k = 0; k < y.size(); ++k) kept[k] = select(turn < limit, ahead[k], kept[k]);
}

Traced Steps::stays_quiet(const Traced& t, const Row& clock, const Row& y, Row derivatives,
                          const Row& next) const {
  const Subgraph of_states(model_.graph, time_and_states_, model_.conditions);
  const auto conditions = [&](const Traced& time, const Traced* at, Traced* out) {
    std::ranges::copy(of_states(concatenated({time}, Row(at, at + y.size()))), out);
  };
  const auto count = static_cast<int>(model_.conditions.size());
  Row values(3 * model_.conditions.size());
  Traced is_far = quiet::stays_far<0, 0>(model_.states(), count, conditions, t, clock[quiet::size_row],
                                         clock[quiet::half_row], y.data(), next.data(), derivatives.data(),
                                         values.data());
  if (model_.processes == 0) return is_far;
  const Row diffusion =
      Subgraph(model_.graph, time_and_states_, model_.condition_diffusion)(concatenated({t}, y));
  auto factor = diffusion.begin();
  for (int k = 0; k < count; ++k) {
    Traced variance;
    for (int p = 0; p < model_.processes; ++p, ++factor) variance = fma(*factor, *factor, variance);
    is_far = is_far && quiet::has_not_touched(values[k], values[2 * count + k], variance);
  }
  return is_far;
}

Traced Steps::keeps_pace(const Traced& t, const Traced& h, const Row& y, const Row& next) const {
  const Subgraph pace(model_.graph, time_and_states_, model_.pace);
  const Row first = pace(concatenated({t}, y));
  const Row last = pace(concatenated({h + t}, next));
  // Nothing is tested that QuietSteps has seen at the start, and that cannot change.
  const bool rate_moves = model_.graph[model_.pace[rate_row]].moves;
  const Traced is_stable = rate_moves ? quiet::is_stable(last[rate_row], h) : Traced(1);
  return is_stable && first[side_row] == last[side_row] && first[flips_row] == 0;
}

Row Steps::rk4_back(const Traced& t, const Row& lengths, const Row& y, const NodeIds& constants,
                    const Row& weights) const {
  Graph& graph = model_.graph;
  const int n = model_.states();
  const NodeIds of_derivatives = graph.new_arguments(n);
  const NodeIds sums = graph.new_arguments(static_cast<int>(constants.size()));
  const Row pulled = pull_back(graph, model_.derivatives, traced(graph, of_derivatives),
                               concatenated(model_.state_inputs(), constants),
                               concatenated(Row(n), traced(graph, sums)), Reach::moving_nodes);
  const Subgraph pull(graph, concatenated(concatenated(time_and_states_, of_derivatives), sums),
                      nodes_of(graph, pulled));

  Row of_state(weights.begin(), weights.begin() + n);
  Row of_constants(weights.begin() + n, weights.end());
  const auto through_derivative = [&](const Traced& at, const Traced* argument, const Traced* of_stage,
                                      Traced* out) {
    const Row point = concatenated({at}, Row(argument, argument + n));
    const Row all = pull(concatenated(concatenated(point, Row(of_stage, of_stage + n)), of_constants));
    of_constants.assign(all.begin() + n, all.end());
    std::copy_n(all.begin(), n, out);
  };
  Row spare(7 * y.size());
  on_rows::rk4_step_back<0>(n, derivative(), through_derivative, t, lengths.data(), y.data(), of_state.data(),
                            spare.data());
  return concatenated(of_state, of_constants);
}

Row Steps::one_step_matrix(const Traced& h) const {
  const int n = model_.states();
  Row matrix(n * n);
  Row spare(2 * (matrix.size() + n));
  on_rows::one_step_matrix(n, derivative(), h, matrix.data(), spare.data());
  return concatenated({h}, matrix);
}

Row Steps::linear(const Row& length_and_matrix, const Row& y) {
  Row next = y;
  auto entry = length_and_matrix.begin();
  for (Traced& sum : next) {
    for (const Traced& state : y) sum = fma(*++entry, state, sum);
  }
  return next;
}

Row Steps::explicit_step(Scheme scheme, const Traced& t, const Traced& h, const Row& y, Row& stages) const {
  const ExplicitTableau<double> tableau = explicit_tableau<double>(scheme);
  stages.resize(tableau.stages * y.size());
  Row solution(y.size());
  on_rows::explicit_step<0, 0>(model_.states(), derivative(), tableau, t, h, y.data(), stages.data(),
                               solution.data());
  return solution;
}

}  // namespace covey::passes
