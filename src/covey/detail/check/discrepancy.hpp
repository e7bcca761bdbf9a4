#pragma once

#include "covey/detail/check/finer.hpp"
#include "covey/detail/ensemble/measures.hpp"

namespace covey {

/// How far two results of one sample are apart, by the Measure of each column.
class Yardstick {
 public:
  explicit Yardstick(const RunSpec& spec);

  /// One for each quantity: each of the PeakRows, the time since t0, and each column that has neither.
  using Sizes = std::vector<double>;

  Sizes sizes_at_start(const Inputs& inputs) const;
  void include(const Inputs& inputs, const SampleResult& result, Sizes& sizes) const;

  /// The summarised columns, and then `t`.
  std::size_t columns() const { return measures_.size(); }
  const std::string& name(std::size_t column) const { return names_[column]; }
  bool is_compared(std::size_t column) const { return measures_[column].kind != Measure::Kind::none; }
  static double value(const SampleResult& result, std::size_t column) {
    return column < result.values.size() ? result.values[column] : result.t;
  }

  double size(std::size_t column, const Inputs& inputs, const Sizes& sizes) const;
  /// Relative to that size. 0 where a value is absent, or cannot be compared.
  double error(std::size_t column, const Witness& witness, const SampleResult& other,
               const Sizes& sizes) const;
  /// True if this column is a sensitivity that is not finite, of a value that is.
  bool is_bad_sensitivity(std::size_t column, const SampleResult& result) const;
  /// An error that is no more than this may be rounding, in a value that should be 0.
  double rounding(const Sizes& sizes) const;
  /// The same with the method's atol.
  double noise(const Sizes& sizes) const;

 private:
  std::size_t quantity_of(std::size_t column) const;

  const RunSpec& spec_;
  std::vector<Measure> measures_;
  Names names_;
  std::size_t peak_count_;
  std::vector<std::optional<std::size_t>> inputs_;  ///< of each direction, among a sample's Inputs
};

}  // namespace covey
