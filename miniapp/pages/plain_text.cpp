#include <algorithm>
#include <utility>

#include "pages/page.hpp"

namespace covey::app {
namespace {

std::string aligned(const Table& table) {
  std::vector<Names> lines{table.columns};
  lines.insert(lines.end(), table.rows.begin(), table.rows.end());
  std::vector<std::size_t> widths(table.columns.size());
  for (Names& line : lines) {
    for (std::size_t k = 0; k < line.size(); ++k) {
      line[k] = printable(line[k]);
      widths[k] = std::max(widths[k], line[k].size());
    }
  }
  std::string text = table.title.empty() ? "" : printable(table.title) + '\n';
  for (const Names& line : lines) {
    for (std::size_t k = 0; k < line.size(); ++k) {
      const std::string padding(widths[k] - line[k].size(), ' ');
      text += (k < table.text_columns ? line[k] + padding : padding + line[k]) + "  ";
    }
    text.erase(text.find_last_not_of(' ') + 1);
    text += '\n';
  }
  return text;
}

std::string markdown(std::string_view text) {
  std::string result;
  for (const char letter : printable(text)) {
    if (std::string_view("\\`*_[]<>|&#").find(letter) != std::string_view::npos) result += '\\';
    result += letter;
  }
  return result;
}

std::string markdown(const Table& table) {
  const auto line = [](const Names& cells) {
    std::string text = "|";
    for (const std::string& cell : cells) text += ' ' + markdown(cell) + " |";
    return text + '\n';
  };
  std::string text =
      (table.title.empty() ? "" : "### " + markdown(table.title) + "\n\n") + line(table.columns) + '|';
  for (std::size_t k = 0; k < table.columns.size(); ++k) text += k < table.text_columns ? "---|" : "--:|";
  text += '\n';
  for (const Names& row : table.rows) text += line(row);
  return text;
}

}  // namespace

std::string as_text(const Page& page) {
  std::string text = printable(page.title) + '\n';
  std::string heading;  // held back, since all that stands under it may be left out
  for (const auto& block : page.blocks) {
    if (const auto* next = std::get_if<Heading>(&block)) heading = '\n' + printable(next->text);
    if (const auto* paragraph = std::get_if<Paragraph>(&block)) {
      text += std::exchange(heading, "") + '\n' + printable(paragraph->text) + '\n';
    }
    if (const auto* table = std::get_if<Table>(&block); table != nullptr && !table->folded) {
      text += std::exchange(heading, "") + '\n' + aligned(*table);
    }
  }
  return text;
}

std::string as_markdown(const Page& page) {
  std::string text = "# " + markdown(page.title) + '\n';
  for (const auto& block : page.blocks) {
    if (const auto* heading = std::get_if<Heading>(&block)) text += "\n## " + markdown(heading->text) + '\n';
    if (const auto* paragraph = std::get_if<Paragraph>(&block))
      text += '\n' + markdown(paragraph->text) + '\n';
    if (const auto* table = std::get_if<Table>(&block)) text += '\n' + markdown(*table);
  }
  return text;
}

}  // namespace covey::app
