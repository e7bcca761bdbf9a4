#include "output/json_report.hpp"

#include "cluster/job.hpp"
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

}  // namespace covey::app
