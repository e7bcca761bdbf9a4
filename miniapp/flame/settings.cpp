#include "flame/settings.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cmath>

#include "cluster/job.hpp"
#include "covey/detail/base/error.hpp"
#include "covey/detail/base/limits.hpp"
#include "covey/detail/deck/keys.hpp"
#include "covey/detail/ensemble/compatibility.hpp"
#include "covey/detail/session/capacity.hpp"
#include "covey/detail/session/report.hpp"
#include "covey/detail/session/run_rules.hpp"
#include "flame/block.hpp"
#include "flame/survey.hpp"

namespace covey::flame {
namespace {

constexpr int longest_side = 1 << 20;
constexpr int most_steps = 1'000'000'000;

/// The keys of [solver] and [loop] are a deck's, so the library's table reads and writes them, on this.
RunSpec spec_of(const Problem& problem) {
  RunSpec spec;
  spec.ranks = app::world();
  spec.layout.states.assign(state_names.begin(), state_names.end());
  spec.samples.size = problem.cell_count();
  spec.method = problem.method;
  spec.loop = problem.loop;
  return spec;
}

/// A rank's cells are one batch, so it has no `batch_size`.
Names loop_keys() {
  constexpr std::string_view section = "loop.";
  Names keys;
  for (const std::string& path : key_paths()) {
    if (path.starts_with(section) && path != "loop.batch_size") keys.push_back(path.substr(section.size()));
  }
  return keys;
}

Pair read_cells(const Section& grid, Pair fallback) {
  grid.refuse_keys_but({"cells"});
  if (!grid.has("cells")) return fallback;
  const toml::array* sides = grid.find("cells")->as_array();
  Pair cells{};
  for (const int axis : {0, 1}) {
    const std::int64_t side =
        sides != nullptr && sides->size() == 2 ? as_integer((*sides)[axis]).value_or(0) : 0;
    if (side < shortest_side || side > longest_side) {
      grid.fail("cells",
                fmt::format("it must be two whole numbers from {} to the limit of {}, as in [256, 256]",
                            shortest_side, longest_side));
    }
    cells[axis] = static_cast<int>(side);
  }
  return cells;
}

void read_solver_and_loop(const Section& root, Problem& problem) {
  const Section solver = root.section("solver");
  const Section loop = root.section("loop");
  solver.refuse_keys_but({"rtol", "atol"});
  loop.refuse_keys_but(loop_keys());
  problem.method.rtol = solver.number("rtol").value_or(problem.method.rtol);
  problem.method.atol = solver.number("atol").value_or(problem.method.atol);
  if (const SolverFault fault = fault_in(problem.method, /*float32=*/false); !fault.key.empty())
    solver.fail(solver.has(fault.key) ? fault.key : solver.keys().at(0), fault.cause);
  RunSpec spec = spec_of(problem);
  read_keys(root, spec);
  if (spec.loop.variant == Variant::binned)
    loop.fail("variant", refusal_of(Trait::binned, Trait::adaptive_method));
  problem.loop = spec.loop;
}

}  // namespace

Problem read_problem(const std::vector<Override>& settings) {
  // The library reads only keys that have a section, so the others stand in one of their own.
  toml::table table;
  toml::table unsectioned{{"flame", toml::table()}};
  for (const auto& [key, value, origin] : settings) {
    const bool has_section = key.empty() || key.find('.') != std::string::npos;
    apply_override(has_section ? table : unsectioned, {has_section ? key : "flame." + key, value, origin});
  }
  const Section root(table, "");
  const Section top(*unsectioned["flame"].as_table(), "");
  root.refuse_keys_but({"grid", "solver", "loop"}, "section");
  // The keys with a section are here for the message, which lists these.
  top.refuse_keys_but({"steps", "balance", "grid.cells", "solver.rtol", "solver.atol"});
  if (const Section loop = root.section("loop"); loop.has("balance"))
    loop.fail("balance", "the flame's key is `balance`, without a section");
  Problem problem;
  problem.cells = read_cells(root.section("grid"), problem.cells);
  problem.steps = static_cast<int>(top.integer("steps", 1, most_steps).value_or(problem.steps));
  problem.balance = top.boolean("balance").value_or(problem.balance);
  read_solver_and_loop(root, problem);
  block_of(problem.cells, app::world().size(), 0);
  return problem;
}

void check_memory(const Problem& problem, const app::Machine& machine) {
  // Two fields, two copies on the host, and the integrator's planes, which take about as much as two more.
  constexpr int copies = 6;
  RunSpec spec = spec_of(problem);
  spec.may_keep_values = false;
  const std::int64_t share = (problem.cell_count() + spec.ranks.size() - 1) / spec.ranks.size();
  const std::string objection =
      share > limits::batch_size
          ? fmt::format("is beyond the limit of {} cells a rank", count_text(limits::batch_size))
          : objection_to_batch(spec, machine.ranks_on_host, machine.ranks_on_gpu, share, copies);
  if (!objection.empty()) {
    throw InputError(fmt::format("grid.cells = [{}, {}]: the flame {}; give fewer cells or more ranks",
                                 problem.cells[0], problem.cells[1], objection));
  }
}

Json settings_json(const Problem& problem) {
  const RunSpec spec = spec_of(problem);
  Json json{{"model", {{"name", "flame"}}},
            {"grid", {{"cells", problem.cells}}},
            {"steps", problem.steps},
            {"balance", problem.balance}};
  const auto write = [&](const std::string& section, const Names& keys) {
    for (const std::string& key : keys) {
      if (Json value = find_key(fmt::format("{}.{}", section, key))->write(spec); !value.is_null())
        json[section][key] = std::move(value);
    }
  };
  write("solver", {"method", "rtol", "atol", "precision"});
  write("loop", loop_keys());
  return json;
}

Names unused_key_warnings(const Problem& problem, const RunReport& loop) {
  const RunSpec spec = spec_of(problem);
  Names keys = unused_loop_keys(spec);
  std::ranges::copy(unused_shape_keys(spec, loop.shape), std::back_inserter(keys));
  return covey::unused_key_warnings(keys, loop.variant, loop.policy);
}

Names broken_run_rules(const Problem& problem, int repeats) {
  const Problem rule;
  const auto [nx, ny] = problem.cells;
  Names broken;
  if (nx != ny || nx < rule.cells[0] || !std::has_single_bit(static_cast<unsigned>(nx)))
    broken.push_back(
        fmt::format("the grid is no square whose side is a power of two from {} on", rule.cells[0]));
  if (problem.steps != rule.steps) broken.push_back(fmt::format("steps is not {}", rule.steps));
  if (problem.method.rtol != rule.method.rtol || problem.method.atol != rule.method.atol)
    broken.emplace_back("the tolerances are changed");
  std::ranges::copy(broken_common_rules(repeats, least_repeats), std::back_inserter(broken));
  return broken;
}

}  // namespace covey::flame
