#pragma once

// A few samples of a run, taken out to be integrated again. This header has no Kokkos in it.

#include <functional>

#include "covey/detail/deck/run_spec.hpp"

namespace covey {

/// In the order of Layout::value_names, so the last is `t_end` or `steps`.
using Inputs = std::vector<double>;

double start_time(const Layout& layout, const Inputs& inputs);

/// A sample's number in a value that a file or an array gives.
using ColumnReader = std::function<double(const std::string& name, std::int64_t index)>;

/// The specification's values, with the numbers that a file or an array gives these samples.
Values values_of(const RunSpec& spec, const Batch& batch, const ColumnReader& read);

/// The inputs of the samples of these batches, in turn.
std::vector<Inputs> inputs_of(const RunSpec& spec, const std::vector<Batch>& batches,
                              const ColumnReader& read);

struct SampleResult {
  Status status = Status::running;
  int steps = 0;
  double t = 0;
  std::vector<double> values;      ///< of the schema's summarised columns
  std::vector<double> peaks = {};  ///< by the layout's PeakRows, if they were asked for

  bool has_ended_well() const { return status == Status::finished || status == Status::stopped; }
};

/// What `repeat` throws if its observer ends it.
struct RepeatInterrupted : std::exception {};

struct RepeatOptions {
  /// With noise, this says whose paths the samples follow.
  std::vector<std::int64_t> indices = {};
  bool notes_peaks = false;
  /// Fixed steps are mostly taken without a look at the states. For the peaks they pause about so many times.
  int looks = 0;
};

std::vector<SampleResult> repeat(const RunSpec& spec, const std::vector<Inputs>& samples,
                                 const Observer& observer, const RepeatOptions& options = {});

}  // namespace covey
