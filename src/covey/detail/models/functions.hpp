#pragma once

// The one list of what the kernels can ask of a model. Typed equations get each function from
// passes/function_graphs.cpp, and a model in C++ from methods/model_on_rows.hpp.

#include <array>
#include <cstdint>

#include "covey/detail/base/limits.hpp"
#include "covey/detail/models/features.hpp"

namespace covey {

/// Each with its arguments, which are groups of rows. It writes those after the arrow. A row is one value of
/// all the samples that a thread has in hand.
///
/// `c` are the constants, which are computed once a sample. Under a fixed step, `d` follows them: the step's
/// length and what depends on it. A `clock` is a Segment's base and offset, and the step at which a lane is
/// held.
enum class Function : std::uint8_t {
  prepare,     ///< parameters -> c
  start,       ///< parameters -> the states that follow from them
  derivative,  ///< t, y, c -> y'
  conditions,  ///< t, y, c -> their values
  /// t, y, c -> for each condition and then each reduced helper, what each process adds to it in this step if
  /// its normal number is 1
  condition_diffusion,
  pace,  ///< t, y, c -> the PaceRows
  /// t, y, c, the times of the Probes, the states at each -> 1 if the step passes no hazard, and else the
  /// share of it to try
  safe_share,
  /// the cause, t, the events' positions, y, c -> how its time moves in each direction. A cause is a
  /// condition, a scheduled event, or last the start of the reductions
  time_shifts,
  /// t, y, c -> its columns, or the entries of its pattern; and then the derivative by time
  jacobian,
  factor,         ///< the shift, the Jacobian's entries -> the sparse factors; 1 if a pivot is unsafe
  solve,          ///< those factors -> the right-hand side, which becomes the solution
  explicit_step,  ///< t, h, y, c -> the stages, of which it reads the first; the solution
  taylor_values,  ///< t, y, c -> y', and then the values of the costly functions that its series needs
  /// t, a length H, y, c, those values -> for each state, its coefficients of (time / H)^k from k = 1 up
  taylor_series,
  fit,           ///< h, c -> d
  step,          ///< clock, c and d -> y
  masked_step,   ///< the same, in the lanes that are not held
  step_back,     ///< clock, c and d, y -> the weights of y and of c, in the lanes that are not held
  prepare_back,  ///< parameters, the weights of y and of c -> the weights of the parameters
  /// -> a quiet::BurstRow each; c; -> the states ahead, y; the normals, with Features::rows_of_normal each
  quiet_step,
  quiet_bank,  ///< the same on Wide rows, whatever those of the other functions are; only where QuietBanks
               ///< serves
  modes,       ///< t, y, c -> what they are there, whatever c holds for them
  helpers,     ///< t, y, c -> the rows that Features::helper_rows counts
  schedule,    ///< the events' positions, y, c -> the time of each event, and then the ScheduleRows
  /// the event's number, t and its shift in each direction, the events' positions, y, c -> the states
  after_event,
};
inline constexpr int function_count = static_cast<int>(Function::after_event) + 1;

inline constexpr int functions_of_block = 3;

/// `schedule`, `after_event` or `time_shifts` for one block of events. These come after the named functions,
/// and where they exist, the named ones serve only what belongs to no event.
constexpr Function for_block(Function function, int block) {
  const int within = function == Function::schedule ? 0 : function == Function::after_event ? 1 : 2;
  return static_cast<Function>(function_count + functions_of_block * block + within);
}
static_assert(function_count + functions_of_block * limits::events / events_in_block < 256);

inline constexpr int most_arguments = 8;
/// No function has so many, and typed code finds its TableNumbers in the last.
inline constexpr int tables_argument = most_arguments - 1;
using Arguments = std::array<const void*, most_arguments>;

enum ClockRow : std::uint8_t { base_row, offset_row, hold_row, clock_rows };

/// A step's function is called for each number in `from..to`, on at least the first `packs` of a bank.
struct Turns {
  int from = 0;
  int to = 1;
  int packs = 3;
};

/// The sizes of those arguments, and which of the functions a model has.
struct Shape {
  int states = 0;  ///< with any tangents
  int own_states = 0;
  int directions = 0;
  int parameters = 0;
  int constants = 0;
  Features features;
  int derivative_cost = 1;
  bool uses_time = false;
  /// Whether whole steps are among the functions. A large model's are made of calls to `derivative`.
  bool has_steps = false;
  bool has_quiet_steps = false;
  bool has_event_blocks = false;  ///< see events_in_block
  int step_constants = 0;
  int weighted_constants = 0;  ///< the first of the constants, which have weights in reverse mode

  // These are 0 if the Jacobian is dense.
  int jacobian_entries = 0;
  int factor_entries = 0;
  std::int64_t sparse_work = 0;  ///< the multiplications of a factorisation and a step's solutions
  bool has_lu = false;           ///< whether `factor` and `solve` are among the functions
  int hubs = 0;                  ///< see SparsePattern

  // These are 0 unless the method is `taylor`.
  int taylor_order = 0;
  int taylor_values = 0;  ///< the rows that Function::taylor_values writes
};

/// Whether its quiet steps under rk4 may be those of QuietBanks.
constexpr bool suits_quiet_banks(const Shape& shape) {
  return shape.has_quiet_steps && shape.directions == 0 && !shape.features.has_instants();
}

/// A model's functions on one type of row, as a CPU's kernels take them. Those are compiled once, with covey.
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

}  // namespace covey
