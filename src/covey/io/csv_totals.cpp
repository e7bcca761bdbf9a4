#include "covey/io/csv_totals.hpp"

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
const Names words_of_statistics{"mean", "average", "avg",   "median",     "std",     "stdev", "sd",
                                "min",  "max",     "count", "mittelwert", "moyenne", "media", "promedio"};

}  // namespace

TotalsFinder::TotalsFinder(const Header& header) {
  for (std::size_t k = 0; k < header.values.size(); ++k) {
    if (header.values[k].empty()) labels_.push_back({k});
  }
  sums_.resize(header.values.size() - labels_.size());
  latest_.resize(sums_.size());
  varies_.resize(sums_.size());
}

bool TotalsFinder::add(const Fields& cells, std::span<const double> numbers) {
  ++rows_above_;
  for (std::size_t k = 0; k < numbers.size(); ++k) {
    if (rows_above_ > 1 && !varies_[k])
      varies_[k] =
          std::abs(sums_[k] - latest_[k] * static_cast<double>(rows_above_ - 1)) > 1e-9 * std::abs(sums_[k]);
    sums_[k] += std::exchange(latest_[k], numbers[k]);
  }
  has_had_total_ = has_had_total_ || is_named_total_;
  is_named_total_ = is_named_statistic_ = has_first_text_ = false;
  for (Labels& labels : labels_) {
    const std::string_view cell = labels.column < cells.size() ? cells[labels.column] : "";
    const bool is_text = !cell.empty() && static_cast<unsigned char>(cell.front()) >= 'A';
    if (!is_text || cell == labels.latest) continue;
    labels.latest = cell;
    is_named_total_ = is_named_total_ || has_word(cell, words_of_totals);
    is_named_statistic_ = is_named_statistic_ || has_word(cell, words_of_statistics);
    has_first_text_ = !std::exchange(labels.has_had_text, true) || has_first_text_;
  }
  return (is_named_total_ || is_named_statistic_) && adds_up();
}

bool TotalsFinder::matches_sums(double factor, double tolerance) const {
  for (std::size_t k = 0; k < sums_.size(); ++k) {
    if (!(std::abs(latest_[k] - factor * sums_[k]) <= tolerance * std::abs(latest_[k]))) return false;
  }
  return true;
}

bool TotalsFinder::adds_up() const {
  // A spreadsheet saves the digits that it shows.
  constexpr double rounding = 0.005;
  if (rows_above_ < 2) return false;
  const bool any_varies = std::ranges::count(varies_, true) > 0;
  return (matches_sums(1, rounding) && !matches_sums(0, 0)) ||
         (any_varies && matches_sums(1 / static_cast<double>(rows_above_), rounding));
}

bool TotalsFinder::ends_with_summary() const {
  if (rows_above_ < 2) return rows_above_ == 1 && is_named_total_ && (has_first_text_ || matches_sums(1, 0));
  if (is_named_total_ && !has_had_total_) return true;
  if (has_first_text_) return is_named_statistic_ || adds_up();
  // With no label at all, only sums that chance cannot explain will do.
  return rows_above_ >= 4 && std::ranges::count(varies_, true) >= 2 && matches_sums(1, 1e-9) &&
         !matches_sums(0, 0);
}

}  // namespace covey::csv
