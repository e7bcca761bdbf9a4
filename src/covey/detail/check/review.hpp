#pragma once

// The second look that ends every run: at the accuracy of some samples, and at the first failure of each
// kind.

#include "covey/detail/check/accuracy.hpp"
#include "covey/detail/statistics/notables.hpp"

namespace covey {

inline constexpr const char* causes_of_infinity =
    "as where the model is infinitely steep, a root is only touched, or two switches coincide";

struct Findings {
  Accuracy accuracy;
  Names failures;  ///< a message for each status
  double seconds = 0;

  /// The findings as text, which the root sends to the other ranks.
  std::string packed() const;
  static Findings unpack(const std::string& text);
};

class Review {
 public:
  /// `command` runs the same deck from a shell; it may be empty.
  Review(const RunSpec& spec, ColumnReader read, std::string command = {})
      : spec_(spec), read_(std::move(read)), command_(std::move(command)) {}

  /// For a run that overwrites its inputs. It is then checked on samples that are picked by their index
  /// alone.
  void keep_inputs();

  /// Not collective. Throws RepeatInterrupted if the observer says so.
  Findings run(const Notables& notables, std::int64_t sample_steps, const Observer& observer) const;

  CheckBudget budget(const Notables& notables, std::int64_t sample_steps) const;

  /// The samples that are checked whatever their results.
  Batch typical_samples() const;

 private:
  std::vector<Witness> witnesses(const std::vector<Batch>& batches) const;
  void integrate(std::vector<Witness>& witnesses, const Observer& observer, std::int64_t most_steps) const;
  Accuracy check(const Notables& notables, CheckBudget budget, const Observer& observer) const;
  Accuracy check_some(const Notables& notables, CheckBudget budget, const Observer& observer) const;
  std::string failure(Status status, const Notables::Group& group, const Observer& observer) const;
  std::string non_finite_sensitivity(const Notables::Group& group, const Observer& observer) const;
  std::optional<Witness> witness_of(std::int64_t index) const;
  std::optional<Witness> first_of(const Notables::Group& group, const Observer& observer) const;
  std::string way_to_rerun(std::int64_t index) const;

  const RunSpec& spec_;
  ColumnReader read_;
  std::string command_;
  std::optional<std::vector<Witness>> kept_;
};

}  // namespace covey
