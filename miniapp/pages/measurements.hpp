#pragma once

#include "output/json_report.hpp"
#include "pages/merit_table.hpp"

namespace covey::app {

/// What was timed only once has no range, and so overlaps nothing.
bool ranges_overlap(const std::vector<double>& timings, const std::vector<double>& others);

/// What one saved card or report measured.
struct Measurements {
  struct Timing {
    std::string bench_case;
    std::string contender;
    double seconds;
    double rate;
    std::vector<double> raw_seconds;
    std::int64_t samples;
    std::int64_t sample_steps;
    std::string checksum;  ///< empty in a card that has none
    Json row;              ///< as it was saved

    Measured measured_rate() const { return Measured::rate(rate, seconds, raw_seconds); }
    bool is_within_noise_of(const Timing& other) const {
      return ranges_overlap(raw_seconds, other.raw_seconds);
    }
    /// How their work differs; empty if nothing says that it does.
    std::string difference_from(const Timing& other) const;
  };

  /// What places the report of a run in a scaling study.
  struct Run {
    std::string study;  ///< equal for runs that differ in ranks and samples alone
    std::string description;
    int ranks;
    std::int64_t samples;
    double seconds;
    std::vector<double> raw_seconds;
    double rate;
  };

  /// Throws nlohmann's exceptions, or std::invalid_argument, if `saved` is no card or report.
  Measurements(std::string file_name, const Json& saved);

  std::string name;
  std::string machine;
  std::string hardware;         ///< the device and the threads, without the build
  std::vector<Timing> timings;  ///< a run that failed verification or was resumed has none
  std::optional<Run> run;
  std::vector<Merit> merits;
  bool was_busy;
};

/// A sentence for each way in which a file's work differs from that of an earlier one.
Names differences_in_work(const std::vector<Measurements>& files);

}  // namespace covey::app
