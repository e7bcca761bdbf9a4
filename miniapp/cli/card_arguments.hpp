#pragma once

#include <fmt/ranges.h>

#include "card/cases.hpp"
#include "cli/parsing.hpp"

namespace covey::app {

/// The arguments of `card`, as typed.
class CardArguments {
 public:
  void add_to(CLI::App& command) {
    command.allow_extras();
    add_option(command, "--output", output_, "NAME",
               "Write NAME.json, NAME.csv, NAME.md and NAME.html (default: card)");
    command.add_flag("--quick", quick_, "Small sizes and short timings: about a minute");
    add_option(command, "--sizes", sizes_, "LIST", "Numbers of samples (default: 1e3,1e4,1e5,1e6)");
    add_option(command, "--configuration", configurations_, "LIST",
               fmt::format("{}", fmt::join(configuration_names, ", ")));
    add_option(command, "--section", sections_, "LIST", fmt::format("{}", fmt::join(section_names, ", ")));
    add_option(command, "--variant", variants_, "LIST", "Only these variants");
    add_option(command, "--policy", policies_, "LIST", "Only these policies (default: range,team)");
    add_option(command, "--time-limit", time_limit_, "SECONDS",
               "Time a contender only once if it takes longer (default: 10)");
    add_option(command, "--peers", peer_program_, "PROGRAM", "Add the peers that this program serves");
    add_option(command, "--peer", peers_, "LIST", "Only these peers");
  }

  CardOptions options(const Names& kokkos_options) const {
    CardOptions options = quick_ ? CardOptions::quick() : CardOptions{};
    options.kokkos_options = kokkos_options;
    if (!output_.empty()) options.output = output_;
    if (!sizes_.empty()) {
      options.sizes.clear();
      options.has_node_sizes = false;
    }
    for (const std::string& size : split(sizes_))
      options.sizes.push_back(parse_count("--sizes", size, 100'000'000));
    if (!configurations_.empty()) {
      options.configurations =
          parse_list<Configuration>("configuration", configurations_, configuration_names);
    }
    if (!sections_.empty()) options.sections = parse_list<CardSection>("section", sections_, section_names);
    if (!variants_.empty()) options.variants = parse_variants(variants_);
    if (!policies_.empty()) options.policies = parse_list<Policy>("policy", policies_, policy_names);
    if (!time_limit_.empty()) options.method.time_limit = parse_count("--time-limit", time_limit_, 1'000'000);
    if (!peers_.empty() && peer_program_.empty()) throw InputError("--peer has no effect without --peers");
    options.peer_program = peer_program_;
    options.peers = split(peers_);
    return options;
  }

 private:
  static Names split(const std::string& list) {
    return list.empty() ? Names{} : CLI::detail::split(list, ',');
  }

  bool quick_ = false;
  std::string output_, sizes_, configurations_, sections_, variants_, policies_, time_limit_, peer_program_,
      peers_;
};

}  // namespace covey::app
