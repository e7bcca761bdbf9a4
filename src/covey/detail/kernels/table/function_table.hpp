#pragma once

// A model as data: a table of functions over rows of lanes. A CPU's kernels for it are compiled once, with
// covey. A row is one value of a whole bank, or a lone number in the plain loop.

#include <array>
#include <memory>
#include <optional>
#include <vector>

#include "covey/detail/base/limits.hpp"
#include "covey/detail/kernels/kernels.hpp"
#include "covey/detail/methods/methods.hpp"
#include "covey/detail/methods/sparse_pattern.hpp"
#include "covey/detail/models/features.hpp"
#include "covey/detail/models/trigger.hpp"

namespace covey::table {

/// Each with its arguments, which are groups of rows. It writes those after the arrow.
///
/// `c` are the constants, which are computed once a sample. Under a fixed step, `d` follows them: the step's
/// length and what depends on it. A `clock` is a Segment's base and offset, and the step at which a lane is
/// held.
enum class Function : std::uint8_t {
  prepare,        ///< parameters -> c
  start,          ///< parameters -> the states in `started`
  derivative,     ///< t, y, c -> y'
  conditions,     ///< t, y, c -> their values
  loadings,       ///< t, y, c -> as BankCode::loadings
  pace,           ///< t, y, c -> the PaceRows
  safe_share,     ///< t, y, c, the times of the Probes, the states at each -> as BankCode::safe_share
  time_shifts,    ///< the cause, t, the events' positions, y, c -> as BankCode::time_shifts
  jacobian,       ///< t, y, c -> as BankCode::jacobian
  explicit_step,  ///< t, h, y, c -> the stages, of which it reads the first; the solution
  fit,            ///< h, c -> d
  step,           ///< clock, c and d -> y
  masked_step,    ///< the same, in the lanes that are not held
  step_back,      ///< clock, c and d, y -> the weights of y and of c, in the lanes that are not held
  prepare_back,   ///< parameters, the weights of y and of c -> the weights of the parameters
  quiet_step,     ///< a quiet::ClockRow each, c, the normals last -> the states ahead, y and that clock
  modes,          ///< t, y, c -> what they are there
  helpers,        ///< t, y, c -> as BankCode::helpers
  schedule,       ///< the events' positions, y, c -> as BankCode::schedule
  after_event,    ///< the event's number, t and its shifts, the positions, y, c -> the states
};
inline constexpr int function_count = 20;

inline constexpr int functions_of_block = 3;

/// `schedule`, `after_event` or `time_shifts` for one block of events. These come after the named functions,
/// and where they exist, the named ones serve only what belongs to no event.
constexpr Function for_block(Function function, int block) {
  const int within = function == Function::schedule ? 0 : function == Function::after_event ? 1 : 2;
  return static_cast<Function>(function_count + functions_of_block * block + within);
}
static_assert(function_count + functions_of_block * limits::events / events_in_block < 256);

inline constexpr int most_arguments = 8;
using Arguments = std::array<const void*, most_arguments>;

enum ClockRow : std::uint8_t { base_row, offset_row, hold_row, clock_rows };

/// A step's function is called for each number in `from..to`, on at least the first `packs` of a bank.
struct Turns {
  int from = 0;
  int to = 1;
  int packs = 3;
};

class FunctionTable {
 public:
  FunctionTable() = default;
  FunctionTable(const FunctionTable&) = delete;
  FunctionTable& operator=(const FunctionTable&) = delete;
  virtual ~FunctionTable() = default;

  /// Any thread may call it.
  virtual void call(Function function, const Arguments& arguments, const Turns& turns) const = 0;
  void call(Function function, const Arguments& arguments) const { call(function, arguments, {}); }
};

struct Shape {
  int states = 0;  ///< with any tangents
  int own_states = 0;
  int directions = 0;
  int parameters = 0;
  int constants = 0;
  int step_constants = 0;
  int weighted_constants = 0;  ///< the first of the constants, which have weights in reverse mode
  Features features;
  Watches watches;
  std::vector<int> started;
  bool uses_time = false;
  /// Whether whole steps are among the functions. A large model's are made of calls to `derivative`.
  bool has_steps = false;
  bool has_quiet_steps = false;
  int derivative_cost = 1;
  std::optional<SparsePattern> pattern;
};

/// Whether a run takes many steps without a look at them, and so needs `fit` and `step`.
inline bool has_unwatched_steps(Scheme scheme, bool saves_times, const Features& features) {
  return scheme == Scheme::rk4 && !saves_times && features.stops == 0 && !features.has_instants();
}

struct Model {
  Shape shape;
  std::shared_ptr<const FunctionTable> bank, lone;
};

}  // namespace covey::table
