#include "covey/detail/check/discrepancy.hpp"

#include <cfloat>
#include <cmath>
#include <unordered_map>

namespace covey {

Yardstick::Yardstick(const RunSpec& spec)
    : spec_(spec),
      measures_(measures_of(spec.layout)),
      names_(measured_names(spec.layout)),
      peak_count_(spec.layout.peak_rows().count()) {
  std::unordered_map<std::string, std::size_t> positions;
  for (const std::string& name : spec.layout.value_names()) positions.emplace(name, positions.size());
  for (const std::string& name : spec.layout.sensitivities) {
    const auto found = positions.find(name);
    inputs_.push_back(found != positions.end() ? std::optional(found->second) : std::nullopt);
  }
}

std::size_t Yardstick::quantity_of(std::size_t column) const {
  const Measure& measure = measures_[column];
  if (measure.peak_row >= 0) return measure.peak_row;
  return peak_count_ + (measure.kind == Measure::Kind::time ? columns() - 1 : column);
}

Yardstick::Sizes Yardstick::sizes_at_start(const Inputs& inputs) const {
  Sizes sizes(peak_count_ + columns());
  for (std::size_t k = 0, input = 0; k < spec_.layout.states.size(); ++k) {
    if (!spec_.layout.is_derived(k)) sizes[k] = std::abs(inputs[input++]);
  }
  return sizes;
}

void Yardstick::include(const Inputs& inputs, const SampleResult& result, Sizes& sizes) const {
  if (!result.has_ended_well()) return;
  for (std::size_t row = 0; row < peak_count_; ++row) sizes[row] = std::max(sizes[row], result.peaks.at(row));
  for (std::size_t k = 0; k < columns(); ++k) {
    const bool is_time = measures_[k].kind == Measure::Kind::time;
    const double size = std::abs(value(result, k) - (is_time ? start_time(spec_.layout, inputs) : 0));
    if (std::isfinite(size)) sizes[quantity_of(k)] = std::max(sizes[quantity_of(k)], size);
  }
}

double Yardstick::size(std::size_t column, const Inputs& inputs, const Sizes& sizes) const {
  const Measure& measure = measures_[column];
  if (measure.subject < 0) return sizes[quantity_of(column)];
  // Below this, doubling the input hardly changes the quantity.
  const std::optional<std::size_t> position = inputs_[measure.direction];
  const double input = std::max(1.0, position ? std::abs(inputs[*position]) : 0);
  return std::max(sizes[quantity_of(column)], 0.1 * sizes[quantity_of(measure.subject)] / input);
}

double Yardstick::error(std::size_t column, const Witness& witness, const SampleResult& other,
                        const Sizes& sizes) const {
  const double apart = std::abs(value(witness.result, column) - value(other, column));
  if (!is_compared(column) || !(apart > 0 && apart < HUGE_VAL)) return 0;
  // When a steady state is found depends on the tolerances, and so does all that is summed until then.
  const Measure& measure = measures_[column];
  const bool is_of_state =
      measures_[measure.subject < 0 ? column : measure.subject].kind == Measure::Kind::state;
  const bool has_stopped = witness.result.status == Status::stopped || other.status == Status::stopped;
  if (spec_.layout.steady.stop > 0 && has_stopped && !is_of_state) return 0;
  return std::min(apart / size(column, witness.inputs, sizes), 1e300);
}

bool Yardstick::is_bad_sensitivity(std::size_t column, const SampleResult& result) const {
  const int subject = measures_[column].subject;
  return subject >= 0 && std::isfinite(value(result, subject)) && !std::isfinite(value(result, column));
}

double Yardstick::rounding(const Sizes& sizes) const {
  const double largest = std::ranges::max(std::span(sizes).first(spec_.layout.states.size()));
  return 100 * (spec_.is_float32() ? FLT_EPSILON : DBL_EPSILON) * largest;
}

double Yardstick::noise(const Sizes& sizes) const {
  const Solver& method = spec_.method;
  return std::max(rounding(sizes), method.is_adaptive() && !method.scales_atol ? method.largest_atol() : 0);
}

}  // namespace covey
