#include "pages/plots.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "pages/charts.hpp"

namespace covey::app {

const char* const plot_style = R"(
.plot { display: inline-block; vertical-align: top; width: min(100%, 21.5rem); margin: 0 1rem 1.2rem 0 }
.plot > svg { height: 14rem }
.plot h3 { margin-top: 0 }
.plot text { paint-order: stroke; stroke: #fff; stroke-width: 3px }
)";

namespace {

constexpr const char* ink = "#0072B2";
/// The marks take this much of a plot's height, and the labels of the horizontal axis the rest.
constexpr double marks_height = 91;

struct Mark {
  double at;  ///< in percent, from the axis's start
  std::string label;
};

/// From values to percentages.
class Scale {
 public:
  void include(const std::vector<double>& values) {
    for (const double value : values) {
      if (!std::isfinite(value)) continue;
      low_ = std::min(low_, value);
      high_ = std::max(high_, value);
    }
  }

  bool is_empty() const { return low_ > high_; }
  double low() const { return low_; }
  double high() const { return high_; }
  // In halves, since the whole range may overflow.
  double at(double value) const {
    return half_range() > 0 ? (value / 2 - low_ / 2) / half_range() * 100 : 50;
  }

  /// With as many digits as tell the values of this range apart.
  std::string label(double value) const {
    const double ratio = half_range() > 0 ? std::max(std::abs(low_), std::abs(high_)) / half_range() : 1e3;
    return fmt::format("{:.{}g}", value + 0.0, std::clamp(3 + static_cast<int>(std::log10(ratio)), 4, 17));
  }

  /// At round numbers, and few enough that they do not touch on a phone.
  std::vector<Mark> marks() const {
    const double rough = half_range() / (label(high_).size() > 10 ? 1 : 2);
    const double decade = std::pow(10.0, std::floor(std::log10(rough)));
    if (!std::isnormal(decade)) return {{at(low_), label(low_)}};
    double step = 10 * decade;
    for (const double multiple : {5, 2, 1}) step = multiple * decade >= rough ? multiple * decade : step;
    std::vector<Mark> marks;
    for (int k = 0; k < 6; ++k) {
      const double value = (std::ceil(low_ / step) + k) * step;
      if (value <= high_) marks.push_back({at(value), label(value)});
    }
    if (marks.size() < 2) return {{0, label(low_)}, {100, label(high_)}};
    return marks;
  }

 private:
  double half_range() const { return high_ / 2 - low_ / 2; }

  double low_ = HUGE_VAL;
  double high_ = -HUGE_VAL;
};

std::vector<Mark> marks_of(const MapPlot::Axis& axis) {
  const std::size_t count = axis.points.size();
  const std::size_t shown = std::min<std::size_t>(count, 4);
  Scale scale;
  scale.include(axis.points);
  std::vector<Mark> marks;
  for (std::size_t k = 0; k < shown; ++k) {
    const std::size_t point = shown > 1 ? k * (count - 1) / (shown - 1) : 0;
    marks.push_back({100 * (static_cast<double>(point) + 0.5) / static_cast<double>(count),
                     scale.label(axis.points[point])});
  }
  return marks;
}

/// `shapes` lie in a square of side 100, whose second coordinate rises upward.
std::string framed(const std::string& title, const std::string& shapes, const std::vector<Mark>& across,
                   const std::vector<Mark>& up, const std::string& caption,
                   const std::string& attributes = "") {
  std::string labels;
  for (const auto& [at, label] : across) {
    const char* end_anchor = at > 88 ? "end" : "middle";
    labels += fmt::format(R"(<line x1="{0:.2f}%" x2="{0:.2f}%" y1="{1}%" y2="{2}%" stroke="#555"/>)"
                          R"(<text x="{0:.2f}%" y="100%" dy="-3" text-anchor="{3}">{4}</text>)",
                          at, marks_height, marks_height + 2, at < 12 ? "start" : end_anchor, label);
  }
  for (const auto& [at, label] : up) {
    labels += fmt::format(R"(<line x1="0" x2="5" y1="{0:.2f}%" y2="{0:.2f}%" stroke="#555"/>)"
                          R"(<text x="7" y="{0:.2f}%" dy="{1}">{2}</text>)",
                          marks_height * (1 - at / 100), at > 95 ? 11 : 4 - (at < 5 ? 7 : 0), label);
  }
  return fmt::format(
      "<figure class=\"plot\" aria-label=\"{0}\"><h3>{0}</h3>\n<svg role=\"img\"{5}>"
      R"svg(<svg width="100%" height="{1}%" viewBox="0 0 100 100" preserveAspectRatio="none">)svg"
      R"svg(<rect width="100" height="100" fill="#f2f4f7"/><g transform="matrix(1 0 0 -1 0 100)">{2}</g></svg>)svg"
      "\n{3}</svg>\n<figcaption>{4}</figcaption></figure>\n",
      html_escaped(title), marks_height, shapes, labels, html_escaped(caption), attributes);
}

std::string box(double x, double y, double width, double height, std::string_view colour) {
  return fmt::format(R"(<rect x="{:.4g}" y="{:.4g}" width="{:.4g}" height="{:.4g}" fill="{}"/>)", x, y, width,
                     height, colour);
}

/// A missing value leaves a gap, and a lone one a dot.
std::string curve(const std::vector<double>& xs, const std::vector<double>& ys, const Scale& up) {
  std::string path;
  for (std::size_t k = 0; k < xs.size(); ++k) {
    if (!std::isfinite(ys[k])) continue;
    const bool starts = k == 0 || !std::isfinite(ys[k - 1]);
    path += fmt::format("{}{:.2f} {:.2f}{}", starts ? 'M' : 'L', xs[k], up.at(ys[k]), starts ? "h0" : "");
  }
  return fmt::format(R"(<path d="{}" fill="none" stroke="{}" stroke-width="2.5" stroke-linecap="round" )"
                     R"(vector-effect="non-scaling-stroke"/>)",
                     path, ink);
}

std::string band(const std::vector<double>& xs, const std::vector<double>& lower,
                 const std::vector<double>& upper, const Scale& up) {
  std::string path;
  for (std::size_t k = 0; k + 1 < xs.size(); ++k) {
    if (std::isnan(lower[k]) || std::isnan(lower[k + 1])) continue;
    path += fmt::format("M{0:.2f} {2:.2f}L{1:.2f} {3:.2f}V{4:.2f}L{0:.2f} {5:.2f}z", xs[k], xs[k + 1],
                        up.at(lower[k]), up.at(lower[k + 1]), up.at(upper[k + 1]), up.at(upper[k]));
  }
  return fmt::format(R"(<path d="{}" fill="{}" opacity=".2"/>)", path, ink);
}

/// From dark blue through green to yellow, with a lightness that rises all the way.
std::string colour_at(double percent) {
  constexpr std::array<std::array<double, 3>, 3> stops{{{40, 30, 110}, {35, 145, 140}, {250, 230, 60}}};
  const std::size_t from = percent < 50 ? 0 : 1;
  std::string colour = "#";
  for (std::size_t k = 0; k < 3; ++k) {
    const double along = percent / 50 - static_cast<double>(from);
    colour += fmt::format("{:02x}", std::lround(std::lerp(stops[from][k], stops[from + 1][k], along)));
  }
  return colour;
}

}  // namespace

std::string plot_html(const HistogramPlot& plot) {
  Scale across;
  Scale up;
  across.include(plot.edges);
  up.include(plot.counts);
  if (up.is_empty()) return "";
  up.include({0});
  std::string bars;
  for (std::size_t k = 0; k < plot.counts.size(); ++k) {
    const double left = across.at(plot.edges[k]);
    const double width = across.low() < across.high() ? across.at(plot.edges[k + 1]) - left : 2;
    bars += box(left, 0, width, up.at(plot.counts[k]), ink);
  }
  return framed(plot.name, bars, across.marks(), up.marks(), "samples by their value of " + plot.name);
}

std::string plot_html(const BandPlot& plot) {
  Scale across;
  Scale up;
  across.include(plot.times);
  for (const std::vector<double>& values : plot.curves) up.include(values);
  if (up.is_empty()) return "";
  std::vector<double> xs;
  std::ranges::transform(plot.times, std::back_inserter(xs), [&](double time) { return across.at(time); });
  const std::size_t count = plot.shares.size();
  std::string shapes;
  Names parts;
  for (std::size_t k = 0; k < count / 2; ++k) {
    shapes += band(xs, plot.curves[k], plot.curves[count - 1 - k], up);
    if (k < 4)
      parts.push_back(fmt::format("{:g} to {:g}%", 100 * plot.shares[k], 100 * plot.shares[count - 1 - k]));
  }
  for (std::size_t k = 0; k < count && xs.size() == 1; ++k) shapes += curve(xs, plot.curves[k], up);
  if (count % 2 == 1) {
    shapes += curve(xs, plot.curves[count / 2], up);
    parts.push_back(fmt::format("and a line at {:g}%", 100 * plot.shares[count / 2]));
  }
  return framed(plot.name + " over t", shapes, across.marks(), up.marks(), "quantiles: " + joined(parts));
}

std::string plot_html(const MapPlot& plot) {
  Scale scale;
  scale.include(plot.values);
  if (scale.is_empty()) return "";
  const MapPlot::Axis& across = plot.axes.front();
  const double width = 100 / static_cast<double>(across.points.size());
  if (plot.axes.size() == 1) {
    std::vector<double> xs(across.points.size());
    for (std::size_t k = 0; k < xs.size(); ++k) xs[k] = width * (static_cast<double>(k) + 0.5);
    return framed(plot.title, curve(xs, plot.values, scale), marks_of(across), scale.marks(), across.name);
  }
  const MapPlot::Axis& up = plot.axes.back();
  const double height = 100 / static_cast<double>(up.points.size());
  std::string cells = R"(<g shape-rendering="crispEdges">)";
  for (std::size_t k = 0; k < plot.values.size(); ++k) {
    const std::size_t column = k / up.points.size();
    if (!std::isfinite(plot.values[k])) continue;
    cells += box(width * static_cast<double>(column), height * static_cast<double>(k % up.points.size()),
                 1.02 * width, 1.02 * height, colour_at(scale.at(plot.values[k])));
  }
  // A narrower strip would leave its labels no room.
  const double aspect = std::clamp(height / width, 0.5, 4.0) * marks_height / 100;
  const std::string proportions =
      plot.is_to_scale ? fmt::format(R"( style="height: auto; aspect-ratio: {:.3f}")", aspect) : "";
  return framed(plot.title, cells + "</g>", marks_of(across), marks_of(up),
                fmt::format("{} across, {} up; from {} (dark blue) to {} (yellow)", across.name, up.name,
                            scale.label(scale.low()), scale.label(scale.high())),
                proportions);
}

}  // namespace covey::app
