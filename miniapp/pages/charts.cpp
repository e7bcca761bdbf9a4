#include "pages/charts.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>

namespace covey::app {

const char* const chart_style = R"(
figure { margin: 0; max-width: 56rem; font-size: 12px }
.legend { display: flex; flex-wrap: wrap; gap: .1rem 1rem; margin-bottom: .4rem }
.legend i { display: inline-block; width: 6px; height: 6px; margin-right: .3rem; border: 2px solid; border-radius: 50% }
.legend .limit { width: 12px; height: 0; border-width: 1px; border-radius: 0; vertical-align: middle }
.rows { position: relative; display: grid; grid-auto-rows: 1fr }
.rows span { padding: 0 60% 0 .3rem; min-height: 18px; text-align: right; align-content: center }
.rows span:nth-of-type(odd) { background: #f2f4f7 }
.rows svg { position: absolute; left: 40%; width: 60%; height: 100% }
figure > svg { width: 100%; height: 20rem }
figcaption { text-align: center }
)";

namespace {

constexpr const char* tick_colour = "#aab2bd";
constexpr const char* faint_colour = "#e3e7ec";
constexpr const char* limit_colour = "#b00020";

bool can_draw(double value) { return value > 0 && std::isfinite(value); }

/// From values to percentages of the drawing's width or height. It runs from `start` to `end`, which leave
/// room for the labels.
class Axis {
 public:
  struct Tick {
    double at;
    std::string label;  ///< empty for a minor one
  };

  /// A linear axis starts at 0, and reaches 100 at least.
  Axis(double start, double end, bool is_linear = false) : start_(start), end_(end), is_linear_(is_linear) {}

  double start() const { return start_; }
  double end() const { return end_; }

  void include(double value) {
    if (!can_draw(value)) return;
    const int decade = static_cast<int>(std::floor(std::log10(value)));
    first_decade_ = std::min(first_decade_, decade);
    last_decade_ = std::max(last_decade_, decade + 1);
    linear_end_ = std::max(linear_end_, 10 * std::ceil(value / 10));
  }

  bool is_empty() const { return first_decade_ > last_decade_; }
  double lowest() const { return std::pow(10.0, first_decade_); }

  double at(double value) const {
    const double share = is_linear_ ? value / linear_end_
                                    : (std::log10(value) - first_decade_) / (last_decade_ - first_decade_);
    return start_ + share * (end_ - start_);
  }

  /// Few enough have labels that they do not touch on a phone.
  std::vector<Tick> ticks() const {
    constexpr int most_gaps = 4;
    std::vector<Tick> ticks;
    if (is_linear_) {
      const double spacing = 25 * std::ceil(linear_end_ / 25 / (most_gaps + 1));
      for (int k = 0; k * spacing <= linear_end_; ++k)
        ticks.push_back({at(k * spacing), fmt::format("{:g}", k * spacing)});
      return ticks;
    }
    const int stride = (last_decade_ - first_decade_ + most_gaps - 1) / most_gaps;
    for (int decade = first_decade_; decade <= last_decade_; ++decade) {
      const double value = std::pow(10.0, decade);
      ticks.push_back({at(value), (decade - first_decade_) % stride == 0 ? fmt::format("1e{}", decade) : ""});
      if (stride > 1 || decade == last_decade_) continue;
      for (const int multiple : {2, 5}) ticks.push_back({at(multiple * value), ""});
    }
    return ticks;
  }

 private:
  double start_;
  double end_;
  bool is_linear_;
  int first_decade_ = INT32_MAX;
  int last_decade_ = INT32_MIN;
  double linear_end_ = 100;
};

std::string line(double x1, double y1, double x2, double y2, std::string_view colour) {
  return fmt::format(R"(<line x1="{:.2f}%" y1="{:.2f}%" x2="{:.2f}%" y2="{:.2f}%" stroke="{}"/>)", x1, y1, x2,
                     y2, colour);
}

const char* colour_of(const Axis::Tick& tick) { return tick.label.empty() ? faint_colour : tick_colour; }

/// A line for each tick, from `top` to `bottom`, and the labels below.
std::string uprights(const Axis& axis, double top, double bottom) {
  std::string svg;
  for (const Axis::Tick& tick : axis.ticks()) {
    svg += line(tick.at, top, tick.at, bottom, colour_of(tick));
    if (tick.label.empty()) continue;
    svg += fmt::format(R"(<text x="{:.2f}%" y="{:.2f}%" dy="13" text-anchor="middle">{}</text>)", tick.at,
                       bottom, tick.label);
  }
  return svg;
}

struct Paint {
  const char* edge;
  const char* fill;
};

/// Series beyond the colours get rings.
Paint paint_of(std::size_t series) {
  // Okabe and Ito's colours, which colour-blind readers can tell apart.
  constexpr std::array colours{"#E69F00", "#56B4E9", "#009E73", "#0072B2", "#D55E00", "#CC79A7", "#000000"};
  const char* colour = colours[series % colours.size()];
  return {colour, series / colours.size() % 2 == 1 ? "transparent" : colour};
}

std::string dot(std::size_t series, double x, double y, const std::string& tip) {
  const Paint paint = paint_of(series);
  return fmt::format(
      R"(<circle cx="{:.2f}%" cy="{:.2f}%" r="4" fill="{}" stroke="{}" stroke-width="2" opacity=".85">)"
      "<title>{}</title></circle>\n",
      x, y, paint.fill, paint.edge, html_escaped(tip));
}

/// `limit` names the red line, if there is one.
std::string figure(const std::string& title, const Names& series, const std::string& limit,
                   const std::string& body) {
  std::string legend;
  for (std::size_t k = 0; k < series.size(); ++k) {
    legend += fmt::format("<span><i style=\"color: {}; background: {}\"></i>{}</span>\n", paint_of(k).edge,
                          paint_of(k).fill, html_escaped(series[k]));
  }
  if (!limit.empty())
    legend +=
        fmt::format("<span><i class=\"limit\" style=\"color: {}\"></i>{}</span>\n", limit_colour, limit);
  return fmt::format(
      "<h3>{0}</h3>\n<figure aria-label=\"{0}\">\n<div class=\"legend\">\n{1}</div>\n{2}</figure>\n",
      html_escaped(title), legend, body);
}

std::string marks(const Chart& chart, const Axis& axis, double row_height) {
  std::string svg;
  for (std::size_t k = 0; k < chart.series.size(); ++k) {
    const Chart::Series& series = chart.series[k];
    double y = row_height / 2;
    for (const std::optional<double>& entry : series.values) {
      const double value = entry.value_or(0);
      if (can_draw(value)) svg += dot(k, axis.at(value), y, fmt::format("{}: {:.3g}", series.name, value));
      y += row_height;
    }
  }
  return svg;
}

}  // namespace

std::string html_escaped(std::string_view text) {
  std::string result;
  for (const char letter : printable(text)) {
    const bool special = std::string_view("&<>\"'").find(letter) != std::string_view::npos;
    result += special ? fmt::format("&#{};", int{letter}) : std::string(1, letter);
  }
  return result;
}

std::string chart_html(const Chart& chart) {
  const double ceiling = chart.ceiling.value_or(0);
  Axis axis(9, 91, chart.percentages);
  axis.include(ceiling);
  Names series_names;
  for (const Chart::Series& series : chart.series) {
    series_names.push_back(series.name);
    for (const std::optional<double>& value : series.values) axis.include(value.value_or(0));
  }
  if (axis.is_empty()) return "";

  // The rows are as high as the longest name needs, and the last holds the labels of the axis.
  const double row_height = 100 / static_cast<double>(chart.categories.size() + 1);
  const double bottom = 100 - row_height;
  std::string svg = uprights(axis, 0, bottom);
  if (can_draw(ceiling)) svg += line(axis.at(ceiling), 0, axis.at(ceiling), bottom, limit_colour);
  std::string names;
  for (const std::string& category : chart.categories)
    names += "<span>" + html_escaped(category) + "</span>\n";
  const char* limit = chart.percentages ? "ideal" : "ceiling";
  return figure(chart.title, series_names, can_draw(ceiling) ? limit : "",
                fmt::format("<div class=\"rows\">\n{}<div></div>\n<svg role=\"img\">{}\n{}</svg></div>\n",
                            names, svg, marks(chart, axis, row_height)));
}

std::string chart_html(const Roofline& roofline) {
  const double peak = roofline.peak_flops_per_second;
  const double ridge = peak / roofline.bytes_per_second;
  if (!can_draw(peak) || !can_draw(ridge)) return "";
  Axis across(13, 94);
  Axis up(93, 3);
  across.include(ridge);
  up.include(peak);
  Names names;
  for (const Roofline::Point& point : roofline.points) {
    names.push_back(point.name);
    across.include(point.flops_per_byte);
    up.include(point.flops_per_second);
  }
  const double roof_start = across.lowest() * roofline.bytes_per_second;
  up.include(roof_start);

  std::string svg = uprights(across, up.end(), up.start());
  for (const Axis::Tick& tick : up.ticks()) {
    svg += line(across.start(), tick.at, across.end(), tick.at, colour_of(tick));
    if (tick.label.empty()) continue;
    svg += fmt::format(R"(<text x="{}%" y="{:.2f}%" dx="-5" dy="1" text-anchor="end">{}</text>)",
                       across.start(), tick.at, tick.label);
  }
  svg += line(across.start(), up.at(roof_start), across.at(ridge), up.at(peak), limit_colour) +
         line(across.at(ridge), up.at(peak), across.end(), up.at(peak), limit_colour);
  for (std::size_t k = 0; k < roofline.points.size(); ++k) {
    const auto& [name, intensity, flops] = roofline.points[k];
    if (!can_draw(intensity) || !can_draw(flops)) continue;
    svg += dot(k, across.at(intensity), up.at(flops),
               fmt::format("{}: {:.3g} FLOP/s at {:.3g} FLOP/byte", name, flops, intensity));
  }
  return figure(
      roofline.title, names,
      fmt::format("roof: {:.3g} GB/s and {:.0f} GFLOP/s", roofline.bytes_per_second / 1e9, peak / 1e9),
      fmt::format("<svg role=\"img\">{}</svg>\n<figcaption>FLOP/s against FLOP for each byte "
                  "moved. A point passes the slope where caches serve it.</figcaption>\n",
                  svg));
}

}  // namespace covey::app
