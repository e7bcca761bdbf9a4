#pragma once

// A page of tables and charts, built once and written as text, Markdown or HTML. Its strings are plain
// text: each writer escapes them.

#include <algorithm>
#include <map>
#include <optional>
#include <variant>

#include "covey/detail/base/text.hpp"

namespace covey::app {

/// Stands in a table for a figure that is not known.
inline constexpr const char* absent_mark = "n/a";

struct Heading {
  std::string text;
};

struct Paragraph {
  std::string text;
};

struct Table {
  std::string title;
  Names columns;
  std::vector<Names> rows;
  std::size_t text_columns = 1;  ///< aligned left; the rest hold figures
  bool folded = false;           ///< closed at first in HTML, and left out of plain text
};

/// A measured figure, and the range of its repeats.
struct Measured {
  double value;
  double low = value;
  double high = value;

  /// A rate that was worked out from `seconds`, with the range that the raw `timings` give it.
  static Measured rate(double value, double seconds, const std::vector<double>& timings) {
    if (timings.empty()) return {value};
    const auto [least, most] = std::ranges::minmax(timings);
    return {value, value * seconds / most, value * seconds / least};
  }
  Measured times(double factor) const { return {factor * value, factor * low, factor * high}; }
};

/// A row for each category, with a mark for each series along a logarithmic axis. In HTML only.
struct Chart {
  struct Series {
    std::string name;
    std::vector<std::optional<Measured>> values;  ///< by category
  };

  std::string title;
  Names categories;
  std::vector<Series> series;
  std::optional<double> ceiling;
};

/// Lines through measured points, against a positive quantity on a logarithmic axis. In HTML only.
struct Curves {
  struct Series {
    std::string name;
    std::map<double, Measured> points;
  };

  std::string title;
  std::string across;  ///< names the horizontal axis
  std::vector<Series> series;
  bool is_logarithmic = false;  ///< otherwise the vertical axis is linear, from 0
  Series limit = {};            ///< drawn in red, such as the ideal or the ceiling
};

/// Speed against arithmetic intensity, under the roof that the peak and the memory's bandwidth set. In HTML
/// only.
struct Roofline {
  struct Point {
    std::string name;
    double flops_per_byte;
    double flops_per_second;
  };

  std::string title;
  double peak_flops_per_second;
  double bytes_per_second;
  std::vector<Point> points;
};

/// The plots of a run's results. In HTML only. NaN stands for a value that is missing.
struct HistogramPlot {
  std::string name;
  std::vector<double> edges, counts;
};

/// Quantiles of a state over the saved times.
struct BandPlot {
  std::string name;
  std::vector<double> times;
  std::vector<double> shares;               ///< in rising order
  std::vector<std::vector<double>> curves;  ///< by share, then by time
};

/// A value over one or two axes of a grid, whose points are drawn at even distances.
struct MapPlot {
  struct Axis {
    std::string name;
    std::vector<double> points;
  };

  std::string title;
  std::vector<Axis> axes;
  std::vector<double> values;  ///< with the last axis moving fastest
  bool is_to_scale = false;    ///< its points are drawn as squares
};

struct Page {
  std::string title;
  std::vector<
      std::variant<Heading, Paragraph, Table, Chart, Curves, Roofline, HistogramPlot, BandPlot, MapPlot>>
      blocks;
};

std::string as_text(const Page& page);
std::string as_markdown(const Page& page);
/// Self-contained, with no script.
std::string as_html(const Page& page);

}  // namespace covey::app
