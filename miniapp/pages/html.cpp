#include <fmt/format.h>

#include "pages/charts.hpp"
#include "pages/plots.hpp"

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
h1, h2, h3, p, summary, figure, td.text { overflow-wrap: anywhere }
td.text { white-space: normal; min-width: 12rem }
td.short { white-space: nowrap; min-width: 0 }
)";

std::string html(const Heading& heading) { return "<h2>" + html_escaped(heading.text) + "</h2>\n"; }
std::string html(const Paragraph& paragraph) { return "<p>" + html_escaped(paragraph.text) + "</p>\n"; }

std::string html(const Table& table) {
  const auto line = [&](const Names& cells, std::string_view tag) {
    std::string text = "<tr>";
    for (std::size_t k = 0; k < cells.size(); ++k) {
      constexpr std::size_t longest_unwrapped = 30;
      const char* kind = cells[k].size() > longest_unwrapped ? " class=\"text\"" : " class=\"text short\"";
      text +=
          fmt::format("<{0}{1}>{2}</{0}>", tag, k < table.text_columns ? kind : "", html_escaped(cells[k]));
    }
    return text + "</tr>\n";
  };
  std::string text = "<div class=\"scroll\"><table><thead>" + line(table.columns, "th") + "</thead><tbody>\n";
  for (const Names& row : table.rows) text += line(row, "td");
  text += "</tbody></table></div>\n";
  if (table.folded)
    return fmt::format("<details><summary>{}</summary>\n{}</details>\n", html_escaped(table.title), text);
  return table.title.empty() ? text : fmt::format("<h3>{}</h3>\n{}", html_escaped(table.title), text);
}

std::string html(const Chart& chart) { return chart_html(chart); }
std::string html(const Curves& curves) { return chart_html(curves); }
std::string html(const Roofline& roofline) { return chart_html(roofline); }
std::string html(const HistogramPlot& plot) { return plot_html(plot); }
std::string html(const BandPlot& plot) { return plot_html(plot); }
std::string html(const MapPlot& plot) { return plot_html(plot); }

}  // namespace

std::string as_html(const Page& page) {
  std::string body;
  for (const auto& block : page.blocks)
    body += std::visit([](const auto& part) { return html(part); }, block);
  return fmt::format(
      "<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n"
      "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
      "<title>{0}</title>\n<style>{1}</style>\n</head>\n<body>\n<h1>{0}</h1>\n{2}</body>\n</html>\n",
      html_escaped(page.title), std::string(style) + chart_style + plot_style, body);
}

}  // namespace covey::app
