#pragma once

#include "output/json_report.hpp"
#include "pages/page.hpp"

namespace covey::app {

Page card_page(const Json& card);

/// As in "spread100, N = 1,000, float64", after the section if that is not the main one.
std::string case_title(const Json& bench_case);

/// The device, back end and threads of any saved card or report.
std::string machine_text(const Json& saved);

}  // namespace covey::app
