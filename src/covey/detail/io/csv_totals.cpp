#include "covey/detail/io/csv_totals.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

namespace covey::csv {
namespace {

bool has_word(std::string_view label, const Names& words) {
  constexpr std::string_view separators = " :.()";
  while (!label.empty()) {
    const std::size_t end = std::min(label.find_first_of(separators), label.size());
    if (contains(words, lower_case(label.substr(0, end)))) return true;
    label.remove_prefix(std::min(end + 1, label.size()));
  }
  return false;
}

const Names words_of_totals{"total", "totals", "subtotal", "sum",    "summe", "gesamt", "gesamtergebnis",
                            "somme", "totale", "suma",     "totaal", "合计",  "合計"};
const Names words_of_statistics{"mean",  "average",    "avg",     "median",  "std",
                                "stdev", "mittelwert", "moyenne", "promedio"};
/// These may also name a person, a place or a scenario.
const Names doubtful_words{"sd", "min", "max", "count", "media", "all", "overall"};

/// A spreadsheet saves the digits that it shows.
constexpr double rounding = 0.005;
constexpr double exactly = 1e-9;

}  // namespace

TotalsFinder::TotalsFinder(const Header& header) {
  for (std::size_t k = 0; k < header.values.size(); ++k) {
    if (header.values[k].empty()) label_columns_.push_back({k});
  }
  columns_.resize(header.values.size() - label_columns_.size());
}

bool TotalsFinder::add(const Fields& cells, std::span<const double> numbers) {
  ++rows_above_;
  for (std::size_t k = 0; k < numbers.size(); ++k) {
    ValueColumn& column = columns_[k];
    column.varies = column.varies || (rows_above_ > 1 &&
                                      !column.matches_sum(1 / static_cast<double>(rows_above_ - 1), exactly));
    column.doubles = column.matches_sum(1, exactly);
    column.sum_above += std::exchange(column.latest, numbers[k]);
  }
  read_label(cells);
  if (!label_.is_named()) return false;
  total_rows_ += label_.is_total ? 1 : 0;
  if (named_rows_++ == 0) {
    rows_above_first_named_ = rows_above_;
    for (ValueColumn& column : columns_) column.in_first_named = column.latest;
  }
  // A row of totals may hold a mean, or nothing of note, where a sum makes no sense.
  const auto is_sum = [](const ValueColumn& column) {
    return column.varies && column.matches_sum(1, rounding);
  };
  return adds_up() || (label_.is_total && total_rows_ == 1 && std::ranges::any_of(columns_, is_sum));
}

void TotalsFinder::read_label(const Fields& cells) {
  label_ = {};
  for (LabelColumn& column : label_columns_) {
    const std::string_view cell = column.position < cells.size() ? cells[column.position] : "";
    if (cell.empty() && !std::exchange(column.has_had_blank, true)) label_.is_first_blank = true;
    // pandas has the percentiles between `min` and `max`.
    label_.is_statistic = label_.is_statistic || (named_rows_ > 0 && cell.ends_with('%'));
    if (cell.empty() || static_cast<unsigned char>(cell.front()) < 'A') continue;
    label_.is_first_text = label_.is_first_text || column.latest_text.empty();
    // A word that row after row has, such as the name of a group, names no summary.
    if (cell == column.latest_text) continue;
    column.latest_text = cell;
    label_.is_total = label_.is_total || has_word(cell, words_of_totals);
    label_.is_doubtful = has_word(cell, doubtful_words);
    label_.is_statistic = label_.is_statistic || label_.is_doubtful || has_word(cell, words_of_statistics);
  }
}

bool TotalsFinder::ValueColumn::matches_sum(double factor, double tolerance) const {
  return std::abs(latest - factor * sum_above) <= tolerance * std::abs(latest);
}

bool TotalsFinder::matches_sums(double factor, double tolerance) const {
  return std::ranges::all_of(columns_,
                             [&](const ValueColumn& one) { return one.matches_sum(factor, tolerance); });
}

bool TotalsFinder::adds_up() const {
  if (rows_above_ < 2) return false;
  return (matches_sums(1, rounding) && !matches_sums(0, 0)) ||
         (std::ranges::any_of(columns_, &ValueColumn::varies) &&
          matches_sums(1 / static_cast<double>(rows_above_), rounding));
}

bool TotalsFinder::ends_with_summary() const {
  if (rows_above_ < 2)
    return rows_above_ == 1 && label_.is_total && (label_.is_first_text || matches_sums(1, 0));
  if (label_.is_total && total_rows_ == 1) return true;
  if (label_.is_first_text) return label_.is_statistic || adds_up();
  if (label_.is_first_blank && adds_up()) return true;
  // With no label at all, only sums that neither chance nor a doubling dose explains will do.
  const auto is_telling = [](const ValueColumn& column) { return column.varies && !column.doubles; };
  return rows_above_ >= 4 && std::ranges::count_if(columns_, is_telling) >= 2 && matches_sums(1, exactly) &&
         !matches_sums(0, 0);
}

bool TotalsFinder::is_first_named_a_summary() const {
  constexpr int fewest_samples = 3;
  const std::int64_t plain_rows = rows_above_ + 1 - named_rows_;
  if (named_rows_ == 0 || plain_rows < fewest_samples) return false;
  if (rows_above_first_named_ == plain_rows) return named_rows_ > 1 || !label_.is_doubtful;
  // A total may also stand above its rows.
  const auto is_sum_of_others = [](const ValueColumn& column) {
    return std::abs(column.sum_above + column.latest - 2 * column.in_first_named) <=
           rounding * std::abs(column.in_first_named);
  };
  return named_rows_ == 1 && total_rows_ == 1 && std::ranges::all_of(columns_, is_sum_of_others) &&
         !matches_sums(0, 0);
}

}  // namespace covey::csv
