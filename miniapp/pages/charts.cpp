#include "pages/charts.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "pages/axis.hpp"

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
    legend += fmt::format("<span><i class=\"limit\" style=\"color: {}\"></i>{}</span>\n", limit_colour,
                          html_escaped(limit));
  return fmt::format(
      "<h3>{0}</h3>\n<figure aria-label=\"{0}\">\n<div class=\"legend\">\n{1}</div>\n{2}</figure>\n",
      html_escaped(title), legend, body);
}

bool is_drawable(const Measured& point) {
  return can_draw(point.value) && can_draw(point.low) && can_draw(point.high);
}

void include(const Measured& point, Axis& axis) {
  for (const double value : {point.value, point.low, point.high}) axis.include(value);
}

std::string tip_of(const std::string& name, const Measured& point) {
  const std::string range =
      point.low < point.high ? fmt::format(" ({:.3g} to {:.3g})", point.low, point.high) : "";
  return fmt::format("{}: {:.3g}{}", name, point.value, range);
}

/// The lines and labels of both axes.
std::string grid(const Axis& across, const Axis& up) {
  std::string svg = uprights(across, up.end(), up.start());
  for (const Axis::Tick& tick : up.ticks()) {
    svg += line(across.start(), tick.at, across.end(), tick.at, colour_of(tick));
    if (tick.label.empty()) continue;
    svg += fmt::format(R"(<text x="{}%" y="{:.2f}%" dx="-7" dy="4" text-anchor="end">{}</text>)",
                       across.start(), tick.at, tick.label);
  }
  return svg;
}

std::string polyline(const Curves::Series& series, const Axis& across, const Axis& up, const char* colour) {
  std::string svg;
  std::optional<std::pair<double, double>> last;
  for (const auto& [x, point] : series.points) {
    if (!can_draw(x) || !is_drawable(point)) continue;
    if (last) svg += line(last->first, last->second, across.at(x), up.at(point.value), colour);
    svg += line(across.at(x), up.at(point.low), across.at(x), up.at(point.high), colour);
    last = {across.at(x), up.at(point.value)};
  }
  return "<g stroke-width=\"1.5\">" + svg + "</g>\n";
}

std::string marks(const Chart& chart, const Axis& axis, double row_height) {
  std::string svg;
  for (std::size_t k = 0; k < chart.series.size(); ++k) {
    const Chart::Series& series = chart.series[k];
    double y = row_height / 2;
    for (const std::optional<Measured>& entry : series.values) {
      if (entry && is_drawable(*entry)) {
        svg += line(axis.at(entry->low), y, axis.at(entry->high), y, paint_of(k).edge);
        svg += dot(k, axis.at(entry->value), y, tip_of(series.name, *entry));
      }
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
  Axis axis(9, 91);
  axis.include(ceiling);
  Names series_names;
  for (const Chart::Series& series : chart.series) {
    series_names.push_back(series.name);
    for (const std::optional<Measured>& value : series.values) include(value.value_or(Measured{0}), axis);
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
  return figure(chart.title, series_names, can_draw(ceiling) ? "ceiling" : "",
                fmt::format("<div class=\"rows\">\n{}<div></div>\n<svg role=\"img\">{}\n{}</svg></div>\n",
                            names, svg, marks(chart, axis, row_height)));
}

std::string chart_html(const Curves& curves) {
  Axis across(13, 94, Axis::Scale::points);
  Axis up(93, 3, curves.is_logarithmic ? Axis::Scale::decades : Axis::Scale::linear);
  const auto include_series = [&](const Curves::Series& series) {
    for (const auto& [x, point] : series.points) {
      across.include(x);
      include(point, up);
    }
  };
  std::ranges::for_each(curves.series, include_series);
  include_series(curves.limit);
  if (across.is_empty() || up.is_empty()) return "";

  std::string svg = grid(across, up) + polyline(curves.limit, across, up, limit_colour);
  Names names;
  for (const Curves::Series& series : curves.series) {
    const std::size_t k = names.size();
    names.push_back(series.name);
    svg += polyline(series, across, up, paint_of(k).edge);
    for (const auto& [x, point] : series.points) {
      if (can_draw(x) && is_drawable(point))
        svg += dot(k, across.at(x), up.at(point.value),
                   tip_of(fmt::format("{} at {:g}", series.name, x), point));
    }
  }
  return figure(curves.title, names, curves.limit.points.empty() ? "" : curves.limit.name,
                fmt::format("<svg role=\"img\">{}</svg>\n<figcaption>{}</figcaption>\n", svg,
                            html_escaped(curves.across)));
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

  std::string svg = grid(across, up);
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
