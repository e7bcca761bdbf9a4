#include "covey/detail/verify/oscillator_reference.hpp"

#include <fmt/format.h>

#include <bit>
#include <cfloat>
#include <cmath>
#include <limits>

namespace covey {
namespace {

using Wide = long double;

/// The matrix `identity * I + of_a * A`. Every polynomial in a 2x2 matrix A has this form.
struct Matrix {
  Wide identity = 1;
  Wide of_a = 0;
};

/// y' = A y, with A = [[0, 1], [-stiffness, -damping]].
struct System {
  Wide stiffness;
  Wide damping;

  /// The product has this form too, since A^2 = -stiffness I - damping A.
  Matrix product(const Matrix& a, const Matrix& b) const {
    const Wide squares = a.of_a * b.of_a;
    return {a.identity * b.identity - stiffness * squares,
            a.identity * b.of_a + a.of_a * b.identity - damping * squares};
  }

  /// I + hA + (hA)^2/2 + (hA)^3/6 + (hA)^4/24
  Matrix rk4_step(Wide h) const {
    Matrix step;
    for (const Wide part : {h * 0.25L, h * (1.0L / 3), h * 0.5L, h}) {
      step = {1 - part * stiffness * step.of_a, part * (step.identity - damping * step.of_a)};
    }
    return step;
  }

  Matrix power(const Matrix& step, std::uint32_t count) const {
    Matrix result;
    for (std::uint32_t bit = std::bit_floor(count); bit != 0; bit >>= 1U) {
      result = product(result, result);
      if ((count & bit) != 0) result = product(result, step);
    }
    return result;
  }

  /// The eigenvalues of A are -damping / 2 plus and minus the root of this.
  Wide discriminant() const { return damping * damping / 4 - stiffness; }

  /// The largest modulus of an eigenvalue, or up to 41% more.
  Wide gain(const Matrix& m, Wide root_of_discriminant) const {
    return std::abs(m.identity - damping * m.of_a / 2) + std::abs(m.of_a) * root_of_discriminant;
  }
};

template <class Real>
class SampleCheck {
 public:
  SampleCheck(const Comparison<Real>& comparison, std::size_t i)
      : method_(comparison.method),
        factor_(comparison.tolerance_factor),
        inputs_(comparison.inputs),
        results_(comparison.results),
        i_(i),
        x0_(inputs_.states[0][i]),
        v0_(inputs_.states[1][i]),
        omega_(inputs_.parameters[0][i]),
        zeta_(inputs_.parameters[1][i]),
        t0_(inputs_.t0.empty() ? 0 : inputs_.t0[i]),
        has_t_end_(!inputs_.t_end.empty()),
        span_(has_t_end_ ? inputs_.t_end[i] - t0_ : 0),
        h_(span_ < 0 ? -method_.dt : method_.dt),
        steps_(results_.steps[i]),
        status_(results_.status[i]) {}

  /// What is wrong with the sample; null if nothing.
  const char* fault() {
    if (!same(results_.parameters[0][i_], omega_) || !same(results_.parameters[1][i_], zeta_)) {
      return "its parameters changed";
    }
    if (!std::isfinite(x0_) || !std::isfinite(v0_) || std::isnan(omega_) || std::isnan(zeta_)) {
      return status_ == Status::non_finite && steps_ == 0 ? nullptr : "its inputs are not finite, yet it ran";
    }
    if (!count_is_right()) return "its step count or status is wrong";
    if (!time_is_right()) return "its time is wrong";
    return state_fault();
  }

  double error() const { return error_; }

  std::string description(const char* fault) const {
    std::string text = fmt::format("sample {}: {} (x = {}, v = {}, {} steps, {})",
                                   inputs_.batch.index_at(static_cast<std::int64_t>(i_)), fault,
                                   results_.states[0][i_], results_.states[1][i_], steps_, name_of(status_));
    if (!(error_ <= 1)) text += fmt::format("; expected x = {}, v = {}", expected_x_, expected_v_);
    return text;
  }

 private:
  static constexpr double epsilon = std::numeric_limits<Real>::epsilon();

  static bool same(double a, double b) { return a == b || (std::isnan(a) && std::isnan(b)); }

  bool count_is_right() const {
    // The count that reaches t_end is any for which the last step is a whole one at most, to rounding.
    double fewest = inputs_.requested_steps[i_];
    double most = fewest;
    if (has_t_end_) {
      const double slack = std::min(16 * DBL_EPSILON * (std::abs(t0_) + std::abs(span_)) / method_.dt, 0.5);
      most = std::max(std::ceil(span_ / h_), span_ != 0 ? 1.0 : 0.0);
      fewest = std::max(std::ceil(span_ / h_ - slack), std::min(most, 1.0));
    }
    if (steps_ < 0 || steps_ > method_.max_steps) return false;
    if (status_ == Status::finished) return steps_ >= fewest && steps_ <= most;
    if (status_ == Status::max_steps) return steps_ == method_.max_steps && steps_ < most;
    return status_ == Status::non_finite && steps_ < method_.max_steps && steps_ < most;
  }

  bool reached_t_end() const { return has_t_end_ && status_ == Status::finished; }

  bool time_is_right() const {
    if (reached_t_end()) return results_.t[i_] == inputs_.t_end[i_];
    const double elapsed = steps_ * h_;
    return same(results_.t[i_], t0_ + elapsed) || std::abs(results_.t[i_] - (t0_ + elapsed)) <=
                                                      2 * DBL_EPSILON * (std::abs(t0_) + std::abs(elapsed));
  }

  const char* state_fault() {
    const Wide x = results_.states[0][i_];
    const Wide v = results_.states[1][i_];
    const Wide reach = std::abs(omega_) * (1 + 2 * Wide{std::abs(zeta_)});
    const Wide z = method_.dt * reach;
    // How far the terms within one step can exceed the state.
    const Wide stage_growth = 1 + z * (1 + z * (0.5L + z * (1.0L / 6 + z * (1.0L / 24))));
    if (status_ == Status::non_finite) {
      const Wide largest_term =
          std::max(std::abs(x) + std::abs(v), Wide{1}) * stage_growth * (1 + method_.dt + reach * reach);
      if (largest_term * 16 < std::numeric_limits<Real>::max())
        return "it ended non-finite, far from overflow";
    }
    if (steps_ == 0 || (x0_ == 0 && v0_ == 0)) {
      return x == x0_ && v == v0_ ? nullptr : "its state changed, though nothing could move it";
    }
    compare_state(x, v, stage_growth);
    return error_ <= 1 ? nullptr : "its state is beyond the tolerance";
  }

  void compare_state(Wide x, Wide v, Wide stage_growth) {
    const System system{Wide{omega_} * omega_, 2 * Wide{zeta_} * omega_};
    const Matrix step = system.rk4_step(h_);
    const std::int32_t whole_steps = reached_t_end() ? steps_ - 1 : steps_;
    Matrix total = system.power(step, whole_steps);
    if (reached_t_end()) total = system.product(total, system.rk4_step(span_ - Wide{h_} * whole_steps));
    const Wide expected_x = total.identity * x0_ + total.of_a * v0_;
    const Wide expected_v =
        total.identity * v0_ - total.of_a * (system.stiffness * x0_ + system.damping * v0_);
    expected_x_ = static_cast<double>(expected_x);
    expected_v_ = static_cast<double>(expected_v);

    // Each step adds a rounding error in proportion to the state, which the later steps carry on. Near
    // critical damping, both the state and the error can outgrow the eigenvalues, each by `transient`.
    // v is measured in units of `rate`. Flushed subnormals set a floor.
    const Wide rate = std::max<Wide>(std::abs(omega_), 1 / (steps_ * Wide{method_.dt}));
    const Wide root = std::sqrt(std::abs(system.discriminant()));
    const Wide step_gain = std::max<Wide>(system.gain(step, root), epsilon);
    const Wide transient = 1 + (rate + std::abs(system.damping) / 2) /
                                   std::max(step_gain / (steps_ * std::abs(step.of_a)), root);
    const Wide growth = system.gain(total, root) * transient * transient;
    const Wide cancellation = std::max(stage_growth / step_gain, Wide{1});
    const Wide start = std::abs(x0_) + std::abs(v0_) / rate;
    const Wide floor = Wide{std::numeric_limits<Real>::min()} / epsilon * (1 + 1 / rate) * (1 + growth);
    const Wide tolerance = factor_ * (steps_ + 4.0L) * (epsilon * cancellation * growth * start + floor);
    error_ = static_cast<double>((std::abs(x - expected_x) + std::abs(v - expected_v) / rate) / tolerance);
  }

  Solver method_;
  double factor_;
  const HostSamples<Real>& inputs_;
  const HostSamples<Real>& results_;
  std::size_t i_;
  double x0_, v0_, omega_, zeta_, t0_;
  bool has_t_end_;
  double span_, h_;
  std::int32_t steps_;
  Status status_;

  double error_ = 0;
  double expected_x_ = 0;
  double expected_v_ = 0;
};

}  // namespace

template <class Real>
Verdict verify_oscillators(const Comparison<Real>& comparison, std::size_t begin, std::size_t end) {
  Verdict verdict;
  for (std::size_t i = begin; i < end; ++i) {
    SampleCheck<Real> check(comparison, i);
    const char* fault = check.fault();
    ++verdict.checked;
    verdict.worst_error = std::max(verdict.worst_error, std::isnan(check.error()) ? HUGE_VAL : check.error());
    if (fault != nullptr && verdict.failed++ == 0) {
      verdict.first_failed_sample = comparison.inputs.batch.index_at(static_cast<std::int64_t>(i));
      verdict.first_failure = check.description(fault);
    }
  }
  return verdict;
}

template Verdict verify_oscillators(const Comparison<double>&, std::size_t, std::size_t);
template Verdict verify_oscillators(const Comparison<float>&, std::size_t, std::size_t);

}  // namespace covey
