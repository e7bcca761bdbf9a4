// The command line: it only turns arguments into a call of one of commands/.

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <sstream>

#include "cli/card_arguments.hpp"
#include "cluster/job.hpp"
#include "cluster/signals.hpp"
#include "commands/commands.hpp"
#include "covey/detail/base/error.hpp"
#include "covey/detail/cluster/agreement.hpp"
#include "covey/detail/io/hdf5_results.hpp"
#include "output/console.hpp"
#include "problems/installed_files.hpp"
#include "process/streams.hpp"

namespace covey::app {
namespace {

/// The arguments of `run`, `compare` and `flame`, as typed.
struct Arguments {
  std::string deck;
  Names settings;
  std::string variant;
  std::string policy;
  std::string output;
  std::string report;
  std::string repeat = "1";
  std::string checkpoint;
  std::string checkpoint_every;
  Names sweeps;
  std::string csv;
  std::string plot;
};

void add_settings(CLI::App& command, Arguments& arguments,
                  const std::string& help = "Set any deck key, as in ensemble.samples=1e6") {
  command.allow_extras();
  command.add_option("--set", arguments.settings, help + "; repeatable")
      ->type_name("KEY=VALUE")
      ->allow_extra_args(false);
}

void add_timing_options(CLI::App& command, Arguments& arguments) {
  add_option(command, "--report", arguments.report, "FILE.json", "Write the JSON report");
  add_option(command, "--repeat", arguments.repeat, "R", "Integrate R times and report the median time");
}

void add_loop_options(CLI::App& command, Arguments& arguments) {
  add_option(command, "--variant", arguments.variant, "NAME",
             fmt::format("{}", fmt::join(all_variant_names, ", ")));
  add_option(command, "--policy", arguments.policy, "NAME", fmt::format("{}", fmt::join(policy_names, ", ")));
}

void add_flame_options(CLI::App& command, Arguments& arguments) {
  add_settings(command, arguments,
               "Set grid.cells=[NX,NY], steps, balance, solver.rtol, solver.atol or a key of loop");
  add_timing_options(command, arguments);
  add_loop_options(command, arguments);
  add_option(command, "--plot", arguments.plot, "FILE.html",
             "Write a page with maps of the temperature and the cost");
}

void add_run_options(CLI::App& command, Arguments& arguments) {
  add_settings(command, arguments);
  add_timing_options(command, arguments);
  add_loop_options(command, arguments);
  add_option(command, "--output", arguments.output, "FILE", "Write each sample's result, as .csv or .h5");
  add_option(command, "--plot", arguments.plot, "FILE.html", "Write a page with plots of the results");
  add_option(command, "--checkpoint", arguments.checkpoint, "FOLDER",
             "Save there, also on SIGUSR1 or SIGTERM; resume from it if it exists");
  add_option(command, "--checkpoint-every", arguments.checkpoint_every, "SECONDS",
             fmt::format("The time between saves (default: {})", RunOptions{}.checkpoint_every));
}

void add_compare_options(CLI::App& command, Arguments& arguments) {
  add_settings(command, arguments);
  add_timing_options(command, arguments);
  add_option(command, "--variant", arguments.variant, "LIST", "Only these variants, with commas between");
  add_option(command, "--policy", arguments.policy, "LIST", "Only these policies (default: range,team)");
  command.add_option("--sweep", arguments.sweeps, "Run with each of these values of a deck key; repeatable")
      ->type_name("KEY=a,b,c")
      ->allow_extra_args(false);
  add_option(command, "--csv", arguments.csv, "FILE.csv", "Write the table as CSV");
}

RunOptions options_from(const Arguments& arguments, const Names& kokkos_options) {
  RunOptions options{find_deck(arguments.deck),
                     {},
                     arguments.output,
                     arguments.report,
                     parse_count("--repeat", arguments.repeat, 1'000'000),
                     kokkos_options};
  for (const std::string& setting : arguments.settings) {
    const std::size_t equals = setting.find('=');
    if (equals == std::string::npos) {
      throw InputError(
          fmt::format("--set {}: it must be KEY=VALUE, as in ensemble.samples=1e6", in_quotes(setting)));
    }
    options.overrides.push_back({setting.substr(0, equals), setting.substr(equals + 1), "--set"});
  }
  return options;
}

/// For a command that runs one variant and policy.
RunOptions options_of_one_run(const Arguments& arguments, const Names& kokkos_options) {
  RunOptions options = options_from(arguments, kokkos_options);
  if (!arguments.variant.empty())
    options.overrides.push_back({"loop.variant", arguments.variant, "--variant"});
  if (!arguments.policy.empty()) options.overrides.push_back({"loop.policy", arguments.policy, "--policy"});
  options.plot = arguments.plot;
  return options;
}

int start_flame(const Arguments& arguments, const Names& kokkos_options) {
  if (!arguments.output.empty()) throw InputError("--output has no effect on flame; use it with run");
  if (!arguments.checkpoint.empty() || !arguments.checkpoint_every.empty())
    throw InputError("--checkpoint has no effect on flame; use it with run");
  return run_flame(options_of_one_run(arguments, kokkos_options));
}

int start_run(const Arguments& arguments, const Names& kokkos_options) {
  RunOptions options = options_of_one_run(arguments, kokkos_options);
  options.checkpoint = arguments.checkpoint;
  if (!arguments.checkpoint_every.empty()) {
    if (options.checkpoint.empty()) throw InputError("--checkpoint-every has no effect without --checkpoint");
    options.checkpoint_every = parse_seconds("--checkpoint-every", arguments.checkpoint_every);
  }
  if (!options.checkpoint.empty() && options.repeats > 1) {
    throw InputError("--repeat cannot be used with --checkpoint, which does each step only once");
  }
  return run(options);
}

int start_compare(const Arguments& arguments, const Names& kokkos_options) {
  if (!arguments.output.empty()) throw InputError("--output has no effect on compare; use it with run");
  if (!arguments.plot.empty()) throw InputError("--plot has no effect on compare; use it with run");
  if (!arguments.checkpoint.empty() || !arguments.checkpoint_every.empty()) {
    throw InputError("--checkpoint has no effect on compare; use it with run");
  }
  CompareOptions comparison{{}, {}, {}, arguments.csv};
  if (!arguments.variant.empty()) comparison.variants = parse_variants(arguments.variant);
  if (!arguments.policy.empty())
    comparison.policies = parse_list<Policy>("policy", arguments.policy, policy_names);
  for (const std::string& sweep : arguments.sweeps) comparison.sweeps.push_back(Sweep::parse(sweep));
  // A deck of that name wins.
  if (arguments.deck != "flame" || world().any(std::filesystem::is_regular_file("flame")))
    return compare(options_from(arguments, kokkos_options), comparison);
  Arguments without_deck = arguments;
  without_deck.deck.clear();
  return compare_flame(options_from(without_deck, kokkos_options), comparison);
}

/// `words` have been parsed, and `complaint` says what is wrong with them. The ranks must join even then, so
/// that one of them says it.
void join_job(const Names& words, const std::string& complaint, bool saves_checkpoint) {
  // MPI can take long to start.
  std::optional<StopDeadline> deadline;
  if (saves_checkpoint) deadline.emplace(end_before_integration());
  start_job();
  require_same_arguments(world(), words);
  if (!complaint.empty()) throw InputError(complaint);
}

/// Lost output fails a command only if that was all it had to give.
int with_console_checked(int status, bool has_written_files) {
  flush_streams(stop_requested);
  const std::string failure = output_failure();
  if (failure.empty()) return status;
  const bool is_harmless = has_written_files || status != exit_done;
  warn(fmt::format("{}cannot write to standard output: {}", is_harmless ? "warning: " : "", failure));
  flush_streams(stop_requested);
  return is_harmless ? status : exit_failed;
}

int dispatch(Names words) {
  const auto is_ours = [](const std::string& word) { return !word.starts_with("--kokkos-"); };
  const auto passed_on = std::ranges::stable_partition(words, is_ours);
  const Names kokkos_options(passed_on.begin(), passed_on.end());
  words.erase(passed_on.begin(), passed_on.end());

  Arguments arguments;
  CLI::App covey(
      "covey integrates many small, independent ODEs. With no command, it runs and verifies the\n"
      "headline problem: a million damped oscillators of 10 to 1000 RK4 steps each.",
      "covey");
  covey.footer(
      "Kokkos's own --kokkos-* options pass through.\n"
      "Exit status: 0 done, 1 the run or its verification failed, 2 bad input,\n"
      "75 saved a checkpoint and stopped early.");
  covey.set_version_flag("--version", version_text());
  covey.require_subcommand(0, 1);
  add_run_options(covey, arguments);

  CLI::App& run_command = *covey.add_subcommand("run", "Integrate one ensemble");
  add_run_options(run_command, arguments);
  CLI::App& compare_command =
      *covey.add_subcommand("compare", "Run every variant and policy on one deck, or on flame");
  add_compare_options(compare_command, arguments);
  CLI::App& compile_command = *covey.add_subcommand("compile", "Compile a deck's equations ahead of time");
  add_settings(compile_command, arguments);
  CLI::App& emit_command = *covey.add_subcommand("emit", "Write a deck's equations as a C++ header");
  add_settings(emit_command, arguments);
  add_option(emit_command, "--output", arguments.output, "FILE.hpp", "The header");
  emit_command.get_option("--output")->required();
  for (CLI::App* command : {&run_command, &compare_command, &compile_command, &emit_command}) {
    command->add_option("DECK", arguments.deck, "A TOML deck, or the name of one that covey decks lists")
        ->type_name("")
        ->required()
        ->check(not_empty);
    command->set_version_flag("--version", version_text());
  }

  CLI::App& flame_command =
      *covey.add_subcommand("flame", "Run and verify a hydrogen flame, the second benchmark");
  add_flame_options(flame_command, arguments);

  CardArguments card_arguments;
  CLI::App& card_command =
      *covey.add_subcommand("card", "Run the whole benchmark; write JSON, CSV, Markdown and HTML");
  card_arguments.add_to(card_command);
  Names files;
  std::string html;
  CLI::App& report_command = *covey.add_subcommand("report", "Put saved cards or reports side by side");
  report_command.add_option("FILE", files, "JSON files; ratios are against the first")->type_name("");
  bool with_references = false;
  report_command.add_flag("--reference", with_references, "Add the figures of merit of known machines");
  add_option(report_command, "--output", html, "FILE.html", "Also write a page with charts");
  add_option(report_command, "--csv", arguments.csv, "FILE.csv", "Also write every timing as CSV");
  const CLI::App& decks_command = *covey.add_subcommand("decks", "List the example decks");
  const CLI::App& serve_command = *covey.add_subcommand("serve")->group("");  // for `card` alone
  // The commands have inherited the footer as it was.
  covey.footer(
      "Examples:\n"
      "  covey --repeat 5                           the benchmark, under its run rules\n"
      "  covey run pendulum --plot pendulum.html    an example deck; covey decks lists them\n"
      "  covey run my.toml --output results.csv     a deck of your own\n\n" +
      covey.get_footer());

  std::string complaint;
  try {
    covey.parse(Names(words.rbegin(), words.rend()));  // as CLI11 takes them
  } catch (const CLI::Success& request) {
    // Help and the version need no other rank, and so work under any launcher.
    std::ostringstream text;
    covey.exit(request, text);
    if (speaks_for_job()) print_out(text.str());
    return with_console_checked(exit_done, false);
  } catch (const CLI::ParseError& error) {
    complaint = printable(error.what()) + "; see covey --help";
  }
  if (!arguments.checkpoint.empty()) listen_for_stop_signals();
  join_job(words, complaint, !arguments.checkpoint.empty());
  refuse_extras(covey);
  for (const CLI::App* command : covey.get_subcommands()) refuse_extras(*command);
  const bool has_own_options = card_command.parsed() || report_command.parsed() || compile_command.parsed() ||
                               emit_command.parsed() || decks_command.parsed();
  if (has_own_options && !covey.parse_order().empty()) {
    throw InputError(covey.parse_order().front()->get_name() + " has no effect before this command");
  }
  if (card_command.parsed()) return with_console_checked(card(card_arguments.options(kokkos_options)), true);
  if (report_command.parsed())
    return with_console_checked(report(files, with_references, html, arguments.csv),
                                !html.empty() || !arguments.csv.empty());
  if (compile_command.parsed())
    return with_console_checked(compile(options_from(arguments, kokkos_options)), true);
  if (emit_command.parsed()) return with_console_checked(emit(options_from(arguments, kokkos_options)), true);
  if (decks_command.parsed()) return with_console_checked(list_decks(), false);
  if (serve_command.parsed()) return serve(kokkos_options);
  auto* start = compare_command.parsed() ? start_compare : start_run;
  if (flame_command.parsed()) start = start_flame;
  const int status = start(arguments, kokkos_options);
  return with_console_checked(status, !arguments.output.empty() || !arguments.report.empty() ||
                                          !arguments.csv.empty() || !arguments.plot.empty());
}

}  // namespace
}  // namespace covey::app

int main(int argc, char** argv) {
  using namespace covey::app;
  try {
    protect_streams();
    tidy_up_on_signals();
    covey::prepare_hdf5_for_a_program();
    const int status = dispatch({argv + 1, argv + argc});
    end_job();
    return status;
  } catch (const covey::InputError& error) {
    return fail_job(error.what(), exit_bad_input);
  } catch (const std::bad_alloc&) {
    return fail_job("out of memory; give a smaller loop.batch_size", exit_failed);
  } catch (const std::exception& error) {
    return fail_job(error.what(), exit_failed);
  }
}
