#pragma once

// A system is a model as the general steppers see it: functions over arrays of its number type `T`, and the
// lengths of those arrays. ThreadSystem is one for a lone sample, and BankSystem one for a CPU's bank.
// Its `states` include any Tangents, and its `own_states` are the first of them.

#include "covey/lanes/rows.hpp"
#include "covey/models/model.hpp"
#include "covey/steppers/quiet_step.hpp"
#include "covey/steppers/rk4.hpp"
#include "covey/steppers/runge_kutta.hpp"
#include "covey/steppers/sparse_pattern.hpp"
#include "covey/steppers/tableaux.hpp"

namespace covey {

/// Where a step starts, in each lane.
template <class T>
struct StepStart {
  T t;
  T h;
  const T* y;
  const T* constants;
};

/// A costly model's step gains little from being quiet, and would be compiled once more.
template <class M>
inline constexpr bool has_quiet_steps = model_parts::rk4_cost<M> <= 64;

/// The model's functions on arrays of `Outer`, of which `part` picks the piece that the model runs on.
template <class M, class T, class Outer, class Part>
struct ModelOnRows {
  const M& model;
  Part part;

  template <class Values>
  KOKKOS_FORCEINLINE_FUNCTION Values get(const Outer* rows) const {
    Values values;
    COVEY_UNROLL
    for (int k = 0; k < Values::size; ++k) values[k] = part(rows[k]);
    return values;
  }

  template <int N>
  KOKKOS_FORCEINLINE_FUNCTION void put(const Vec<T, N>& values, Outer* rows) const {
    COVEY_UNROLL
    for (int k = 0; k < N; ++k) part(rows[k]) = values[k];
  }

  using State = model_parts::State<M, T>;
  using Constants = model_parts::Constants<M, T>;
  using Own = model_parts::OwnModel<M>;
  using OwnState = model_parts::State<Own, T>;
  using OwnConstants = model_parts::Constants<Own, T>;

  KOKKOS_FORCEINLINE_FUNCTION void prepare(const Outer* parameters, Outer* out) const {
    put(model_parts::constants(model, get<model_parts::Parameters<M, T>>(parameters)), out);
  }

  KOKKOS_FORCEINLINE_FUNCTION void derivative(const Outer& t, const Outer* y, const Outer* c,
                                              Outer* out) const {
    put(model_parts::derivative(model, part(t), get<State>(y), get<Constants>(c)), out);
  }

  /// The weighted sum of a row's stages. It is here because the sums of all states, whose number only the
  /// model's code knows, then stay in registers and share each term's weight and address.
  template <class Real>
  KOKKOS_FORCEINLINE_FUNCTION State sum(const Combination<Real>& row, const Outer* slopes) const {
    State total;
    const Outer* term = slopes + std::ptrdiff_t{row.slopes[0]} * State::size;
    COVEY_UNROLL
    for (int k = 0; k < State::size; ++k) total[k] = T(row.weights[0]) * part(term[k]);
    for (int j = 1; j < row.terms; ++j) {
      const T weight(row.weights[j]);
      term = slopes + std::ptrdiff_t{row.slopes[j]} * State::size;
      COVEY_UNROLL
      for (int k = 0; k < State::size; ++k) total[k] = covey::fma(weight, part(term[k]), total[k]);
    }
    return total;
  }

  template <class Real>
  KOKKOS_FORCEINLINE_FUNCTION void combine(const Combination<Real>& row, const Outer* slopes, const Outer& h,
                                           Outer* out) const {
    const State total = sum(row, slopes);
    const T length = part(h) * T(row.scale);
    COVEY_UNROLL
    for (int k = 0; k < State::size; ++k) part(out[k]) = length * total[k];
  }

  /// All stages of an explicit method after the first, and its solution. No stage's argument leaves the
  /// registers, and its divisions overlap the next one's sums.
  template <class Real>
  KOKKOS_FORCEINLINE_FUNCTION void explicit_step(const ExplicitTableau<Real>& tableau,
                                                 const StepStart<Outer>& from, Outer* slopes,
                                                 Outer* out) const {
    for (int stage = 1;; ++stage) {
      const Combination<Real>& row = stage < tableau.stages ? tableau.rows[stage] : tableau.solution;
      State y = sum(row, slopes);
      const T length = part(from.h) * T(row.scale);
      COVEY_UNROLL
      for (int k = 0; k < State::size; ++k) y[k] = covey::fma(length, y[k], part(from.y[k]));
      if (stage == tableau.stages) return put(y, out);
      const T t = covey::fma(T(tableau.nodes[stage]), part(from.h), part(from.t));
      put(model_parts::derivative(model, t, y, get<Constants>(from.constants)), slopes + stage * State::size);
    }
  }

  KOKKOS_FORCEINLINE_FUNCTION void jacobian_column(int column, const Outer& t, const Outer* y, const Outer* c,
                                                   Outer* out) const {
    put(model_parts::jacobian_column(model, column, part(t), get<State>(y), get<Constants>(c)), out);
  }

  KOKKOS_FORCEINLINE_FUNCTION void quiet_step(Outer* clock, const Outer* c, Outer* y) const {
    using namespace quiet;
    const T h = part(clock[size_row]);
    const T half = part(clock[half_row]);
    const T offset = part(clock[offset_row]);
    const T t = covey::fma(offset, h, part(clock[origin_row]));
    const auto constants = get<Constants>(c);
    State state = get<State>(y);
    const State next = RungeKutta<Rk4Tableau, M, T>::step(
        model, t, h, {half, half, h, part(clock[sixth_row])}, state, constants);
    // A state that is not finite makes this NaN.
    T probe = offset;
    COVEY_UNROLL
    for (int k = 0; k < OwnState::size; ++k) probe = covey::fma(next[k], T(0), probe);
    auto moves = probe < part(clock[limit_row]);
    if constexpr (model_parts::condition_count<Own> > 0) {
      State middle = model_parts::derivative(model, t, state, constants);
      COVEY_UNROLL
      for (int k = 0; k < OwnState::size; ++k) middle[k] = covey::fma(half, middle[k], state[k]);
      const auto values_at = [&](const T& time, const State& at) {
        return own().conditions(time, part_of<OwnState::size>(at, 0), get<OwnConstants>(c));
      };
      const auto first = values_at(t, state);
      const auto second = values_at(covey::fma(T(0.5), h, t), middle);
      const auto last = values_at(h + t, next);
      COVEY_UNROLL
      for (int k = 0; k < first.size; ++k) moves = moves && stays_far(first[k], second[k], last[k]);
    }
    COVEY_UNROLL
    for (int k = 0; k < State::size; ++k) state[k] = covey::select(moves, next[k], state[k]);
    put(state, y);
    part(clock[offset_row]) = covey::select(moves, offset + T(1), offset);
  }

  KOKKOS_FORCEINLINE_FUNCTION void quiet_steps([[maybe_unused]] int steps, [[maybe_unused]] Outer* clock,
                                               [[maybe_unused]] const Outer* c,
                                               [[maybe_unused]] Outer* y) const {
    if constexpr (has_quiet_steps<M>) {
      for (int j = 0; j < steps; ++j) quiet_step(clock, c, y);
    }
  }

  KOKKOS_FORCEINLINE_FUNCTION const Own& own() const { return model_parts::own_model(model); }

  KOKKOS_FORCEINLINE_FUNCTION void conditions([[maybe_unused]] const Outer& t,
                                              [[maybe_unused]] const Outer* y,
                                              [[maybe_unused]] const Outer* c,
                                              [[maybe_unused]] Outer* out) const {
    if constexpr (model_parts::condition_count<Own> > 0)
      put(own().conditions(part(t), get<OwnState>(y), get<OwnConstants>(c)), out);
  }

  KOKKOS_FORCEINLINE_FUNCTION void modes([[maybe_unused]] const Outer& t, [[maybe_unused]] const Outer* y,
                                         [[maybe_unused]] const Outer* c, [[maybe_unused]] Outer* out) const {
    if constexpr (model_parts::HasSwitches<Own>)
      put(own().present_modes(part(t), get<OwnState>(y), get<OwnConstants>(c)), out);
  }

  KOKKOS_FORCEINLINE_FUNCTION void helpers([[maybe_unused]] const Outer& t, [[maybe_unused]] const Outer* y,
                                           [[maybe_unused]] const Outer* c,
                                           [[maybe_unused]] Outer* out) const {
    if constexpr (model_parts::HasHelpers<Own>)
      put(own().helper_values(part(t), get<OwnState>(y), get<OwnConstants>(c)), out);
  }

  KOKKOS_FORCEINLINE_FUNCTION void schedule([[maybe_unused]] const Outer* positions,
                                            [[maybe_unused]] const Outer* y, [[maybe_unused]] const Outer* c,
                                            [[maybe_unused]] Outer* out) const {
    constexpr int events = model_parts::features_of<Own>().events;
    const auto constants = get<OwnConstants>(c);
    Vec<T, schedule_rows> rest{T(NAN), T(HUGE_VAL), T(-HUGE_VAL)};
    if constexpr (model_parts::has_schedule<Own>) {
      for (int event = 0; event < events; ++event)
        part(out[event]) = own().event_time(event, part(positions[event]), constants);
    }
    if constexpr (requires { own().reductions_from(constants); })
      rest[from_row] = own().reductions_from(constants);
    if constexpr (model_parts::HasSwitches<Own>) {
      const Vec<T, 2> times = own().switch_times(get<OwnState>(y), constants);
      rest[next_switch_row] = times[0];
      rest[previous_switch_row] = times[1];
    }
    put(rest, out + events);
  }

  KOKKOS_FORCEINLINE_FUNCTION void after_event([[maybe_unused]] int event, [[maybe_unused]] const Outer& t,
                                               [[maybe_unused]] const Outer* positions,
                                               [[maybe_unused]] const Outer* y,
                                               [[maybe_unused]] const Outer* c,
                                               [[maybe_unused]] Outer* out) const {
    if constexpr (model_parts::HasEvents<Own>)
      put(own().after_event(event, part(t), part(positions[event]), get<OwnState>(y), get<OwnConstants>(c)),
          out);
  }

  KOKKOS_FORCEINLINE_FUNCTION void shift_with_stop([[maybe_unused]] const Outer& t,
                                                   [[maybe_unused]] const Outer& stop,
                                                   [[maybe_unused]] const Outer* c,
                                                   [[maybe_unused]] Outer* y) const {
    if constexpr (model_parts::HasStops<M> && model_parts::HasTangents<M>)
      put(model.shifted_with_stop(part(t), part(stop), get<State>(y), get<Constants>(c)), y);
  }
};

/// One sample, with lengths that the compiler knows, so that a GPU can hold its arrays in registers.
template <class M, class RealType>
struct ThreadSystem {
  using Real = RealType;
  using T = Real;
  static constexpr int lanes = 1;
  static constexpr int known_states = model_parts::State<M, T>::size;
  static constexpr int known_own_states = model_parts::own_states<M>();
  static constexpr int known_directions = model_parts::directions<M>();
  static constexpr int known_parameters = model_parts::Parameters<M, T>::size;
  static constexpr int known_constants = model_parts::Constants<M, T>::size;
  static constexpr int known_stops = model_parts::stop_count<M>;
  using Own = model_parts::OwnModel<M>;
  static constexpr int known_conditions = model_parts::features_of<Own>().conditions;
  static constexpr int known_modes = model_parts::features_of<Own>().modes;
  static constexpr int known_events = model_parts::features_of<Own>().events;
  static constexpr int known_helpers = model_parts::features_of<Own>().helpers;
  static constexpr int known_schedule = known_events + schedule_rows;
  static constexpr int known_memory = model_parts::features_of<Own>().memory_rows(known_helpers);
  static constexpr int known_clock = quiet::clock_rows;

  M model;

  KOKKOS_FUNCTION static constexpr int states() { return known_states; }
  KOKKOS_FUNCTION static constexpr int own_states() { return known_own_states; }
  KOKKOS_FUNCTION static constexpr int directions() { return known_directions; }
  KOKKOS_FUNCTION static constexpr int parameters() { return known_parameters; }
  KOKKOS_FUNCTION static constexpr int constants() { return known_constants; }
  KOKKOS_FUNCTION static constexpr Features features() {
    return {known_stops, known_conditions, known_modes, known_events, known_helpers};
  }
  KOKKOS_FUNCTION static constexpr bool takes_quiet_steps() { return has_quiet_steps<M>; }
  static constexpr int cost() { return model_parts::derivative_cost<M>(); }
  static constexpr std::int64_t sparse_work() { return -1; }
  KOKKOS_FUNCTION static constexpr bool uses_time() { return model_parts::UsesTime<M>; }

  struct Whole {
    template <class Value>
    KOKKOS_FORCEINLINE_FUNCTION Value& operator()(Value& value) const {
      return value;  // NOLINT(bugprone-return-const-ref-from-parameter): never given a temporary
    }
  };
  KOKKOS_FORCEINLINE_FUNCTION ModelOnRows<M, T, T, Whole> code() const { return {model, {}}; }
};

#ifdef COVEY_ON_CPU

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
  virtual void quiet_steps(int steps, T* clock, const T* c, T* y) const = 0;
  virtual void conditions(const T& t, const T* y, const T* c, T* out) const = 0;
  /// What the modes are at this point, whatever `c` holds for them.
  virtual void modes(const T& t, const T* y, const T* c, T* out) const = 0;
  virtual void helpers(const T& t, const T* y, const T* c, T* out) const = 0;
  /// The time of each event at its position, and then the ScheduleRows.
  virtual void schedule(const T* positions, const T* y, const T* c, T* out) const = 0;
  virtual void after_event(int event, const T& t, const T* positions, const T* y, const T* c,
                           T* out) const = 0;
  virtual void shift_with_stop(const T& t, const T& stop, const T* c, T* y) const = 0;
};

/// A `Stiff` one has the Jacobian, and the other has the explicit steps.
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
    for_each_pack<!Stiff>([&](const auto& code) { code.combine(row, slopes, h, out); });
  }
  [[gnu::flatten]] void explicit_step(const ExplicitTableau<Real>& tableau, const StepStart<T>& from,
                                      T* slopes, T* out) const override {
    for_each_pack<!Stiff>([&](const auto& code) { code.explicit_step(tableau, from, slopes, out); });
  }
  [[gnu::flatten]] void jacobian_column(int column, const T& t, const T* y, const T* c,
                                        T* out) const override {
    for_each_pack<Stiff>([&](const auto& code) { code.jacobian_column(column, t, y, c, out); });
  }
  [[gnu::flatten]] void conditions(const T& t, const T* y, const T* c, T* out) const override {
    for_each_pack([&](const auto& code) { code.conditions(t, y, c, out); });
  }
  [[gnu::flatten]] void quiet_steps(int steps, T* clock, const T* c, T* y) const override {
    if constexpr (!Stiff && has_quiet_steps<M>) {
      for (int j = 0; j < steps; ++j)
        loop_over_packs([&](const auto& code) { code.quiet_step(clock, c, y); });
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
  void after_event(int event, const T& t, const T* positions, const T* y, const T* c, T* out) const override {
    loop_over_packs([&](const auto& code) { code.after_event(event, t, positions, y, c, out); });
  }
  void shift_with_stop(const T& t, const T& stop, const T* c, T* y) const override {
    loop_over_packs([&](const auto& code) { code.shift_with_stop(t, stop, c, y); });
  }

 private:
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
  static constexpr int lanes = sizeof(T) / sizeof(Real);
  static constexpr int known_states = -1;
  static constexpr int known_own_states = -1;
  static constexpr int known_parameters = -1;
  static constexpr int known_constants = -1;
  static constexpr int known_conditions = -1;
  static constexpr int known_modes = -1;
  static constexpr int known_events = -1;
  static constexpr int known_helpers = -1;
  static constexpr int known_schedule = -1;
  static constexpr int known_memory = -1;
  static constexpr int known_clock = -1;

  const BankCode<Real, T>* functions;
  int state_count, parameter_count, constant_count, derivative_cost;
  Features parts;
  bool depends_on_time, has_quiet_step;
  int own_state_count, direction_count;
  const SparsePattern* pattern = nullptr;  ///< null for a dense Jacobian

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
  /// Of a sparse factorisation, in multiplies; negative if it is dense.
  std::int64_t sparse_work() const {
    return pattern != nullptr ? pattern->work + std::int64_t{6} * pattern->entries() : -1;
  }
  bool uses_time() const { return depends_on_time; }
  const BankCode<Real, T>& code() const { return *functions; }
};

#endif

}  // namespace covey
