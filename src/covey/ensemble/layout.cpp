#include "covey/ensemble/layout.hpp"

#include <fmt/format.h>

#include <cmath>

#include "covey/base/error.hpp"
#include "covey/base/limits.hpp"

namespace covey {

bool Batch::contains(const Batch& other) const {
  if (other.size == 0) return true;
  if (other.first < first || other.end() > end()) return false;
  return gap == 0 || slice(position_of(other.first), other.size) == other;
}

Names Layout::value_names() const {
  Names names = derives_states ? Names{} : states;
  names.insert(names.end(), parameters.begin(), parameters.end());
  if (has_t0) names.emplace_back("t0");
  names.emplace_back(has_t_end ? "t_end" : "steps");
  return names;
}

Names Layout::saved_names() const {
  Names names;
  for (const double time : times) {
    for (const std::string& state : states) names.push_back(state + '@' + number_text(time));
  }
  return names;
}

// In the order of for_each_result_plane in ensemble.cpp.
std::vector<std::int64_t> Layout::snapshot_widths(int real_bytes) const {
  std::vector<std::int64_t> widths(states.size(), real_bytes);
  widths.insert(widths.end(), {4, 1});
  if (adaptive || !stops.empty()) widths.push_back(8);
  if (adaptive) widths.insert(widths.end(), {4, real_bytes, real_bytes});
  if (!stops.empty()) widths.push_back(1);
  if (!times.empty()) widths.push_back(4);
  widths.insert(widths.end(), stops.size() + saved_count(), real_bytes);
  return widths;
}

const Names& own_names() {
  static const Names names{"sample", "status", "steps", "t", "t0", "t_end", "rejected", "stop"};
  return names;
}

std::string objection_to_stop(const std::string& name, const Names& earlier) {
  std::string cause;
  if (name.empty() || name == "none") cause = "results use that for a sample that did not stop";
  if (contains(earlier, name)) cause = "another has it";
  if (name != printable(name) || name.size() > limits::name_bytes)
    cause = fmt::format("a name is one line of at most {} bytes", limits::name_bytes);
  return cause.empty() ? ""
                       : fmt::format("a stop condition cannot have the name {}: {}", in_quotes(name), cause);
}

void validate(const Layout& layout) {
  if (layout.adaptive && !layout.has_t_end) {
    throw InputError("an adaptive method picks its own steps, so each sample needs t_end in place of steps");
  }
  for (std::size_t k = 0; k < layout.times.size(); ++k) {
    if (k == limits::saved_times || !std::isfinite(layout.times[k]) ||
        (k > 0 && layout.times[k] <= layout.times[k - 1])) {
      throw InputError(
          fmt::format("saved times are at most {} finite numbers in rising order, which {} breaks",
                      limits::saved_times, layout.times[k]));
    }
  }
  Names stops;
  for (const std::string& name : layout.stops) {
    if (const std::string objection = objection_to_stop(name, stops); !objection.empty())
      throw InputError(objection);
    stops.push_back(name);
  }
  Names used = own_names();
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
