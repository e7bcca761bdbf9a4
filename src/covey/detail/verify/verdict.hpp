#pragma once

#include <algorithm>
#include <cstdint>
#include <string>

namespace covey {

/// What a model's results can be checked against.
enum class Reference : std::uint8_t { none, oscillator, orbit };

constexpr Reference reference_of(std::string_view builtin_model) {
  if (builtin_model == "oscillator") return Reference::oscillator;
  return builtin_model == "kepler" ? Reference::orbit : Reference::none;
}

/// The outcome of checking samples against a reference. Verdicts add up the same in any order.
struct Verdict {
  std::int64_t checked = 0;
  std::int64_t failed = 0;
  /// The largest error of any sample, as a share of that sample's tolerance.
  double worst_error = 0;
  std::int64_t first_failed_sample = INT64_MAX;
  std::string first_failure;
  /// Samples whose tolerance would be wider than their whole solution, or that have no reference.
  std::int64_t unchecked = 0;

  bool passed() const { return failed == 0; }

  bool says_nothing() const { return passed() && checked == 0 && unchecked > 0; }

  Verdict& operator+=(const Verdict& other) {
    checked += other.checked;
    unchecked += other.unchecked;
    failed += other.failed;
    worst_error = std::max(worst_error, other.worst_error);
    if (other.first_failed_sample < first_failed_sample) {
      first_failed_sample = other.first_failed_sample;
      first_failure = other.first_failure;
    }
    return *this;
  }
};

}  // namespace covey
