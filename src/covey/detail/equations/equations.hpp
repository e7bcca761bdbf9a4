#pragma once

#include <memory>
#include <vector>

#include "covey/detail/ensemble/layout.hpp"
#include "covey/detail/equations/model_functions.hpp"
#include "covey/detail/equations/texts.hpp"
#include "covey/detail/models/recording.hpp"

namespace covey {

/// What a program has compiled of a model ahead of time, from the header that `covey emit` wrote.
struct EmittedCode {
  std::uint64_t hash = 0;  ///< of its source. It serves only a run whose source would be the same
  /// On a CPU the first of its CompiledFunctions, and on a GPU the function that makes its kernels.
  const void* entry = nullptr;
};

/// A model that is typed as text. docs/reference/equations.md has the language. A Plan takes it in place of a
/// C++ model.
class Equations {
 public:
  /// Throws InputError, with the place of the mistake.
  explicit Equations(SourceText source, std::vector<StopText> stops = {}, ModelExtras extras = {});
  explicit Equations(std::string text, std::vector<StopText> stops = {}, ModelExtras extras = {})
      : Equations(SourceText{std::move(text)}, std::move(stops), std::move(extras)) {}
  Equations(Equations typed, const EmittedCode& code) : Equations(std::move(typed)) { emitted_ = code; }
  /// `equations_of` calls this for a model in C++.
  Equations(const Recording& recording, Layout layout, Watches watches);

  /// True for a model in C++. Its switches and hazards are not watched, as they are not in its compiled code.
  /// Its `text` is a digest, which changes with its arithmetic.
  bool is_recorded() const { return is_recorded_; }
  /// The states in the order of their lines, and the parameters in the order of their first use.
  const Layout& layout() const { return layout_; }
  const std::string& text() const { return source_->text; }
  const std::vector<StopText>& stops() const { return stops_; }
  const ModelExtras& extras() const { return extras_; }
  const EmittedCode& emitted() const { return emitted_; }

  /// The values that its records give, with a number for each subject. They include t0 and t_end.
  const auto& subject_values() const { return subject_values_; }

  /// Throws InputError at the first parameter or state that is not among `given`, by its own name or its
  /// array's.
  void require_values(const Names& given) const;

  const equations::Graph& graph() const { return graph_; }
  const std::vector<equations::NodeId>& derivatives() const { return live_.derivatives; }
  const std::vector<equations::NodeId>& conditions() const { return live_.conditions; }
  /// An adaptive method holds the switches during a step, and rk4 does not.
  const equations::ModelFunctions& functions(bool holds_switches) const {
    return holds_switches ? held_ : live_;
  }
  /// Equal for models whose code is equal.
  std::uint64_t fingerprint() const { return fingerprint_; }
  /// The place of the operation that gives a node, and the line that holds it; empty if it has none.
  std::pair<std::string, std::string> origin_of(equations::NodeId node) const;
  /// For each state: its start from the parameters, or `no_node`.
  const std::vector<equations::NodeId>& starts() const { return starts_; }

 private:
  class Builder;
  void build();
  void take_fingerprint();

  /// Where a name first stands.
  struct Mention {
    std::shared_ptr<const SourceText> source;
    std::size_t offset;

    [[noreturn]] void fail(const std::string& cause) const { source->fail(offset, cause); }
  };

  std::shared_ptr<const SourceText> source_;
  std::vector<StopText> stops_;
  ModelExtras extras_;
  Layout layout_;
  Names helpers_;
  std::map<std::string, std::vector<double>, std::less<>> subject_values_;
  std::vector<Mention> state_mentions_, parameter_mentions_;
  equations::Graph graph_;
  equations::ModelFunctions live_, held_;
  std::vector<equations::NodeId> starts_;
  std::vector<std::size_t> origins_;
  std::uint64_t fingerprint_ = 0;
  EmittedCode emitted_;
  bool is_recorded_ = false;
};

}  // namespace covey
