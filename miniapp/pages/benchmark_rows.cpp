#include "pages/benchmark_rows.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <sstream>

namespace covey::app {
namespace {

/// Without what Google Benchmark adds to a name.
Names parts_of(const std::string& name) {
  Names parts;
  std::istringstream text(name);
  for (std::string part; std::getline(text, part, '/');) {
    if (part != "real_time" && part != "manual_time" && part.find(':') == std::string::npos)
      parts.push_back(part);
  }
  if (parts.empty()) throw std::invalid_argument("a row has no name");
  return parts;
}

double nanoseconds_of(const Json& row) {
  static const std::map<std::string, double> units{{"ns", 1}, {"us", 1e3}, {"ms", 1e6}, {"s", 1e9}};
  const auto unit = units.find(row.at("time_unit").get<std::string>());
  const double time = unit != units.end() ? row.at("real_time").get<double>() * unit->second : 0;
  if (!(time > 0 && std::isfinite(time)))
    throw std::invalid_argument(
        fmt::format("row {} has no usable time", in_quotes(row.at("name").get<std::string>())));
  return time;
}

std::string machine_in(const Json& context) {
  Names facts;
  for (const char* field : {"device", "host_name", "backend", "peers"}) {
    if (context.contains(field)) facts.push_back(context[field].get<std::string>());
  }
  if (context.contains("num_cpus")) facts.push_back(fmt::format("{} CPUs", context["num_cpus"].get<int>()));
  return joined(facts);
}

}  // namespace

double Repetitions::quantile(double share) const {
  const double position = share * static_cast<double>(sorted.size() - 1);
  const auto below = static_cast<std::size_t>(position);
  return std::lerp(sorted[below], sorted[std::min(below + 1, sorted.size() - 1)],
                   position - static_cast<double>(below));
}

BenchmarkRows::BenchmarkRows(std::string file_name, const Json& saved)
    : name(std::move(file_name)), machine(machine_in(saved.at("context"))) {
  for (const Json& row : saved.at("benchmarks")) {
    if (row.at("run_type") != "iteration" || row.value("error_occurred", false)) continue;
    rows[parts_of(row.at("name"))].sorted.push_back(nanoseconds_of(row));
  }
  if (rows.empty()) throw std::invalid_argument("it has no timed repetitions");
  for (auto& row : rows) std::ranges::sort(row.second.sorted);
}

}  // namespace covey::app
