#include "covey/capi/settings.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <cmath>

#include "covey/base/error.hpp"
#include "covey/base/limits.hpp"
#include "covey/base/text.hpp"

namespace covey::capi {
namespace {

struct Setting {
  const std::string& key;
  const std::string& text;

  [[noreturn]] void fail(const std::string& cause) const {
    throw InputError(fmt::format("{} = {}: {}", key, in_quotes(text), cause));
  }

  double number() const {
    double value = 0;
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
    if (error != std::errc() || end != text.data() + text.size()) fail("it must be a number");
    return value;
  }

  int count(int least, std::int64_t most) const {
    const double value = number();
    if (value != std::floor(value) || value < least || value > static_cast<double>(most))
      fail(fmt::format("it must be a whole number from {} to {}", least, most));
    return static_cast<int>(value);
  }

  template <class Enum, std::size_t N>
  Enum choice(const std::array<std::string_view, N>& names) const {
    const auto* found = std::ranges::find(names, text);
    if (found == names.end()) throw InputError(unknown_name(key, text, Names(names.begin(), names.end())));
    return static_cast<Enum>(found - names.begin());
  }
};

}  // namespace

void Settings::set(const std::string& key, const std::string& value) {
  constexpr int most_steps = LoopOptions::most_steps_per_launch;
  const Setting setting{key, value};
  const std::map<std::string, std::function<void()>> setters{
      {"solver.method", [&] { solver_.scheme = setting.choice<Scheme>(scheme_names); }},
      {"solver.dt", [&] { solver_.dt = setting.number(); }},
      {"solver.rtol", [&] { solver_.rtol = setting.number(); }},
      {"solver.atol", [&] { solver_.atol = setting.number(); }},
      {"solver.max_dt", [&] { solver_.max_dt = setting.number(); }},
      {"solver.max_steps", [&] { solver_.max_steps = setting.count(0, limits::steps); }},
      {"solver.linear",
       [&] { solver_.linear = setting.choice<bool>(std::array<std::string_view, 2>{"false", "true"}); }},
      {"solver.precision",
       [&] { is_float32_ = setting.choice<bool>(std::array<std::string_view, 2>{"float64", "float32"}); }},
      {"loop.variant",
       [&] {
         const auto variant = setting.choice<Variant>(all_variant_names);
         if (const std::string objection = objection_to(variant); !objection.empty()) setting.fail(objection);
         loop_.variant = variant;
       }},
      {"loop.policy", [&] { loop_.policy = setting.choice<Policy>(policy_names); }},
      {"loop.steps_per_launch",
       [&] {
         loop_.steps_per_launch = value == "auto" ? LoopOptions::adaptive : setting.count(1, most_steps);
       }},
      {"loop.compact_every", [&] { loop_.compact_every = setting.count(1, most_steps); }},
      {"loop.launches_per_graph",
       [&] { loop_.launches_per_graph = setting.count(1, LoopOptions::most_launches_per_graph); }},
      {"loop.team_size", [&] { loop_.team_size = setting.count(1, LoopOptions::largest_team); }},
      {"loop.vector_length",
       [&] {
         const int length = setting.count(1, LoopOptions::longest_vector);
         if (!is_vector_length(length)) setting.fail(vector_length_rule);
         loop_.vector_length = length;
       }},
      {"loop.chunk_size", [&] { loop_.chunk_size = setting.count(1, LoopOptions::largest_chunk); }},
      {"loop.schedule", [&] { loop_.schedule = setting.choice<LoopSchedule>(schedule_names); }}};
  if (!setters.contains(key)) {
    Names known;
    for (const auto& setter : setters) known.push_back(setter.first);
    throw InputError(unknown_name("setting", key, known));
  }
  setters.at(key)();
  given_[key] = value;
}

Solver Settings::solver() const {
  Solver solver = solver_;
  if (solver.is_adaptive()) {
    if (!given_.contains("solver.max_steps")) solver.max_steps = default_adaptive_steps;
    if (loop_.variant == Variant::binned) throw InputError(binned_needs_counts);
  } else {
    for (const std::string key : {"solver.rtol", "solver.atol", "solver.max_dt"}) {
      if (given_.contains(key))
        Setting{key, given_.at(key)}.fail("it has no effect on rk4, whose step is fixed");
    }
    if (!given_.contains("solver.dt")) throw InputError("solver.dt is missing: rk4 needs its step");
  }
  if (const SolverFault fault = fault_in(solver, is_float32_); !fault.key.empty())
    throw InputError(fmt::format("solver.{} = {}: {}", fault.key, fault.value, fault.cause));
  return solver;
}

}  // namespace covey::capi
