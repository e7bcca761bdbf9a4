#include "output/json_report.hpp"

#include <fmt/format.h>

#include "cluster/job.hpp"
#include "machine/contention.hpp"
#include "output/audit.hpp"

namespace covey::app {

Json rank_json(std::size_t rank, const Seat& seat, const RankWork& work) {
  return {{"rank", rank},
          {"host", seat.host},
          {"cores", seat.cores},
          {"threads", seat.threads},
          {"device", seat.gpu_id.empty() ? seat.device : seat.device + ' ' + seat.gpu_id},
          {"samples", work.samples},
          {"sample_steps", work.sample_steps},
          {"executed_steps", work.executed_steps},
          {"borrowed_samples", work.borrowed_samples},
          {"seconds", work.seconds}};
}

Json report_heading(std::string_view kind, const Machine& machine) {
  const Build build = this_build();
  return {{"format", report_format},
          {"kind", kind},
          {"build",
           {{"version", build.version},
            {"revision", build.revision},
            {"compiler", build.compiler},
            {"flags", build.flags},
            {"kokkos_version", build.kokkos_version},
            {"backend", build.backend},
            {"simd_width", build.simd_width},
            {"device", machine.device}}},
          {"ranks", world().size()},
          {"threads", machine.threads},
          {"audit", audit_json(machine)}};
}

Json outcome_json(const RunSpec& deck, const Machine& machine, const Outcome& outcome, double ceiling) {
  Json json = covey::outcome_json(deck, outcome);
  json["ceiling_sample_steps_per_second"] = ceiling;
  json["share_of_ceiling"] = outcome.valid() ? Json(outcome.rate() / ceiling) : Json();
  for (std::size_t rank = 0; rank < outcome.ranks.size(); ++rank) {
    json["per_rank"].push_back(rank_json(rank, machine.placement.seats[rank], outcome.ranks[rank]));
  }
  return json;
}

Names busy_machine_warnings(const Json& report) {
  const double share = report.at("waiting_share");
  if (share <= Contention::busy_share || !report.value(Json::json_pointer("/run_rules/conforms"), false))
    return {};
  return {fmt::format(
      "the machine was busy: covey's threads waited for a core for {:.0f}% of the time, so the "
      "figure of merit is too low. Measure again on an idle machine, with no more threads than cores",
      100 * share)};
}

}  // namespace covey::app
