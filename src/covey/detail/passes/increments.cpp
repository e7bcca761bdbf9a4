#include "covey/detail/passes/increments.hpp"

#include <algorithm>
#include <cmath>

#include "covey/detail/base/error.hpp"
#include "covey/detail/equations/halves.hpp"
#include "covey/detail/models/features.hpp"
#include "covey/detail/passes/noise_pace.hpp"

namespace covey::passes {
namespace {

/// The shares of a step by which the two halves of the states move in turn, the drifting one first.
std::vector<double> splitting_of(Scheme scheme) {
  if (scheme == Scheme::verlet) return {0.5, 1, 0.5};
  // Blanes and Moan's method of six stages for any separable system, from J. Comput. Appl. Math. 142 (2002).
  std::vector<double> shares{0.0792036964311957, 0.209515106613362, 0.353172906049774, -0.143851773179818,
                             -0.0420650803577195};
  shares.push_back(0.5 - (shares[1] + shares[3]));
  shares.push_back(1 - 2 * (shares[0] + shares[2] + shares[4]));
  for (int k = 5; k >= 0; --k) shares.push_back(double{shares[k]});
  return shares;
}

class IncrementWriter {
 public:
  IncrementWriter(Graph& graph, equations::ModelFunctions& model, Scheme scheme)
      : graph_(graph), model_(model), normals_each_(scheme == Scheme::sra1 ? 2 : 1) {
    model.step_inputs =
        inputs_of(graph, Node::Kind::mode, first_normal_input + normals_each_ * model.processes);
    h_ = input(length_input);
    per_root_ = input(per_root_input);
    for (const equations::NoiseTerm& term : model.noise) factors_.push_back(term.factor);
  }

  Row euler() const {
    Row derivatives = traced(graph_, model_.derivatives);
    for (const auto& [state, process, factor] : model_.noise)
      derivatives[state] = plus_scaled(derivatives[state], value(factor), per_root_ * normal(process));
    return derivatives;
  }

  /// In Platen's form, which takes a difference of the noise's factors in place of their derivative.
  Row milstein() const {
    Row derivatives = euler();
    const Row further = at(factors_, t_, shaken([](int /*process*/) { return true; }));
    for (std::size_t k = 0; k < further.size(); ++k) {
      const auto& [state, process, factor] = model_.noise[k];
      if (further[k].in(graph_) == factor) continue;
      const Traced excess = fma(normal(process), normal(process), -1) * (0.5 * per_root_);
      Traced difference = further[k] - value(factor);
      // Close to the edge of a root the correction is none, and would only push the state out.
      if (has_limited_domain(factor))
        difference = select(abs(difference) < 0.25 * abs(value(factor)), difference, 0);
      derivatives[state] = fma(difference, excess, derivatives[state]);
    }
    return derivatives;
  }

  /// Rößler's, from SIAM J. Numer. Anal. 48 (2010). Without noise it is Ralston's method of order 2.
  Row sra1() const {
    const Row at_end = at(factors_, t_ + h_, y_);
    Row lead;
    for (const NodeId derivative : model_.derivatives) lead.push_back(0.75 * value(derivative));
    Row of_noise(y_.size());
    for (std::size_t k = 0; k < at_end.size(); ++k) {
      const auto& [state, process, factor] = model_.noise[k];
      const Traced rate = per_root_ * normal(process);
      // The mean of the process over the step, divided by the step.
      const Traced mean = 0.5 * per_root_ * fma(1 / std::sqrt(3.0), normal(process, 1), normal(process));
      lead[state] = fma(1.5 * at_end[k], mean, lead[state]);
      of_noise[state] = plus_scaled(of_noise[state], at_end[k], rate);
      if (at_end[k].in(graph_) != factor)
        of_noise[state] = fma(value(factor) - at_end[k], mean, of_noise[state]);
    }
    const Traced later = fma(0.75, h_, t_);
    const Row stage = moved_by(lead);
    Row derivatives = at(model_.derivatives, later, stage);
    for (std::size_t k = 0; k < derivatives.size(); ++k)
      derivatives[k] =
          fma(2.0 / 3, derivatives[k], plus_scaled(of_noise[k], 1.0 / 3, value(model_.derivatives[k])));
    if (!has_poles() && !has_edges()) return derivatives;
    // A stage may lie outside the domain, or so near a pole that it throws the path to where nothing looks
    // amiss.
    const Row pace = at(model_.pace, later, stage);
    const Traced is_sound = pace[side_row] == value(model_.pace[side_row]) && pace[rate_row] * h_ * h_ <= 4;
    return unless(is_sound, derivatives, euler());
  }

  /// Beside a pole even the shortest piece of a step may be unstable. Its drift is then cut down to a stable
  /// one.
  Row tamed(const Row& derivatives) const {
    if (!has_poles()) return derivatives;
    const Traced excess = abs(h_) * sqrt(value(model_.pace[rate_row]));
    Row cut_down = euler();
    for (std::size_t k = 0; k < cut_down.size(); ++k)
      cut_down[k] = fma(1 / excess - 1, value(model_.derivatives[k]), cut_down[k]);
    return unless(excess <= 2, derivatives, cut_down);
  }

  /// Each half sees the time that the other has reached.
  Row splitting(Scheme scheme) const {
    const equations::Halves halves = equations::halves_of(graph_, model_.derivatives);
    if (halves.is_kicked.empty())
      throw InputError(std::string(name_of(scheme)) + " needs a separable model, and this is none");
    Row derivatives(y_.size());
    std::array<double, 2> reached{};
    for (int half = 0; const double share : splitting_of(scheme)) {
      const double clock = reached.at(1 - half);
      const Row stage = at(model_.derivatives, clock == 0 ? t_ : fma(clock, h_, t_), moved_by(derivatives));
      for (std::size_t k = 0; k < derivatives.size(); ++k) {
        if (halves.is_kicked[k] == (half == 1) && !stage[k].is(0))
          derivatives[k] = plus_scaled(derivatives[k], share, stage[k]);
      }
      reached.at(half) += share;
      half = 1 - half;
    }
    return derivatives;
  }

  NodeIds condition_diffusion(const NodeIds& results) const {
    const std::size_t processes = model_.processes;
    NodeIds all(results.size() * processes);
    for (int p = 0; p < model_.processes && !all.empty(); ++p) {
      const Row values = at(results, t_, shaken([&](int process) { return process == p; }));
      for (std::size_t k = 0; k < values.size(); ++k) {
        const bool stays = values[k].in(graph_) == results[k];
        all[k * processes + p] = (stays ? Traced(0) : values[k] - value(results[k])).in(graph_);
      }
    }
    return all;
  }

  NodeIds pace() const { return pace_of(graph_, model_, h_); }

 private:
  Traced value(NodeId id) const { return {graph_, id}; }
  Traced input(int row) const { return value(model_.step_inputs[row]); }
  Traced normal(int process, int which = 0) const {
    return input(first_normal_input + normals_each_ * process + which);
  }

  bool has_poles() const { return model_.processes > 0 && graph_[model_.pace[side_row]].moves; }

  bool has_edges() const { return model_.processes > 0 && graph_[model_.pace[bounded_row]].value != 0; }

  static Row unless(const Traced& is_sound, Row derivatives, const Row& otherwise) {
    for (std::size_t k = 0; k < derivatives.size(); ++k)
      derivatives[k] = select(is_sound, derivatives[k], otherwise[k]);
    return derivatives;
  }

  bool has_limited_domain(NodeId result) const {
    return std::ranges::any_of(needed_for(graph_, {result}, Reach::moving_nodes),
                               [&](NodeId id) { return graph_[id].has_limited_domain(); });
  }

  Row at(const NodeIds& results, const Traced& t, const Row& y) const {
    return Subgraph(graph_, concatenated({t_.in(graph_)}, nodes_of(graph_, y_)),
                    results)(concatenated({t}, y));
  }

  Row moved_by(const Row& derivatives) const {
    Row y = y_;
    for (std::size_t k = 0; k < y.size(); ++k)
      y[k] = derivatives[k].is(0) ? y[k] : fma(h_, derivatives[k], y[k]);
    return y;
  }

  /// The states after one standard deviation of some processes.
  template <class Takes>
  Row shaken(Takes takes) const {
    Row y = y_;
    for (const auto& [state, process, factor] : model_.noise) {
      if (takes(process)) y[state] = fma(value(factor), h_ * per_root_, y[state]);
    }
    return y;
  }

  Graph& graph_;
  const equations::ModelFunctions& model_;
  int normals_each_;
  Traced t_ = value(graph_.input(Node::Kind::time));
  Row y_ = traced(graph_, inputs_of(graph_, Node::Kind::state, static_cast<int>(model_.derivatives.size())));
  Traced h_, per_root_;
  NodeIds factors_;
};

}  // namespace

void use_increments(Graph& graph, equations::ModelFunctions& model, Scheme scheme,
                    const std::vector<int>& reduced) {
  if (!takes_increments(scheme)) return;
  const IncrementWriter writer(graph, model, scheme);
  if (model.processes > 0) {
    NodeIds shaken = model.conditions;
    for (const int helper : reduced) shaken.push_back(model.helpers[helper]);
    model.condition_diffusion = writer.condition_diffusion(shaken);
    model.pace = writer.pace();
  }
  const Row derivatives = is_symplectic(scheme)        ? writer.splitting(scheme)
                          : scheme == Scheme::sra1     ? writer.sra1()
                          : scheme == Scheme::milstein ? writer.milstein()
                                                       : writer.euler();
  model.derivatives = nodes_of(graph, writer.tamed(derivatives));
}

}  // namespace covey::passes
