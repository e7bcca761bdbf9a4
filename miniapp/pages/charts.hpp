#pragma once

// Charts as HTML. Names are ordinary text that the browser wraps, and marks are placed in percentages, so a
// chart fits any width without clipping or shrinking its labels.

#include "pages/page.hpp"

namespace covey::app {

extern const char* const chart_style;

std::string chart_html(const Chart& chart);
std::string chart_html(const Curves& curves);
std::string chart_html(const Roofline& roofline);

/// For an element or an attribute.
std::string html_escaped(std::string_view text);

}  // namespace covey::app
