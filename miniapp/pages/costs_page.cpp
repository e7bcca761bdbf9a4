#include "pages/costs_page.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "output/console.hpp"

namespace covey::app {
namespace {

/// A row's name is SUITE/OPERATION/SIZE/THREADS, which is its case, and then its contender.
constexpr std::size_t case_parts = 4;

/// A layer: the row that has a keyword, less the one that has `without` in its place, or nothing.
struct Layer {
  std::string keyword;
  std::string without;
};

struct Cost {
  std::string title;
  std::vector<Layer> layers;
};

const std::vector<Cost>& costs() {
  static const std::vector<Cost> all{
      {"Dispatch: through the library, less the bare loop", {{"given", "bare"}}},
      {"Output allocation: into a new array, less into a given one", {{"new", "given"}}},
      {"Derivatives: with them, less without", {{"recording", ""}, {"backward", ""}, {"sensitivities", ""}}},
      {"Recorded against eager: below zero is a saving", {{"graph", ""}, {"scripted", ""}, {"compiled", ""}}},
      {"Python against C++", {{"python", "c++"}}}};
  return all;
}

/// Sizes in their numerical order.
struct RowOrder {
  bool operator()(const Names& a, const Names& b) const {
    const auto key = [](const std::string& part) {
      const bool is_number = part.find_first_not_of("0123456789") == std::string::npos;
      return std::pair<std::size_t, const std::string&>(is_number ? part.size() : 0, part);
    };
    return std::ranges::lexicographical_compare(a, b, {}, key, key);
  }
};

const Repetitions* find_row(const BenchmarkRows& file, const Names& name) {
  const auto found = file.rows.find(name);
  return found != file.rows.end() ? &found->second : nullptr;
}

std::string nanoseconds_text(double time) {
  const std::string size = std::abs(time) < 9.95 ? fmt::format("{:.1f}", std::abs(time))
                                                 : count_text(std::llround(std::min(std::abs(time), 1e18)));
  return time < 0 ? '-' + size : size;
}

std::string noise_mark(const Repetitions& a, const Repetitions& b) {
  if (std::min(a.sorted.size(), b.sorted.size()) < 3) return "?";
  return a.quantile(0.25) <= b.quantile(0.75) && b.quantile(0.25) <= a.quantile(0.75) ? "~" : "";
}

std::string words_of(const Names& name, std::size_t from, std::size_t to) {
  to = std::min(to, name.size());
  return fmt::format("{}", fmt::join(std::span(name).first(to).subspan(std::min(from, to)), " "));
}

Table table_for(std::size_t files, const char* first_figure, const char* second_figure) {
  Table table{"", {"case", "contender"}, {}, 2};
  for (std::size_t k = 1; k <= files; ++k) {
    table.columns.push_back(fmt::format("{} [{}]", first_figure, k));
    table.columns.push_back(fmt::format("{} [{}]", second_figure, k));
  }
  return table;
}

Names labels_of(const Names& name) {
  return {words_of(name, 1, case_parts), words_of(name, case_parts, SIZE_MAX)};
}

const Repetitions* fastest_of_case(const BenchmarkRows& file, Names name) {
  const std::size_t shared = std::min(name.size(), case_parts);
  name.resize(shared);
  const Repetitions* fastest = nullptr;
  for (auto row = file.rows.lower_bound(name); row != file.rows.end(); ++row) {
    if (row->first.size() < shared || !std::equal(name.begin(), name.end(), row->first.begin())) break;
    if (fastest == nullptr || row->second.median() < fastest->median()) fastest = &row->second;
  }
  return fastest;
}

Names suite_line(const std::vector<BenchmarkRows>& files, const Names& name) {
  Names line = labels_of(name);
  for (const BenchmarkRows& file : files) {
    const Repetitions* own = find_row(file, name);
    if (own == nullptr) {
      line.insert(line.end(), 2, absent_mark);
      continue;
    }
    const Repetitions& best = *fastest_of_case(file, name);
    line.push_back(nanoseconds_text(own->median()));
    line.push_back(
        fmt::format("{}{:.2f}x", own == &best ? "" : noise_mark(*own, best), own->median() / best.median()));
  }
  return line;
}

/// Empty if no file has both rows.
Names layer_line(const std::vector<BenchmarkRows>& files, const Names& name, const Layer& layer) {
  if (name.front() != "ladder" || !contains(name, layer.keyword)) return {};
  Names lower = name;
  std::ranges::replace(lower, layer.keyword, layer.without);
  std::erase(lower, "");
  Names line = labels_of(name);
  bool is_known = false;
  for (const BenchmarkRows& file : files) {
    const Repetitions* with = find_row(file, name);
    const Repetitions* without = find_row(file, lower);
    if (with == nullptr || without == nullptr) {
      line.insert(line.end(), 2, absent_mark);
      continue;
    }
    is_known = true;
    const double cost = with->median() - without->median();
    line.push_back(noise_mark(*with, *without) + nanoseconds_text(cost));
    line.push_back(fmt::format("{:.0f}%", 100 * cost / std::max(with->median(), without->median())));
  }
  return is_known ? line : Names{};
}

}  // namespace

Page costs_page(const std::vector<BenchmarkRows>& files) {
  Table legend{"", {"", "file", "machine"}, {}, 3};
  std::set<Names, RowOrder> names;
  for (const BenchmarkRows& file : files) {
    legend.rows.push_back({fmt::format("[{}]", legend.rows.size() + 1), file.name, file.machine});
    for (const auto& row : file.rows) names.insert(row.first);
  }
  Page page{
      "covey report",
      {legend, Paragraph{"Medians in nanoseconds. ~ marks a difference within the noise, where the middle "
                         "halves of the repetitions overlap; ? one with too few of them to tell."}}};
  for (const Cost& cost : costs()) {
    Table table = table_for(files.size(), "ns", "of the call");
    for (const Names& name : names) {
      for (const Layer& layer : cost.layers) {
        if (Names line = layer_line(files, name, layer); !line.empty()) table.rows.push_back(std::move(line));
      }
    }
    if (!table.rows.empty()) page.blocks.insert(page.blocks.end(), {Heading{cost.title}, table});
  }
  for (auto name = names.begin(); name != names.end();) {
    const std::string suite = name->front();
    Table table = table_for(files.size(), "ns", "over the fastest");
    for (; name != names.end() && name->front() == suite; ++name)
      table.rows.push_back(suite_line(files, *name));
    page.blocks.insert(page.blocks.end(), {Heading{"Suite " + suite}, table});
  }
  return page;
}

}  // namespace covey::app
