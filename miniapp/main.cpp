// The command line: it only turns arguments into a call of one of commands/.

#include <fmt/format.h>

#include <CLI/CLI.hpp>
#include <algorithm>
#include <charconv>
#include <cstdio>

#include "commands/commands.hpp"
#include "covey/base/error.hpp"
#include "output/console.hpp"

namespace covey::app {
namespace {

/// The arguments of `run` and `compare`, as typed.
struct Arguments {
  std::string deck;
  Names settings;
  std::string variant;
  std::string policy;
  std::string output;
  std::string report;
  std::string repeat = "1";
};

const CLI::Validator not_empty(
    [](const std::string& text) { return text.empty() ? "the value is empty" : ""; }, "");

void add_option(CLI::App& command, const std::string& name, std::string& value, const std::string& kind,
                const std::string& help) {
  command.add_option(name, value, help)->type_name(kind)->check(not_empty)->take_last();
}

void add_shared_options(CLI::App& command, Arguments& arguments) {
  command.allow_extras();
  command.add_option("--set", arguments.settings, "Set any deck key, as in ensemble.samples=1e6; repeatable")
      ->type_name("KEY=VALUE")
      ->allow_extra_args(false);
  add_option(command, "--report", arguments.report, "FILE.json", "Write the JSON report");
  add_option(command, "--repeat", arguments.repeat, "R", "Integrate R times and report the median time");
}

void add_run_options(CLI::App& command, Arguments& arguments) {
  add_shared_options(command, arguments);
  add_option(command, "--variant", arguments.variant, "NAME",
             fmt::format("{}", fmt::join(variant_names, ", ")));
  add_option(command, "--policy", arguments.policy, "NAME", fmt::format("{}", fmt::join(policy_names, ", ")));
  add_option(command, "--output", arguments.output, "FILE.csv", "Write each sample's result");
}

void refuse_extras(const CLI::App& command) {
  Names extras = command.remaining();
  std::erase(extras, "--");
  if (extras.empty()) return;
  const auto option =
      std::ranges::find_if(extras, [](const std::string& word) { return word.starts_with('-'); });
  Names known;
  if (option != extras.end()) {
    for (const CLI::Option* candidate : command.get_options()) {
      for (const std::string& name : candidate->get_lnames()) known.push_back("--" + name);
    }
    throw InputError(unknown_name("option", option->substr(0, option->find('=')), known));
  }
  const std::string& word = extras.front();
  for (const CLI::App* candidate : command.get_subcommands({})) known.push_back(candidate->get_name());
  if (known.empty()) throw InputError(fmt::format("unexpected argument {}", in_quotes(word)));
  if (word.ends_with(".toml"))
    throw InputError(fmt::format("to run a deck, type: covey run {}", printable(word)));
  throw InputError(unknown_name("command", word, known));
}

int parse_count(std::string_view option, const std::string& text, int most) {
  int count = 0;
  const auto [stop, error] = std::from_chars(text.data(), text.data() + text.size(), count);
  if (error != std::errc{} || stop != text.data() + text.size() || count < 1 || count > most) {
    throw InputError(
        fmt::format("{} {}: it must be a whole number from 1 to {}", option, in_quotes(text), most));
  }
  return count;
}

/// The entries of a comma list, as their positions in `names`.
template <class Enum, std::size_t N>
std::vector<Enum> parse_list(std::string_view kind, const std::string& list,
                             const std::array<std::string_view, N>& names) {
  std::vector<Enum> chosen;
  for (const std::string& entry : CLI::detail::split(list, ',')) {
    const auto* found = std::ranges::find(names, trimmed(entry));
    if (found == names.end()) throw InputError(unknown_name(kind, entry, Names(names.begin(), names.end())));
    chosen.push_back(static_cast<Enum>(found - names.begin()));
  }
  return chosen;
}

RunOptions options_from(const Arguments& arguments, const Names& kokkos_options) {
  RunOptions options{arguments.deck,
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

int start_run(const Arguments& arguments, const Names& kokkos_options) {
  RunOptions options = options_from(arguments, kokkos_options);
  if (!arguments.variant.empty())
    options.overrides.push_back({"loop.variant", arguments.variant, "--variant"});
  if (!arguments.policy.empty()) options.overrides.push_back({"loop.policy", arguments.policy, "--policy"});
  return run(options);
}

int start_compare(const Arguments& arguments, const Names& kokkos_options) {
  if (!arguments.output.empty()) throw InputError("--output has no effect on compare; use it with run");
  const std::string variants =
      arguments.variant.empty() ? fmt::format("{}", fmt::join(variant_names, ",")) : arguments.variant;
  const std::string policies = arguments.policy.empty() ? "range,team" : arguments.policy;
  return compare(options_from(arguments, kokkos_options),
                 parse_list<Variant>("variant", variants, variant_names),
                 parse_list<Policy>("policy", policies, policy_names));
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
      "Exit status: 0 done, 1 the run or its verification failed, 2 bad input.");
  covey.set_version_flag("--version", version_text());
  covey.require_subcommand(0, 1);
  add_run_options(covey, arguments);

  CLI::App& run_command = *covey.add_subcommand("run", "Integrate one ensemble");
  add_run_options(run_command, arguments);
  CLI::App& compare_command = *covey.add_subcommand("compare", "Run every variant and policy on one deck");
  add_shared_options(compare_command, arguments);
  add_option(compare_command, "--variant", arguments.variant, "LIST",
             "Only these variants, with commas between");
  add_option(compare_command, "--policy", arguments.policy, "LIST",
             "Only these policies (default: range,team)");
  for (CLI::App* command : {&run_command, &compare_command}) {
    command->add_option("DECK", arguments.deck, "A TOML deck")->type_name("")->required()->check(not_empty);
    command->set_version_flag("--version", version_text());
  }

  try {
    std::ranges::reverse(words);  // as CLI11 takes them
    covey.parse(words);
  } catch (const CLI::Success& request) {
    return covey.exit(request);
  } catch (const CLI::ParseError& error) {
    throw InputError(printable(error.what()) + "; see covey --help");
  }
  refuse_extras(covey);
  for (const CLI::App* command : covey.get_subcommands()) refuse_extras(*command);
  return compare_command.parsed() ? start_compare(arguments, kokkos_options)
                                  : start_run(arguments, kokkos_options);
}

}  // namespace
}  // namespace covey::app

int main(int argc, char** argv) {
  const auto fail = [](const char* message, int status) {
    std::fflush(stdout);
    std::fprintf(stderr, "covey: %s\n", message);
    return status;
  };
  try {
    const int status = covey::app::dispatch({argv + 1, argv + argc});
    return std::fflush(stdout) == 0 ? status
                                    : fail("cannot write to standard output", covey::app::exit_failed);
  } catch (const covey::InputError& error) {
    return fail(error.what(), covey::app::exit_bad_input);
  } catch (const std::exception& error) {
    return fail(error.what(), covey::app::exit_failed);
  }
}
