// The C interface's summary of results that the caller holds.

#include <fmt/format.h>

#include <algorithm>

#include "covey/detail/capi/plan.hpp"
#include "covey/detail/run/host_columns.hpp"
#include "covey/detail/session/report.hpp"

namespace covey::capi {
namespace {

const ColumnKind& kind_named(std::string_view role) {
  const auto kinds = column_kinds();
  const auto found = std::ranges::find_if(kinds, [&](const ColumnKind& kind) {
    return role == kind.label && (kind.uses & column_use::result) != 0;
  });
  return found != kinds.end() ? *found : throw InputError("there is no role " + in_quotes(role));
}

/// `use` gets the summary of the columns and their names, during a turn at Kokkos.
template <class Use>
void summarize(std::span<const covey_column> given, const Batch& batch, Use use) {
  validate(batch);
  std::vector<covey_column> ordered(given.begin(), given.end());
  const auto role_of = [](const covey_column& column) {
    return kind_named(required(column.role, "a role")).role;
  };
  std::ranges::stable_sort(ordered, {}, role_of);
  for (const Role role : {Role::time, Role::steps, Role::status}) {
    if (std::ranges::count(ordered, role, role_of) != 1)
      throw InputError(fmt::format("the columns must include exactly one with the role {}",
                                   in_quotes(kind_of(role).label)));
  }
  const bool float32 =
      std::ranges::any_of(ordered, [](const auto& column) { return column.type == COVEY_FLOAT32; });
  std::vector<HostColumn> columns;
  Names names;
  for (const covey_column& column : ordered) {
    const std::string name = required(column.name, "a column's name");
    const ColumnKind& kind = kind_of(role_of(column));
    const ValueType type = kind.type_in(float32);
    const auto address = reinterpret_cast<std::uintptr_t>(column.data);
    if (column.type != static_cast<int>(type) ||
        (batch.size > 0 && (address == 0 || address % bytes_of(type) != 0)))
      throw InputError(
          fmt::format("column {} must be an aligned array of {}", in_quotes(name), name_of(type)));
    if (kind.role == Role::status &&
        std::ranges::any_of(std::span(static_cast<const std::uint8_t*>(column.data), batch.size),
                            [](std::uint8_t status) { return status >= status_count; })) {
      throw InputError("column 'status' has a number that is no status");
    }
    columns.push_back({kind.role, column.data});
    if ((kind.uses & column_use::summarised) != 0) names.push_back(name);
  }
  const KokkosTurn turn({});
  use(summarize_columns(columns, batch, float32), std::move(names));
}

}  // namespace
}  // namespace covey::capi

int covey_summarize(const covey_column* columns, int count, int64_t first, int64_t samples,
                    const char** json) {
  using namespace covey;
  return capi::guarded([&] {
    const auto report = [&](const Summary& summary, Names names) {
      const StatisticsReport statistics(std::move(names), summary);
      const Json rest{{"checksum", checksum_text(summary.checksum)},
                      {"statistics", Json::object()},
                      {"warnings", statistics.warnings()}};
      capi::hand_out(capi::whole_text(statistics, rest), json);
    };
    capi::summarize(capi::list_of(columns, count, "the list of columns"), {first, samples}, report);
  });
}

int covey_checksum(const covey_column* columns, int count, int64_t first, int64_t samples,
                   uint64_t* checksum) {
  using namespace covey;
  return capi::guarded([&] {
    capi::required(checksum, "the place for the answer");
    capi::summarize(capi::list_of(columns, count, "the list of columns"), {first, samples},
                    [&](const Summary& summary, const Names& /*names*/) { *checksum = summary.checksum; });
  });
}
