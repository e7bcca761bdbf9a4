#pragma once

// Plots of results as HTML. As in charts.hpp, labels are placed in percentages and keep their size at any
// width.

#include "pages/page.hpp"

namespace covey::app {

extern const char* const plot_style;

std::string plot_html(const HistogramPlot& plot);
std::string plot_html(const BandPlot& plot);
std::string plot_html(const MapPlot& plot);

}  // namespace covey::app
