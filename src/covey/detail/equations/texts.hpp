#pragma once

// The parts of a typed model beside its equations, as the user gave them. docs/guide/events.md has their
// meaning.

#include <map>
#include <memory>
#include <optional>
#include <variant>
#include <vector>

#include "covey/detail/ensemble/outputs.hpp"
#include "covey/detail/equations/source_text.hpp"
#include "covey/detail/models/interpolation.hpp"
#include "covey/detail/models/trigger.hpp"

namespace covey {

/// A stop condition in the names of the equations: a number for a crossing, and a comparison for `when`.
struct StopText {
  std::string name;
  Trigger trigger;
  SourceText condition;
  /// It then ends a sample at a steady state. Its condition is the period of that, or empty for a rest.
  bool is_steady = false;
};

/// Which sample each row of a list is for: every one whose parameter equals the row's key.
struct RowKeys {
  std::string parameter = {};  ///< empty if all samples share all rows
  std::vector<double> keys = {};

  bool exist() const { return !parameter.empty(); }
};

/// A number, or an expression of parameters.
using Amount = std::variant<double, SourceText>;

struct RegularTimes {
  Amount first, every;
  std::optional<Amount> count = std::nullopt;  ///< without one they go on for ever
};

struct ListedTimes {
  std::vector<Amount> times;
  /// Each has a number for each time, and its name stands for that in the event's assignments.
  std::map<std::string, std::vector<double>> columns = {};
  std::map<std::string, std::string> titles = {};  ///< how a file spells those names
  RowKeys by = {};
};

/// With Trigger::when it is a comparison, and the event fires as long as that holds.
struct CrossingText {
  SourceText value;
  Trigger trigger = Trigger::crossing;
};

struct EventText {
  std::string name;
  std::variant<RegularTimes, ListedTimes, CrossingText> cause;
  SourceText assignments = {};
  int keep = 0;
  std::int64_t stop_after = 0;

  EventColumns columns() const {
    return {name, !std::holds_alternative<CrossingText>(cause), keep, stop_after};
  }
};

struct TableText {
  std::string name;
  std::vector<double> x, y;
  Interpolation interpolation = Interpolation::linear;
  RowKeys by = {};
};

/// Saved times that differ by sample.
struct OwnTimesText {
  std::vector<double> times;
  RowKeys by;
};

/// A run that first goes to a steady state, and starts from there.
struct SteadyStartText {
  std::map<std::string, Amount> values;  ///< in place of these parameters, until then
  std::optional<Amount> period;
  bool tests_stability = true;
};

struct RecordsText;

struct ModelExtras {
  std::vector<EventText> events = {};
  std::vector<TableText> tables = {};
  std::vector<SourceText> outputs = {};
  std::optional<Amount> reductions_from = std::nullopt;
  /// Where the algebraic equations have more names than they can determine, these are not their unknowns.
  /// Equations keeps only those that it needed.
  std::vector<std::string> given_names = {};
  std::optional<OwnTimesText> own_times = std::nullopt;
  std::shared_ptr<const RecordsText> records = nullptr;
  std::optional<SteadyStartText> steady_start = std::nullopt;
};

}  // namespace covey
