#include "covey/detail/io/data_table.hpp"

#include <fmt/format.h>

#include <cmath>

#include "covey/detail/base/bytes.hpp"
#include "covey/detail/base/error.hpp"
#include "covey/detail/base/hash.hpp"

namespace covey {
namespace {

template <class T>
void broadcast_list(const Ranks& ranks, std::vector<T>& list) {
  const std::string message = ranks.broadcast(std::string(bytes::of(list.data(), list.size())));
  std::string_view rest = message;
  list.resize(rest.size() / sizeof(T));
  bytes::take(rest, list.data(), list.size());
}

}  // namespace

void DataTable::Column::add_text(std::string_view text) {
  static const Names missing{"", ".", "na", "n/a", "#n/a", "null", "none", "<na>"};
  numbers.push_back(NAN);
  if (contains(missing, lower_case(text))) return;
  texts.resize(numbers.size());
  texts.back() = text;
}

const DataTable::Column* DataTable::find(std::string_view title) const {
  for (const bool is_exact : {true, false}) {
    const auto fits = [&](const Column& column) {
      return is_exact ? column.title == title : lower_case(column.title) == lower_case(title);
    };
    if (std::ranges::count_if(columns, fits) > 1)
      throw InputError(
          fmt::format("{}: several columns have the title {}; rename all but one", name, in_quotes(title)));
    if (const auto found = std::ranges::find_if(columns, fits); found != columns.end()) return &*found;
  }
  return nullptr;
}

double DataTable::number(const Column& column, std::size_t row) const {
  if (const std::string_view text = column.text_in(row); !text.empty())
    fail(row, fmt::format("column {}: {} is not a number", in_quotes(column.title), in_quotes(text)));
  return column.numbers[row];
}

void DataTable::fail(std::size_t row, const std::string& cause) const {
  throw InputError(lines.empty() ? fmt::format("{}, row {} (counted from 1): {}", name, row + 1, cause)
                                 : fmt::format("{}:{}: {}", name, lines[row], cause));
}

std::uint64_t DataTable::digest() const {
  std::uint64_t hash = 0;
  for (const auto& [title, numbers, texts] : columns) {
    hash = content_hash(title, hash);
    hash =
        content_hash({reinterpret_cast<const char*>(numbers.data()), numbers.size() * sizeof(double)}, hash);
    for (const std::string& text : texts) hash = content_hash(text, hash);
  }
  return hash;
}

void broadcast(const Ranks& ranks, DataTable& table) {
  if (ranks.size() == 1) return;
  Names titles{table.name};
  for (const DataTable::Column& column : table.columns) titles.push_back(column.title);
  titles = ranks.from_root(titles);
  table.name = titles[0];
  table.columns.resize(titles.size() - 1);
  for (std::size_t k = 0; DataTable::Column & column : table.columns) {
    column.title = titles[++k];
    column.texts = ranks.from_root(column.texts);
    broadcast_list(ranks, column.numbers);
  }
  broadcast_list(ranks, table.lines);
}

}  // namespace covey
