#pragma once

#include "output/json_report.hpp"
#include "pages/page.hpp"

namespace covey::app {

/// What one saved card or report measured.
struct Measurements {
  struct Timing {
    std::string cell;
    std::string arm;
    double seconds;
    double rate;
  };

  /// What places the report of a run in a scaling study.
  struct Run {
    std::string study;  ///< equal for runs that differ in ranks and samples alone
    std::string description;
    int ranks;
    std::int64_t samples;
    double seconds;
    double rate;
  };

  /// Throws nlohmann's exceptions, or std::invalid_argument, if `saved` is no card or report.
  Measurements(std::string file_name, const Json& saved);

  std::string name;
  std::string machine;
  std::vector<Timing> timings;  ///< a run that failed verification or was resumed has none
  std::optional<Run> run;
};

/// Each arm's time in each file, and its speed-up over the first file.
Page comparison_page(const std::vector<Measurements>& files);

}  // namespace covey::app
