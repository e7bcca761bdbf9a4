#pragma once

#include "covey/detail/methods/steps_on_rows.hpp"
#include "covey/detail/methods/system.hpp"

namespace covey {

/// All that is compiled for each model on a CPU: a few short functions over a bank. The steppers that call
/// them are compiled once, in the library. The plain loop has them over a lone number.
template <class Real, class Number = StepwiseRow<Real>>
class BankCode {
 public:
  using T = Number;

  BankCode() = default;
  BankCode(const BankCode&) = delete;
  BankCode& operator=(const BankCode&) = delete;
  virtual ~BankCode() = default;

  virtual void prepare(const T* parameters, T* out) const = 0;
  virtual void derivative(const T& t, const T* y, const T* c, T* out) const = 0;
  virtual void combine(const Combination<Real>& row, const T* slopes, const T& h, T* out) const = 0;
  virtual void explicit_step(const ExplicitTableau<Real>& tableau, const StepStart<T>& from, T* slopes,
                             T* out) const = 0;
  virtual void jacobian_column(int column, const T& t, const T* y, const T* c, T* out) const = 0;
  /// All of them at once, or the entries of the system's pattern and then the derivative by time. False if
  /// the model has only its columns.
  virtual bool jacobian(const T& /*t*/, const T* /*y*/, const T* /*c*/, T* /*out*/) const { return false; }
  /// Each of the `normals` has Features::rows_of_normal, of which the first is for the turn `from`.
  virtual void quiet_steps(int from, int to, T* clock, const T* c, T* ahead, T* y,
                           const T* normals) const = 0;
  virtual void conditions(const T& t, const T* y, const T* c, T* out) const = 0;
  /// For each condition and then each reduced helper, what each process adds to it in this step if its normal
  /// number is 1.
  virtual void loadings(const T& /*t*/, const T* /*y*/, const T* /*c*/, T* /*out*/) const {}
  /// The PaceRows of a model with noise.
  virtual void pace(const T& /*t*/, const T* /*y*/, const T* /*c*/, T* /*out*/) const {}
  /// 1 if the step passes no hazard, and else the share of it to try. `times` has a row for each Probe.
  virtual void safe_share(const StepStart<T>& /*from*/, const T* /*times*/, const ProbedStates<T>& /*states*/,
                          T* out) const {
    *out = T(1);
  }
  /// What the modes are at this point, whatever `c` holds for them.
  virtual void modes(const T& t, const T* y, const T* c, T* out) const = 0;
  /// The rows that Features::helper_rows counts.
  virtual void helpers(const T& t, const T* y, const T* c, T* out) const = 0;
  /// The time of each event at its position, and then the ScheduleRows.
  virtual void schedule(const T* positions, const T* y, const T* c, T* out) const = 0;
  /// If the system has blocks of events, this gives the times of one, and `schedule` gives none.
  virtual void schedule_block(int /*block*/, const T* /*positions*/, const T* /*y*/, const T* /*c*/,
                              T* /*out*/) const {}
  /// `when` is the time, and then its shift in each direction.
  virtual void after_event(int event, const T* when, const T* positions, const T* y, const T* c,
                           T* out) const = 0;
  /// How the time of a root moves in each direction. A `cause` beyond the conditions is a scheduled event,
  /// and the one after those is the start of the reductions.
  virtual void time_shifts(int cause, const T& t, const T* positions, const T* y, const T* c,
                           T* out) const = 0;
};

/// A `Stiff` one has the Jacobian, and the other has explicit steps that are unrolled for the model.
template <class M, class Real, bool Stiff, class Number = StepwiseRow<Real>>
class BankCodeOf final : public BankCode<Real, Number> {
 public:
  using T = Number;

  explicit BankCodeOf(const M& model) : model_(model) {}

  [[gnu::flatten]] void prepare(const T* parameters, T* out) const override {
    for_each_pack([&](const auto& code) { code.prepare(parameters, out); });
  }
  [[gnu::flatten]] void derivative(const T& t, const T* y, const T* c, T* out) const override {
    for_each_pack([&](const auto& code) { code.derivative(t, y, c, out); });
  }
  [[gnu::flatten]] void combine(const Combination<Real>& row, const T* slopes, const T& h,
                                T* out) const override {
    if constexpr (Stiff) on_rows::combine(states, row, slopes, h, out);
    for_each_pack<!Stiff>([&](const auto& code) { code.combine(row, slopes, h, out); });
  }
  [[gnu::flatten]] void explicit_step(const ExplicitTableau<Real>& tableau, const StepStart<T>& from,
                                      T* slopes, T* out) const override {
    if constexpr (Stiff) {
      const auto at = [&](const T& t, const T* y, T* stage) { derivative(t, y, from.constants, stage); };
      on_rows::explicit_step(states, at, tableau, from.t, from.h, from.y, slopes, out);
    }
    for_each_pack<!Stiff>([&](const auto& code) { code.explicit_step(tableau, from, slopes, out); });
  }
  [[gnu::flatten]] void jacobian_column(int column, const T& t, const T* y, const T* c,
                                        T* out) const override {
    for_each_pack<Stiff>([&](const auto& code) { code.jacobian_column(column, t, y, c, out); });
  }
  [[gnu::flatten]] void conditions(const T& t, const T* y, const T* c, T* out) const override {
    for_each_pack([&](const auto& code) { code.conditions(t, y, c, out); });
  }
  [[gnu::flatten]] void quiet_steps(int from, int to, T* clock, const T* c, T* ahead, T* y,
                                    const T* normals) const override {
    // Packs that take their steps in turn overlap in the processor. A lone one stays in its registers.
    const int in_a_row = std::is_same_v<T, Wide<Real>> ? 1 : to - from;
    if constexpr (!Stiff && has_quiet_steps<M>) {
      for (int j = from; j < to; j += in_a_row)
        loop_over_packs(
            [&](const auto& code) { code.quiet_steps(j, j + in_a_row, clock, c, ahead, y, normals); });
    }
  }
  void modes(const T& t, const T* y, const T* c, T* out) const override {
    loop_over_packs([&](const auto& code) { code.modes(t, y, c, out); });
  }
  void helpers(const T& t, const T* y, const T* c, T* out) const override {
    loop_over_packs([&](const auto& code) { code.helpers(t, y, c, out); });
  }
  void schedule(const T* positions, const T* y, const T* c, T* out) const override {
    loop_over_packs([&](const auto& code) { code.schedule(positions, y, c, out); });
  }
  void after_event(int event, const T* when, const T* positions, const T* y, const T* c,
                   T* out) const override {
    loop_over_packs([&](const auto& code) { code.after_event(event, when, positions, y, c, out); });
  }
  void time_shifts(int cause, const T& t, const T* positions, const T* y, const T* c, T* out) const override {
    loop_over_packs([&](const auto& code) { code.time_shifts(cause, t, positions, y, c, out); });
  }

 private:
  static constexpr int states = ThreadSystem<M, Real>::states();

  template <Pack<Real> Wide<Real>::* Member>
  struct OnePack {
    template <class Value>
    auto& operator()(Value& value) const {
      return value.*Member;
    }
  };

  template <bool IsNeeded = true, class Work>
  void for_each_pack([[maybe_unused]] Work work) const {
    if constexpr (IsNeeded && !std::is_same_v<T, Wide<Real>>) {
      work(ModelOnRows<M, T, T, typename ThreadSystem<M, Real>::Whole>{model_, {}});
    } else if constexpr (IsNeeded) {
      work(ModelOnRows<M, Pack<Real>, T, OnePack<&T::a>>{model_, {}});
      work(ModelOnRows<M, Pack<Real>, T, OnePack<&T::b>>{model_, {}});
      work(ModelOnRows<M, Pack<Real>, T, OnePack<&T::c>>{model_, {}});
    }
  }

  struct PackAt {
    int position;

    const Pack<Real>& operator()(const T& value) const {
      return reinterpret_cast<const Pack<Real>*>(&value)[position];
    }
    Pack<Real>& operator()(T& value) const { return reinterpret_cast<Pack<Real>*>(&value)[position]; }
  };

  /// The same with one copy of the work's code.
  template <class Work>
  void loop_over_packs(Work work) const {
    if constexpr (!std::is_same_v<T, Wide<Real>>) {
      for_each_pack(work);
    } else {
      for (int position = 0; position < 3; ++position)
        work(ModelOnRows<M, Pack<Real>, T, PackAt>{model_, {position}});
    }
  }

  M model_;
};

template <class RealType, class Number = StepwiseRow<RealType>>
struct BankSystem {
  using Real = RealType;
  using T = Number;
  static constexpr int lanes = lanes_of<T>;
  static constexpr int known_states = -1;
  static constexpr int known_own_states = -1;
  static constexpr int known_directions = -1;
  static constexpr int known_parameters = -1;
  static constexpr int known_constants = -1;
  static constexpr int known_conditions = -1;
  static constexpr int known_modes = -1;
  static constexpr int known_events = -1;
  static constexpr int known_helper_rows = -1;
  static constexpr int known_algebraic = -1;
  static constexpr int known_processes = -1;
  static constexpr int known_step_inputs = -1;
  static constexpr int known_loadings = -1;
  static constexpr int known_schedule = -1;
  static constexpr int known_memory = -1;
  static constexpr bool may_take_quiet_steps = true;
  static constexpr int known_clock = -1;
  static constexpr bool may_be_taped = lanes > 1;

  const BankCode<Real, T>* functions;
  int state_count, parameter_count, constant_count, derivative_cost;
  Features parts;
  bool depends_on_time, has_quiet_step;
  int own_state_count, direction_count;
  const SparsePattern* pattern = nullptr;  ///< null for a dense Jacobian
  bool has_event_blocks = false;           ///< see events_in_block

  template <class M>
  static BankSystem of(const BankCode<Real, T>* functions) {
    using Sizes = ThreadSystem<M, Real>;
    return {functions,           Sizes::states(),    Sizes::parameters(), Sizes::constants(),
            Sizes::cost(),       Sizes::features(),  Sizes::uses_time(),  Sizes::takes_quiet_steps(),
            Sizes::own_states(), Sizes::directions()};
  }

  int states() const { return state_count; }
  int own_states() const { return own_state_count; }
  int directions() const { return direction_count; }
  int parameters() const { return parameter_count; }
  int constants() const { return constant_count; }
  const Features& features() const { return parts; }
  bool takes_quiet_steps() const { return has_quiet_step; }
  int cost() const { return derivative_cost; }
  /// Counts the multiplications of a sparse factorisation. It is negative for a dense one.
  std::int64_t sparse_work() const {
    return pattern != nullptr ? pattern->work + std::int64_t{6} * pattern->entries() : -1;
  }
  bool uses_time() const { return depends_on_time; }
  const BankCode<Real, T>& code() const { return *functions; }
};

}  // namespace covey
