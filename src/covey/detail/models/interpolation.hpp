#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <string_view>

namespace covey {

/// How a table goes from one row to the next. `cubic` is monotone: it has no extreme between two rows.
enum class Interpolation : std::uint8_t { linear, previous, cubic };
inline constexpr std::array<std::string_view, 3> interpolation_names{"linear", "previous", "cubic"};

constexpr int degree_of(Interpolation kind) { return std::array{1, 0, 3}[static_cast<std::size_t>(kind)]; }

namespace interpolation {

using Column = std::span<const double>;

constexpr double secant(Column x, Column y, std::size_t row) {
  return (y[row + 1] - y[row]) / (x[row + 1] - x[row]);
}

/// The slope of the parabola through the three rows at an end, cut back so that the piece stays monotone.
constexpr double end_slope(double near_width, double far_width, double near, double far) {
  const double slope = ((2 * near_width + far_width) * near - near_width * far) / (near_width + far_width);
  if (slope * near <= 0) return 0;
  return slope / near > 3 ? 3 * near : slope;
}

/// Fritsch and Butland's: a weighted harmonic mean of the secants on both sides, and 0 at an extreme.
constexpr double monotone_slope(Column x, Column y, std::size_t row) {
  const std::size_t last = x.size() - 1;
  if (last == 1) return secant(x, y, 0);
  if (row == 0) return end_slope(x[1] - x[0], x[2] - x[1], secant(x, y, 0), secant(x, y, 1));
  if (row == last) {
    return end_slope(x[last] - x[last - 1], x[last - 1] - x[last - 2], secant(x, y, last - 1),
                     secant(x, y, last - 2));
  }
  const double left = secant(x, y, row - 1);
  const double right = secant(x, y, row);
  if (left * right <= 0) return 0;
  const double of_left = 2 * (x[row + 1] - x[row]) + (x[row] - x[row - 1]);
  const double of_right = (x[row + 1] - x[row]) + 2 * (x[row] - x[row - 1]);
  return (of_left + of_right) / (of_left / left + of_right / right);
}

/// A polynomial in the distance from `origin`.
struct Piece {
  double origin;
  double coefficients[4];
};

/// The piece that serves where `passed` of the abscissae are at most the argument. The ends are held.
constexpr Piece piece(Column x, Column y, Interpolation kind, std::size_t passed) {
  const std::size_t row = passed == 0 ? 0 : passed - 1;
  if (passed == 0 || passed == x.size() || kind == Interpolation::previous) return {x[row], {y[row]}};
  const double chord = secant(x, y, row);
  if (kind == Interpolation::linear) return {x[row], {y[row], chord}};
  const double width = x[row + 1] - x[row];
  const double first = monotone_slope(x, y, row);
  const double last = monotone_slope(x, y, row + 1);
  return {
      x[row],
      {y[row], first, (3 * chord - 2 * first - last) / width, (first + last - 2 * chord) / width / width}};
}

}  // namespace interpolation
}  // namespace covey
