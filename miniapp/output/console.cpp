#include "output/console.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <thread>

#include "cluster/job.hpp"
#include "cluster/launcher.hpp"
#include "covey/detail/ensemble/schema.hpp"
#include "covey/detail/io/hdf5_results.hpp"
#include "covey/detail/session/report.hpp"
#include "covey/detail/session/run_rules.hpp"
#include "output/energy.hpp"
#include "process/streams.hpp"

namespace covey::app {
namespace {

std::string counted(std::int64_t count, std::string_view one, std::string_view many) {
  return fmt::format("{} {}", count_text(count), count == 1 ? one : many);
}

std::string statuses_text(const Summary& summary) {
  Names parts;
  for (std::size_t k = 0; k < status_count; ++k) {
    const std::int64_t count = summary.status_counts[k];
    if (count > 0) parts.push_back(fmt::format("{} {}", count_text(count), status_names[k]));
  }
  return parts.empty() ? "none" : joined(parts);
}

std::string method_text(const Solver& method) {
  if (!method.is_adaptive())
    return fmt::format("{}{} with dt {}", name_of(method.scheme),
                       method.linear ? " by its one-step matrix" : "", method.dt);
  if (method.allowed_error > 0)
    return fmt::format("{}, each sample to within {} of its size", name_of(method.scheme),
                       method.allowed_error);
  if (method.scales_atol)
    return fmt::format("{} with rtol {}, and atol by each state's size", name_of(method.scheme), method.rtol);
  return fmt::format("{} with rtol {} and atol {}", name_of(method.scheme), method.rtol, method.atol);
}

void print_steps_and_stops(const Layout& layout, const Summary& summary) {
  if (layout.adaptive) {
    print_field("steps", fmt::format("{} accepted, {} rejected", count_text(summary.sample_steps),
                                     count_text(summary.rejected_steps)));
  }
  Names stops;
  for (std::size_t k = 0; k < layout.stops.size(); ++k) {
    stops.push_back(count_text(summary.stop_counts[k]) + ' ' + layout.stops[k]);
  }
  if (!stops.empty()) print_field("stops", joined(stops));
}

std::string verdict_text(const RunSpec& deck, const std::optional<Verdict>& verdict) {
  if (!verdict) return fmt::format("not verified: the {} model has no reference", deck.model);
  if (verdict->says_nothing()) return "not verified: every sample is beyond the reference's reach";
  if (!verdict->passed()) return fmt::format("FAILED for {}", counted(verdict->failed, "sample", "samples"));
  const std::string scope = verdict->unchecked == 0
                                ? "every sample verified"
                                : fmt::format("{} verified, and {} beyond the reference's reach",
                                              count_text(verdict->checked), count_text(verdict->unchecked));
  return fmt::format("passed: {}; the worst error is {:.2g} of its tolerance", scope, verdict->worst_error);
}

std::string balance_text(const std::vector<RankWork>& ranks) {
  const auto over_mean = [&](auto figure) {
    double total = 0;
    double most = 0;
    for (const RankWork& rank : ranks) {
      total += static_cast<double>(rank.*figure);
      most = std::max(most, static_cast<double>(rank.*figure));
    }
    return total > 0 ? most * static_cast<double>(ranks.size()) / total : 1;
  };
  return fmt::format("no rank took more than {:.3f} of the mean steps, or {:.2f} of the mean time",
                     over_mean(&RankWork::executed_steps), over_mean(&RankWork::seconds));
}

void print_statistics(const std::string& name, const Summary& summary, std::size_t column) {
  constexpr std::array half{0.5};
  const auto [value, median, no_bins] = summary.describe(column, half, 0);
  if (value.count == 0) return;
  print_field(
      "  " + name,
      fmt::format("mean {:.6g} +- {:.2g}, std {:.6g}, median {:.6g}, from {:.6g} to {:.6g}", value.mean,
                  value.standard_error(), value.std, median[0].value, value.min, value.max));
}

void print_columns(const Layout& layout, const Summary& summary) {
  constexpr std::size_t most_lines = 24;
  if (summary.columns() == 0) return;
  std::size_t lines = 0;
  for (std::size_t position = 0; const SchemaColumn& column : schema_of(layout, column_use::summarised)) {
    // Saved times and kept firings would bury the rest.
    if (column.name.find('@') == std::string::npos && ++lines <= most_lines)
      print_statistics(column.name, summary, position);
    ++position;
  }
  if (lines > most_lines) print_field("", fmt::format("and {} more, which --report has", lines - most_lines));
}

}  // namespace

std::string seconds_text(double seconds) {
  if (seconds < 0.9995e-3) return fmt::format("{:.3g} us", seconds * 1e6);
  if (seconds < 0.9995) return fmt::format("{:.3g} ms", seconds * 1e3);
  return fmt::format("{:.2f} s", seconds);
}

std::string seconds_text(double seconds, const std::vector<double>& timings) {
  if (timings.size() < 2) return seconds_text(seconds) + " (timed once)";
  const auto [least, most] = std::ranges::minmax(timings);
  const auto number_and_unit = [](double value) {
    const std::string text = seconds_text(value);
    return std::pair(text.substr(0, text.find(' ')), text.substr(text.find(' ')));
  };
  const std::string unit = number_and_unit(seconds).second;
  const auto [low, low_unit] = number_and_unit(least);
  const auto [high, high_unit] = number_and_unit(most);
  if (low_unit == unit && high_unit == unit)
    return fmt::format("{} ({} to {})", seconds_text(seconds), low, high);
  return fmt::format("{} ({} to {})", seconds_text(seconds), seconds_text(least), seconds_text(most));
}

std::string repeats_text(const std::vector<double>& seconds) {
  if (seconds.size() < 2) return "";
  const auto [least, most] = std::ranges::minmax(seconds);
  return fmt::format(" (the median of {} repeats, from {} to {})", seconds.size(), seconds_text(least),
                     seconds_text(most));
}

std::string shape_text(const LaunchShape& shape) {
  Names parts;
  if (shape.team_size > 0) parts.push_back(fmt::format("team size {}", shape.team_size));
  if (shape.vector_length > 0) parts.push_back(fmt::format("vector length {}", shape.vector_length));
  if (shape.chunk_size > 0) parts.push_back(fmt::format("chunks of {}", shape.chunk_size));
  if (shape.schedule != LoopSchedule::automatic)
    parts.push_back(fmt::format("{} schedule", name_of(shape.schedule)));
  return joined(parts);
}

std::string version_text() {
  const Build build = this_build();
  return fmt::format("covey {} ({})\nKokkos {}, {} back end, SIMD width {}; {} MPI, {} HDF5\n{} {}",
                     build.version, build.revision, build.kokkos_version, build.backend, build.simd_width,
                     has_mpi ? "with" : "without", objection_to_hdf5().empty() ? "with" : "without",
                     build.compiler, build.flags);
}

void warn(const std::string& message) {
  if (world().is_root()) print_error("covey: " + message + '\n');
}

void warn_of_slow_setup(const Machine& machine) {
  const Build build = this_build();
  if (machine.simd_width > build.simd_width) {
    warn(fmt::format(
        "warning: this CPU has vectors of {} float64 lanes, and this build uses {}; for full speed, build "
        "covey "
        "for this CPU: with -march=native, a Kokkos that has -DKokkos_ARCH_NATIVE=ON, or this Spack target",
        machine.simd_width, build.simd_width));
  }
  std::string placement = machine.placement.crowding;
  // mpirun binds without being asked. Whoever names the threads has chosen how many cores to use.
  const bool is_threaded = build.on_cpu && build.backend != "Serial";
  if (placement.empty() && is_threaded && launched_by_mpirun() && std::getenv("OMP_NUM_THREADS") == nullptr) {
    placement = machine.placement.idle_cores(static_cast<int>(std::thread::hardware_concurrency()));
  }
  if (!placement.empty()) warn("warning: " + placement);
}

void warn_of(const Names& warnings) {
  for (const std::string& warning : warnings) warn("warning: " + warning);
}

void warn_of_failed_samples(const RunSpec& deck, const Summary& summary) {
  for (const std::string& failure : failure_warnings(summary, deck.method.max_steps)) warn(failure);
}

codegen::Waiting compile_notice() {
  return [has_said = std::make_shared<bool>(false)] {
    if (!std::exchange(*has_said, true))
      print_field("compiling", "the equations; later runs will find them in the cache");
  };
}

void print_field(std::string_view label, const std::string& text) {
  print_out(fmt::format("{:<10} {}\n", label, text));
}

void print_machine(const Machine& machine) {
  const Build build = this_build();
  const std::string simd = build.on_cpu ? fmt::format(", SIMD width {}", build.simd_width) : "";
  print_field("machine", fmt::format("{}: Kokkos {} {}, {}{}", machine.device, build.kokkos_version,
                                     build.backend, counted(machine.threads, "thread", "threads"), simd));
  if (const std::vector<Seat>& seats = machine.placement.seats; seats.size() > 1) {
    std::set<std::string> hosts;
    for (const Seat& seat : seats) hosts.insert(seat.host);
    print_field("ranks", fmt::format("{} like that, on {}", count_text(std::ssize(seats)),
                                     counted(std::ssize(hosts), "host", "hosts")));
  }
}

void print_problem(const RunSpec& deck) {
  print_field("problem", fmt::format("{}: {}, {}, {}, {}", deck.name, deck.model,
                                     counted(deck.samples.size, "sample", "samples"),
                                     method_text(deck.method), name_of(deck.precision)));
  if (deck.sample_file && !deck.sample_file->ignored().empty()) {
    constexpr std::size_t most_shown = 8;
    Names titles;
    for (const std::string& title : deck.sample_file->ignored()) {
      if (titles.size() <= most_shown)
        titles.push_back(titles.size() < most_shown ? in_quotes(title) : "...");
    }
    print_field("ignored", "columns " + joined(titles));
  }
  warn_of(deck.warnings);
}

void print_outcome(const RunSpec& deck, const Outcome& outcome, double ceiling, const Json& energy) {
  const RunReport& run = outcome.run;
  print_field("loop", fmt::format("{}{}, {} policy, {}, slot fill {:.1f}%", name_of(run.variant),
                                  deck.loop.variant == Variant::automatic ? " (picked by auto)" : "",
                                  name_of(run.policy), counted(run.launches, "launch", "launches"),
                                  100 * run.slot_fill()));
  if (const std::string shape = shape_text(run.shape); !shape.empty()) print_field("launch", shape);
  if (run.model_code != ModelCode::built_in) {
    print_field("model", run.model_code == ModelCode::both ? "interpreted at first, and then compiled"
                                                           : std::string(name_of(run.model_code)));
  }
  print_field("samples", fmt::format("{}; checksum {}", statuses_text(outcome.summary),
                                     checksum_text(outcome.summary.checksum)));
  print_columns(deck.layout, outcome.summary);
  print_steps_and_stops(deck.layout, outcome.summary);
  print_field("check", verdict_text(deck, outcome.verdict));
  if (outcome.findings && outcome.findings->accuracy.checked > 0) {
    const Accuracy& accuracy = outcome.findings->accuracy;
    print_field("accuracy",
                fmt::format("{} solved again, {} in doubt; the worst error is {:.2g} of the size of {}",
                            counted(accuracy.checked, "sample", "samples"), accuracy.doubtful, accuracy.worst,
                            printable(accuracy.worst_column)));
  }
  if (outcome.resumed_steps() > 0) {
    print_field("resumed", counted(outcome.resumed_steps(), "step", "steps") + " from the checkpoint");
  }
  if (!outcome.valid() || (outcome.resumed_steps() > 0 && run.sample_steps == 0)) return;
  if (outcome.ranks.size() > 1) print_field("balance", balance_text(outcome.ranks));
  print_field("time", fmt::format("{} for {} useful steps{}", seconds_text(run.seconds),
                                  count_text(run.sample_steps), repeats_text(outcome.repeat_seconds)));
  print_field("rate", fmt::format("{:.3g} sample-steps/s, {:.1f}% of the measured ceiling ({:.3g})",
                                  outcome.rate(), 100 * outcome.rate() / ceiling, ceiling));
  print_energy(energy);
  print_figure_of_merit(deck, outcome);
}

void print_figure_of_merit(const RunSpec& deck, const Outcome& outcome) {
  if (const std::optional<double> figure = outcome.figure_of_merit())
    print_field("FOM", fmt::format("{:.6e} sample-steps a second; {}", *figure,
                                   run_rules_text(broken_run_rules(deck, outcome))));
}

}  // namespace covey::app
