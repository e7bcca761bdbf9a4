#pragma once

#include "covey/detail/models/model.hpp"

namespace covey {

/// One step of any explicit Runge-Kutta tableau, unrolled at compile time.
template <class Tableau, class M, class T>
class RungeKutta {
 public:
  using State = model_parts::State<M, T>;
  using Constants = model_parts::Constants<M, T>;

  /// The step times the scale of each row after the first.
  using Lengths = Vec<T, Tableau::stages>;

  KOKKOS_FORCEINLINE_FUNCTION static Lengths lengths_of(const T& h) {
    Lengths lengths;
    set_lengths<1>(h, lengths);
    return lengths;
  }

  KOKKOS_FORCEINLINE_FUNCTION static State step(const M& model, const T& t, const T& h, const State& y,
                                                const Constants& constants) {
    return step(model, t, h, lengths_of(h), y, constants);
  }

  KOKKOS_FORCEINLINE_FUNCTION static State step(const M& model, const T& t, const T& h,
                                                const Lengths& lengths, const State& y,
                                                const Constants& constants) {
    Slopes slopes;
    State sum;
    slopes[0] = model_parts::derivative(model, t, y, constants);
    accumulate<stages, 0>(sum, slopes[0]);
    later_stages<1>(model, t, h, lengths, y, constants, slopes, sum);
    return moved(y, lengths[stages - 1], sum);
  }

 private:
  static constexpr int stages = Tableau::stages;
  using Slopes = Vec<State, stages>;

  // Rows below `stages` give a stage's argument; row `stages` gives the solution.
  static constexpr auto row(int index) { return index < stages ? Tableau::rows[index] : Tableau::solution; }

  static constexpr int first_term(int index) {
    int stage = 0;
    while (row(index).weights[stage] == 0) ++stage;
    return stage;
  }

  template <int Row, int Stage>
  static constexpr double weight = row(Row).weights[Stage];
  template <int Row>
  static constexpr double scale = row(Row).scale;
  template <int Row, int Stage>
  static constexpr bool opens_row = Stage == first_term(Row);
  template <int Stage>
  static constexpr double node = Tableau::nodes[Stage];

  template <int Row, int Stage>
  KOKKOS_FORCEINLINE_FUNCTION static void accumulate(State& sum, const State& slope) {
    constexpr double factor = weight<Row, Stage>;
    COVEY_UNROLL
    for (int i = 0; i < State::size; ++i) {
      if constexpr (opens_row<Row, Stage>) {
        sum[i] = factor == 1 ? slope[i] : T(factor) * slope[i];
      } else if constexpr (factor == 1) {
        sum[i] = sum[i] + slope[i];
      } else if constexpr (factor != 0) {
        sum[i] = covey::fma(T(factor), slope[i], sum[i]);
      }
    }
  }

  template <int Row, int Stage = 0>
  KOKKOS_FORCEINLINE_FUNCTION static void accumulate_row(State& sum, const Slopes& slopes) {
    accumulate<Row, Stage>(sum, slopes[Stage]);
    if constexpr (Stage + 1 < Row) accumulate_row<Row, Stage + 1>(sum, slopes);
  }

  template <int Row>
  KOKKOS_FORCEINLINE_FUNCTION static void set_lengths(const T& h, Lengths& lengths) {
    constexpr double factor = scale<Row>;
    lengths[Row - 1] = factor == 1 ? h : h * T(factor);
    if constexpr (Row < stages) set_lengths<Row + 1>(h, lengths);
  }

  KOKKOS_FORCEINLINE_FUNCTION static State moved(const State& y, const T& length, const State& sum) {
    State result;
    COVEY_UNROLL
    for (int i = 0; i < State::size; ++i) result[i] = covey::fma(length, sum[i], y[i]);
    return result;
  }

  // Each stage joins the solution's sum at once, which frees its registers.
  template <int Stage>
  KOKKOS_FORCEINLINE_FUNCTION static void later_stages(const M& model, const T& t, const T& h,
                                                       const Lengths& lengths, const State& y,
                                                       const Constants& constants, Slopes& slopes,
                                                       State& sum) {
    if constexpr (Stage < stages) {
      constexpr double offset = node<Stage>;
      State direction;
      accumulate_row<Stage>(direction, slopes);
      slopes[Stage] = model_parts::derivative(model, covey::fma(T(offset), h, t),
                                              moved(y, lengths[Stage - 1], direction), constants);
      accumulate<stages, Stage>(sum, slopes[Stage]);
      later_stages<Stage + 1>(model, t, h, lengths, y, constants, slopes, sum);
    }
  }
};

}  // namespace covey
