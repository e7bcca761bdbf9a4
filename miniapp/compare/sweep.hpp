#pragma once

// `compare --sweep KEY=a,b,c`.

#include "covey/detail/deck/deck.hpp"
#include "covey/detail/io/json.hpp"

namespace covey::app {

struct Sweep {
  std::string key;
  Names values;

  /// Commas within brackets, braces or quotes belong to a value. Throws InputError.
  static Sweep parse(const std::string& text);

  /// Whether it can change only the speed, and no bit of a result.
  bool keeps_results() const { return key.starts_with("loop."); }
};

/// One value of each sweep, in their order.
using SweepPoint = std::vector<Override>;

/// Every combination, with the last sweep's values changing fastest. No sweep gives one empty point.
std::vector<SweepPoint> points_of(const std::vector<Sweep>& sweeps);

Json point_json(const SweepPoint& point);
/// As in ", steps=10", to follow the name of a row.
std::string point_text(const SweepPoint& point);

/// The columns that the sweeps have in a table on the console.
class SweepColumns {
 public:
  explicit SweepColumns(const std::vector<Sweep>& sweeps);

  const std::string& header() const { return header_; }
  std::string row(const SweepPoint& point) const;

 private:
  std::vector<std::size_t> widths_;
  std::string header_;
};

}  // namespace covey::app
