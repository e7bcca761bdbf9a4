#include "pages/audit_tables.hpp"

#include <sstream>

#include "output/console.hpp"
#include "pages/card_page.hpp"

namespace covey::app {
namespace {

std::string fact_text(const Json& fact) {
  if (fact.is_null()) return absent_mark;
  if (fact.is_array()) return joined(fact.get<Names>());
  return fact.is_string() ? fact.get<std::string>() : fact.dump();
}

void add_facts(const Json& facts, Table& table) {
  for (const auto& [name, fact] : facts.items()) table.rows.push_back({name, fact_text(fact)});
}

Table machine_table(const Json& card) {
  Table table{"Machine and build", {"fact", "value"}, {}, 2, true};
  Json facts = card["audit"];
  for (const char* apart : {"topology", "affinity", "environment", "kokkos_configuration"})
    facts.erase(apart);
  add_facts(facts, table);
  add_facts(card["audit"]["topology"], table);
  add_facts(card["build"], table);
  return table;
}

Table affinity_table(const Json& ranks) {
  Table table{"Affinity", {"rank", "host", "cores", "threads", "gpu"}, {}, 5, true};
  for (const Json& rank : ranks) {
    Names& row = table.rows.emplace_back();
    for (const std::string& column : table.columns) row.push_back(fact_text(rank[column]));
  }
  return table;
}

Table kokkos_table(const std::string& configuration) {
  Table table{"Kokkos configuration", {"as Kokkos prints it"}, {}, 1, true};
  std::istringstream lines(configuration);
  for (std::string line; std::getline(lines, line);) {
    if (!trimmed(line).empty()) table.rows.push_back({std::string(trimmed(line))});
  }
  return table;
}

}  // namespace

void add_audit(const Json& card, Page& page) {
  const Json& audit = card["audit"];
  if (audit.is_null()) return;
  Table environment{"Environment", {"variable", "value"}, {}, 2, true};
  add_facts(audit["environment"], environment);
  Table work{"Checksums", {"case", "checksum", "sample-steps"}, {}, 2, true};
  Table timings{"Raw timings", {"case", "contender", "timings"}, {}, 3, true};
  for (const Json& bench_case : card["cells"]) {
    work.rows.push_back(
        {case_title(bench_case), bench_case["checksum"], count_text(bench_case["sample_steps"])});
    for (const Json& row : bench_case["rows"]) {
      Names raw;
      for (const double seconds : row["timings"]) raw.push_back(seconds_text(seconds));
      timings.rows.push_back({case_title(bench_case), row["arm"], joined(raw)});
    }
  }
  page.blocks.insert(page.blocks.end(),
                     {Heading{"Audit"}, machine_table(card), affinity_table(audit["affinity"]), environment,
                      kokkos_table(audit["kokkos_configuration"]), work, timings});
}

}  // namespace covey::app
