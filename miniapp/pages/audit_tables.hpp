#pragma once

#include "output/json_report.hpp"
#include "pages/page.hpp"

namespace covey::app {

/// The section of a card that says where and how it was measured, with each case's checksum and raw timings.
void add_audit(const Json& card, Page& page);

}  // namespace covey::app
