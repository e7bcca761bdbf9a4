#include "covey/detail/run/host_columns.hpp"

#include "covey/detail/base/transfer.hpp"
#include "covey/detail/statistics/summarize.hpp"

namespace covey {
namespace {

template <class Real>
Summary summarize_as(std::span<const HostColumn> columns, const Batch& batch) {
  const Space space;
  std::vector<Plane<char>> copies;
  ResultPlanes<Real> results{batch};
  for (const auto& [role, host] : columns) {
    const ColumnKind& kind = kind_of(role);
    if ((kind.uses & (column_use::hashed | column_use::summarised)) == 0) continue;
    void* data = const_cast<void*>(host);
    if constexpr (!on_cpu) {
      const std::size_t bytes = batch.size * bytes_of(kind.type_in(std::is_same_v<Real, float>));
      copies.push_back(
          uploaded(space, "covey::run::column", std::span(static_cast<const char*>(host), bytes)));
      data = copies.back().data();
    }
    if ((kind.uses & column_use::summarised) != 0)
      results.columns.emplace_back(role, static_cast<Real*>(data));
    if (role == Role::time) results.times = static_cast<double*>(data);
    if (role == Role::steps) results.timeline.taken = static_cast<std::int32_t*>(data);
    if (role == Role::status) results.timeline.status = static_cast<Status*>(data);
    if (role == Role::rejected) results.rejected = static_cast<std::int32_t*>(data);
    if (role == Role::stop) results.stop = static_cast<std::uint8_t*>(data);
  }
  return summarize(space, results, {.samples = batch.size, .may_keep_values = true});
}

}  // namespace

Summary summarize_columns(std::span<const HostColumn> columns, const Batch& batch, bool float32) {
  return float32 ? summarize_as<float>(columns, batch) : summarize_as<double>(columns, batch);
}

}  // namespace covey
