#pragma once

#include "covey/run/finer.hpp"

namespace covey {

/// How far two results of one sample are apart. A value is measured against the largest that its quantity has
/// along the path, since an error in a state that passes through zero is no larger for that.
class Yardstick {
 public:
  explicit Yardstick(const RunSpec& spec);

  /// One for each quantity: each state, each output and sensitivity, and the time since t0.
  using Sizes = std::vector<double>;

  Sizes sizes_at_start(const Inputs& inputs) const;
  void include(const Inputs& inputs, const SampleResult& result, Sizes& sizes) const;

  /// The summarised columns, and then `t`.
  std::size_t columns() const { return columns_.size(); }
  const std::string& name(std::size_t column) const { return columns_[column].name; }
  bool is_compared(std::size_t column) const { return columns_[column].is_compared; }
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
  struct ColumnFacts {
    std::string name;
    std::size_t quantity;
    bool is_time = false;
    bool is_compared = true;
    /// A sensitivity has a least size: the quotient of this column and, if there is one, this input.
    std::optional<std::size_t> subject = std::nullopt, by_input = std::nullopt;
  };

  const RunSpec& spec_;
  std::vector<ColumnFacts> columns_;
  std::size_t quantities_ = 0;
  std::vector<std::pair<std::size_t, int>> peak_rows_;  ///< a quantity, and the row of a peak that it counts
};

}  // namespace covey
