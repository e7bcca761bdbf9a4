#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "pages/page.hpp"

namespace covey::app {
namespace {

constexpr const char* style = R"(
body { font: 15px/1.45 system-ui, sans-serif; color: #1c2430; background: #fff; max-width: 70rem; margin: 2rem auto; padding: 0 1rem }
h2 { margin-top: 2.2rem; border-bottom: 1px solid #d5dae1 }
h3 { font-size: 1rem; margin-bottom: .3rem }
.scroll { overflow-x: auto; margin: .5rem 0 }
table { border-collapse: collapse; font-size: 13px; font-variant-numeric: tabular-nums }
th, td { padding: .2rem .6rem; text-align: right; white-space: nowrap }
th { border-bottom: 1px solid #8a94a3; white-space: normal; vertical-align: bottom }
.text { text-align: left }
tbody tr:nth-child(even) { background: #f2f4f7 }
summary { cursor: pointer; padding: .15rem 0 }
svg { width: 100%; max-width: 900px; font-size: 12px }
)";

// Okabe and Ito's colours, which colour-blind readers can tell apart.
constexpr std::array colours{"#E69F00", "#56B4E9", "#009E73", "#0072B2", "#D55E00", "#CC79A7", "#000000"};

std::string escaped(std::string_view text) {
  std::string result;
  for (const char letter : printable(text)) {
    const bool special = std::string_view("&<>\"'").find(letter) != std::string_view::npos;
    result += special ? fmt::format("&#{};", int{letter}) : std::string(1, letter);
  }
  return result;
}

std::string html(const Heading& heading) { return "<h2>" + escaped(heading.text) + "</h2>\n"; }
std::string html(const Paragraph& paragraph) { return "<p>" + escaped(paragraph.text) + "</p>\n"; }

std::string html(const Table& table) {
  const auto line = [&](const Names& cells, std::string_view tag) {
    std::string text = "<tr>";
    for (std::size_t k = 0; k < cells.size(); ++k) {
      text += fmt::format("<{0}{1}>{2}</{0}>", tag, k < table.text_columns ? " class=\"text\"" : "",
                          escaped(cells[k]));
    }
    return text + "</tr>\n";
  };
  std::string text = "<div class=\"scroll\"><table><thead>" + line(table.columns, "th") + "</thead><tbody>\n";
  for (const Names& row : table.rows) text += line(row, "td");
  text += "</tbody></table></div>\n";
  if (table.folded)
    return fmt::format("<details><summary>{}</summary>\n{}</details>\n", escaped(table.title), text);
  return table.title.empty() ? text : fmt::format("<h3>{}</h3>\n{}", escaped(table.title), text);
}

class ChartDrawing {
 public:
  explicit ChartDrawing(const Chart& chart) : chart_(chart) {
    const auto include = [&](const std::optional<double>& value) {
      if (!can_draw(value)) return;
      last_percentage_ = std::max(last_percentage_, 10 * std::ceil(value.value_or(0) / 10));
      first_decade_ = std::min(first_decade_, static_cast<int>(std::floor(std::log10(value.value_or(1)))));
      last_decade_ = std::max(last_decade_, static_cast<int>(std::floor(std::log10(value.value_or(1)))) + 1);
    };
    include(chart.ceiling);
    for (const Chart::Series& series : chart.series) std::ranges::for_each(series.values, include);
  }

  std::string html() const {
    if (first_decade_ > last_decade_) return "";
    return fmt::format(
        "<h3>{0}</h3>\n<svg viewBox=\"0 0 {1} {2}\" role=\"img\" aria-label=\"{0}\">\n{3}{4}{5}</svg>\n",
        escaped(chart_.title), width, bottom() + 24, categories(), axis(), marks());
  }

 private:
  static constexpr int width = 900;
  static constexpr int left = 200;
  static constexpr int right = width - 30;
  static constexpr int top = 44;
  static constexpr int row_height = 18;

  static bool can_draw(const std::optional<double>& value) {
    return value && *value > 0 && std::isfinite(*value);
  }
  static int y_of(std::size_t row) { return top + static_cast<int>(row) * row_height + row_height / 2; }
  int bottom() const { return top + static_cast<int>(chart_.categories.size()) * row_height; }

  double x_of(double value) const {
    if (chart_.percentages) return left + (right - left) * value / last_percentage_;
    return left + (right - left) * (std::log10(value) - first_decade_) / (last_decade_ - first_decade_);
  }

  static std::string label(double x, int y, std::string_view anchor, std::string_view text) {
    return fmt::format("<text x=\"{:.1f}\" y=\"{}\" text-anchor=\"{}\">{}</text>\n", x, y + 4, anchor,
                       escaped(text));
  }

  std::string upright(double value, std::string_view stroke) const {
    return fmt::format("<path d=\"M{:.1f} {}V{}\" stroke=\"{}\"/>\n", x_of(value), top, bottom(), stroke);
  }

  std::string categories() const {
    std::string svg;
    for (std::size_t row = 0; row < chart_.categories.size(); ++row) {
      if (row % 2 == 0) {
        svg += fmt::format("<rect y=\"{}\" width=\"{}\" height=\"{}\" fill=\"#f2f4f7\"/>\n",
                           y_of(row) - row_height / 2, right, row_height);
      }
      svg += label(left - 10, y_of(row), "end", chart_.categories[row]);
    }
    return svg;
  }

  std::string linear_ticks() const {
    constexpr int most_ticks = 12;
    const double spacing = 10 * std::ceil(last_percentage_ / 10 / most_ticks);
    std::string svg;
    for (int tick = 0; tick * spacing <= last_percentage_; ++tick) {
      svg += upright(tick * spacing, "#aab2bd") +
             label(x_of(tick * spacing), bottom() + 12, "middle", fmt::format("{:g}", tick * spacing));
    }
    return svg;
  }

  std::string decade_ticks() const {
    std::string svg;
    for (int decade = first_decade_; decade <= last_decade_; ++decade) {
      const double value = std::pow(10.0, decade);
      svg += upright(value, "#aab2bd") +
             label(x_of(value), bottom() + 12, "middle", fmt::format("1e{}", decade));
      for (int multiple = 2; multiple < 10 && decade < last_decade_; ++multiple)
        svg += upright(multiple * value, "#e3e7ec");
    }
    return svg;
  }

  std::string axis() const {
    std::string svg = chart_.percentages ? linear_ticks() : decade_ticks();
    if (can_draw(chart_.ceiling)) {
      const double ceiling = chart_.ceiling.value_or(1);
      svg += upright(ceiling, "#b00020") +
             label(x_of(ceiling), top - 10, "middle", chart_.percentages ? "ideal" : "ceiling");
    }
    return svg;
  }

  std::string marks() const {
    std::string svg;
    const int spacing = std::min((right - left) / static_cast<int>(chart_.series.size()), 170);
    for (std::size_t k = 0; k < chart_.series.size(); ++k) {
      const Chart::Series& series = chart_.series[k];
      const auto dot = [&](double x, int y, const std::string& tip) {
        return fmt::format(
            "<circle cx=\"{:.1f}\" cy=\"{}\" r=\"5\" fill=\"{}\" "
            "fill-opacity=\".85\"><title>{}</title></circle>\n",
            x, y, colours[k % colours.size()], escaped(tip));
      };
      const int legend_x = left + static_cast<int>(k) * spacing;
      svg += dot(legend_x, 10, series.name) + label(legend_x + 10, 10, "start", series.name);
      for (std::size_t row = 0; row < series.values.size(); ++row) {
        const double value = series.values[row].value_or(0);
        if (can_draw(value))
          svg += dot(x_of(value), y_of(row), fmt::format("{}: {:.3g}", series.name, value));
      }
    }
    return svg;
  }

  const Chart& chart_;
  int first_decade_ = INT32_MAX;
  int last_decade_ = INT32_MIN;
  double last_percentage_ = 100;
};

std::string html(const Chart& chart) { return ChartDrawing(chart).html(); }

}  // namespace

std::string as_html(const Page& page) {
  std::string body;
  for (const auto& block : page.blocks)
    body += std::visit([](const auto& part) { return html(part); }, block);
  return fmt::format(
      "<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n"
      "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
      "<title>{0}</title>\n<style>{1}</style>\n</head>\n<body>\n<h1>{0}</h1>\n{2}</body>\n</html>\n",
      escaped(page.title), style, body);
}

}  // namespace covey::app
