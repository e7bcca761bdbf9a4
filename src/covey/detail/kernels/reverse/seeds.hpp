#pragma once

#include <vector>

namespace covey::reverse {

/// The weights from which a sweep sets out, and the planes that it fills. All are in the host's memory.
template <class Real>
struct Seeds {
  struct Seed {
    /// A state; or the number of states plus a helper; or one beyond those, for the time of the sample's end.
    int target;
    const Real* weights;
  };
  struct Time {
    double time;
    std::vector<Seed> seeds;
  };
  struct Result {
    int input;  ///< as Layout::sensitivity_inputs has it
    Real* gradient;
  };

  std::vector<Seed> at_end;
  std::vector<Time> at_times;  ///< in rising order
  std::vector<Result> results;

  /// The parameters by which there is a gradient, in the order of the results.
  std::vector<int> parameters(int state_count, int parameter_count) const {
    std::vector<int> numbers;
    for (const Result& result : results) {
      if (result.input >= state_count && result.input < state_count + parameter_count)
        numbers.push_back(result.input - state_count);
    }
    return numbers;
  }
};

}  // namespace covey::reverse
