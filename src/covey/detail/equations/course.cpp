#include "covey/detail/equations/course.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cfloat>
#include <cmath>
#include <ranges>

#include "covey/detail/base/limits.hpp"

namespace covey {
namespace {

struct Happening {
  enum class Kind : std::uint8_t { pause, row, repeat };

  Kind kind;
  std::size_t row;
  double time;
};
using Kind = Happening::Kind;

/// Whether nothing of the doses before this row outlasts it.
bool wipes(const RecordRow& row) { return row.resets || row.steady == 1; }

/// The rows and their pauses, by a clock that never goes back.
std::vector<Happening> rows_of(Records& records, const Course& course) {
  std::vector<Happening> all;
  double lead = 0;
  for (std::size_t k = course.first_row; k < course.end_row; ++k) {
    const RecordRow& row = records.rows[k];
    if (const double before = k > course.first_row ? records.rows[k - 1].time : row.time; row.time < before) {
      if (!row.resets) {
        records.table.fail(
            k, fmt::format("{} {} is out of order: it follows {}, and only a reset may put the time back",
                           printable(records.time), row.time, before));
      }
      lead += before - row.time;
      records.lead.resize(records.rows.size());
    }
    if (lead > 0) records.lead[k] = lead;
    // A subject starts as a reset would leave it.
    if (row.steady > 0 || (row.resets && k > course.first_row))
      all.push_back({Kind::pause, k, row.time + lead});
    all.push_back({Kind::row, k, row.time + lead});
  }
  return all;
}

/// Adds the further doses of ADDL, up to the next row that wipes them, or the last.
void add_repeats(const Records& records, double gap, std::size_t most, std::vector<Happening>& all) {
  const auto rows = std::ssize(all);
  double end = all.back().time + gap;
  for (auto k = rows - 1; k >= 0; --k) {
    const auto [kind, position, time] = all[k];
    const RecordRow& row = records.rows[position];
    if (kind == Kind::pause && wipes(row)) end = time - gap;
    for (int repeat = 1; kind == Kind::row && row.is_dose && repeat <= row.repeats; ++repeat) {
      if (time + repeat * row.interval > end) break;
      if (all.size() - rows == most) {
        records.table.fail(position, fmt::format("with their repeats, the doses are beyond the limit of {}",
                                                 count_text(limits::sample_rows)));
      }
      all.push_back({Kind::repeat, position, time + repeat * row.interval});
    }
  }
  // A repeat comes before the rows of its time, however its sum rounds.
  const auto place = [&](const Happening& one) {
    return one.kind == Kind::repeat ? one.time - gap : one.time;
  };
  if (std::ssize(all) > rows) std::ranges::stable_sort(all, {}, place);
}

}  // namespace

void lay_out_course(Records& records, Course& course, std::size_t most_doses) {
  std::vector<Happening> all = rows_of(records, course);
  double size = std::max(std::abs(all.front().time), std::abs(all.back().time));
  for (const Happening& one : all) size = std::max(size, records.rows[one.row].interval);
  // The kernels take times for one that are within 8 units in the last place, and a covariate changes between
  // two things.
  course.gap = 64 * DBL_EPSILON * (size > 0 ? size : 1);
  add_repeats(records, course.gap, most_doses, all);

  double later = HUGE_VAL;
  double until = HUGE_VAL;
  for (const auto& [kind, position, given_time] : std::views::reverse(all)) {
    const RecordRow& row = records.rows[position];
    const double time = later = std::min(given_time, later - course.gap);
    if (kind == Kind::row) records.clock[position] = time;
    if (kind == Kind::pause) course.pauses.push_back({position, time});
    if (kind == Kind::pause && wipes(row)) until = time;
    if (kind != Kind::pause && row.is_dose && row.amount > 0) course.doses.push_back({position, time, until});
  }
  course.start = later;
  std::ranges::reverse(course.doses);
  std::ranges::reverse(course.pauses);
}

}  // namespace covey
