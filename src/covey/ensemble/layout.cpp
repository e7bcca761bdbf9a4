#include "covey/ensemble/layout.hpp"

#include <fmt/format.h>

#include "covey/base/error.hpp"
#include "covey/base/limits.hpp"

namespace covey {

bool Batch::contains(const Batch& other) const {
  if (other.size == 0) return true;
  if (other.first < first || other.end() > end()) return false;
  return gap == 0 || slice(position_of(other.first), other.size) == other;
}

Names Layout::value_names() const {
  Names names = states;
  names.insert(names.end(), parameters.begin(), parameters.end());
  if (has_t0) names.emplace_back("t0");
  names.emplace_back(has_t_end ? "t_end" : "steps");
  return names;
}

void validate(const Layout& layout) {
  Names used{"sample", "status", "steps", "t", "t0", "t_end"};
  for (const Names* group : {&layout.states, &layout.parameters}) {
    for (const std::string& name : *group) {
      if (contains(used, name)) {
        throw InputError(fmt::format("a model cannot use the name {}: it is taken", in_quotes(name)));
      }
      used.push_back(name);
    }
  }
}

void validate(const Batch& batch) {
  if (batch.size < 0 || batch.size > limits::batch_size) {
    throw InputError(fmt::format("a batch has 0 to {} samples, not {}", limits::batch_size, batch.size));
  }
  if (batch.first < 0 || batch.first > limits::sample_index + limits::samples) {
    throw InputError(fmt::format("a sample index is 0 to {}, not {}", limits::sample_index, batch.first));
  }
  if (batch.lead < 0 || batch.lead >= batch.stripe || batch.stripe > limits::samples || batch.gap < 0 ||
      batch.gap > limits::samples / (batch.size / batch.stripe + 1) * 2) {
    throw InputError(fmt::format("a batch cannot have stripes of {} with gaps of {} and a lead of {}",
                                 batch.stripe, batch.gap, batch.lead));
  }
}

}  // namespace covey
