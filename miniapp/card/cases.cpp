#include "card/cases.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "flame/settings.hpp"
#include "problems/builtin_decks.hpp"

namespace covey::app {
namespace {

template <class T>
bool picked(const std::vector<T>& list, T value) {
  return list.empty() || std::ranges::find(list, value) != list.end();
}

/// Those of these contenders that the options pick, under each of their policies.
std::vector<ContenderSpec> picked_contenders(const CardOptions& options,
                                             const std::vector<ContenderSpec>& contenders) {
  std::vector<ContenderSpec> result;
  for (ContenderSpec contender : contenders) {
    if (!picked(options.variants, contender.options.variant)) continue;
    // `auto` picks its own policy, unless only one is asked for.
    const bool picks = contender.options.variant == Variant::automatic && options.policies.size() > 1;
    for (const Policy policy : picks ? std::vector{Policy::automatic} : options.policies) {
      contender.options.policy = policy;
      result.push_back(contender);
      if (policy != Policy::automatic) result.back().name += fmt::format(", {}", name_of(policy));
    }
  }
  return result;
}

std::vector<ContenderSpec> every_variant() {
  std::vector<ContenderSpec> contenders;
  for (const Variant variant : variants_of_this_build()) {
    contenders.push_back({std::string(name_of(variant)), {.variant = variant}});
    if (variant == Variant::fused) {
      contenders.push_back({"fused K=auto", {.variant = variant, .steps_per_launch = LoopOptions::adaptive}});
    }
    if (variant == Variant::compacted) {
      contenders.push_back(
          {"compacted K=1 E=16", {.variant = variant, .steps_per_launch = 1, .compact_every = 16}});
    }
  }
  return contenders;
}

std::vector<ContenderSpec> adaptive_variants() {
  std::vector<ContenderSpec> contenders;
  for (const Variant variant :
       {Variant::plain, Variant::compacted, Variant::per_sample, Variant::persistent, Variant::automatic}) {
    contenders.push_back({std::string(name_of(variant)), {.variant = variant}});
  }
  return contenders;
}

std::vector<ContenderSpec> cadences() {
  std::vector<ContenderSpec> contenders;
  for (const int steps : {8, 16, 32}) {
    contenders.push_back({fmt::format("every {} steps, no map", steps),
                          {.variant = Variant::graph, .launches_per_graph = steps}});
    contenders.push_back({fmt::format("every {} steps, index map", steps),
                          {.variant = Variant::compacted, .steps_per_launch = 1, .compact_every = steps}});
  }
  return contenders;
}

/// The side sections leave out the smallest sizes.
std::vector<std::int64_t> largest(std::vector<std::int64_t> sizes, std::ptrdiff_t count) {
  sizes.erase(sizes.begin(), sizes.end() - std::min(count, std::ssize(sizes)));
  return sizes;
}

}  // namespace

CardOptions CardOptions::quick() {
  CardOptions options;
  options.sizes = {1'000, 10'000};
  options.most_adaptive_samples = 1'000;
  options.has_node_sizes = false;
  options.method.ramp_seconds = 0.05;
  options.method.shortest_run = 0.01;
  return options;
}

bool CardOptions::measures_merit() const {
  return sections.empty() ? configurations.empty() && variants.empty() : picked(sections, CardSection::merit);
}

bool Case::has_peers() const {
  return section != CardSection::cadence && section != CardSection::threads &&
         section != CardSection::lorenz && section != CardSection::linear && section != CardSection::flame;
}

RunSpec Case::read() const {
  RunSpec result = read_builtin_deck(deck);
  result.samples.size = result.batch_size = samples;
  result.precision = precision;
  if (const auto rho = result.values.find("rho"); rho != result.values.end()) {
    std::get<Linspace>(rho->second).count = samples;
  }
  return result;
}

flame::Problem Case::flame_problem() const {
  // Ten steps cover the disc's ignition, where the cells' costs differ most.
  return flame::read_problem(
      {{"grid.cells", fmt::format("[{0}, {0}]", std::lround(std::sqrt(samples))), "--sizes"},
       {"steps", "10", ""}});
}

std::vector<Case> cases_of(const CardOptions& options, bool has_several_cpu_threads) {
  std::vector<std::int64_t> sizes = options.sizes;
  std::ranges::sort(sizes);
  sizes.erase(std::ranges::unique(sizes).begin(), sizes.end());

  std::vector<Case> cases;
  const auto add = [&](CardSection section, const std::vector<Configuration>& configurations,
                       const std::vector<std::int64_t>& counts,
                       const std::vector<ContenderSpec>& contenders) {
    if (!picked(options.sections, section) || contenders.empty()) return;
    const Precision precision = section == CardSection::float32 ? Precision::float32 : Precision::float64;
    for (const Configuration configuration : configurations) {
      if (!picked(options.configurations, configuration)) continue;
      const std::string deck(configuration_names[static_cast<std::size_t>(configuration)]);
      for (const std::int64_t count : counts) cases.push_back({section, deck, count, precision, contenders});
    }
  };
  using enum Configuration;
  const std::vector<ContenderSpec> variants = picked_contenders(options, every_variant());
  add(CardSection::main, {spread100, spread1000, uniform1000}, sizes, variants);
  add(CardSection::cadence, {spread1000}, largest(sizes, 2), picked_contenders(options, cadences()));
  add(CardSection::float32, {spread1000, uniform1000}, largest(sizes, 3), variants);
  add(CardSection::overhead, {spread100}, {64}, variants);
  if (has_several_cpu_threads) {
    add(CardSection::threads, {spread100, spread1000, uniform1000}, largest(sizes, 1),
        picked_contenders(options, {{"auto", {}}, {"auto, one thread", {}, true}}));
  }
  const auto add_model = [&](CardSection section, std::int64_t count,
                             const std::vector<ContenderSpec>& contenders) {
    if (!picked(options.sections, section) || !options.configurations.empty() || contenders.empty()) return;
    const std::string_view deck =
        section == CardSection::linear ? "coupled" : section_names[static_cast<std::size_t>(section)];
    cases.push_back({section, std::string(deck), count, Precision::float64, contenders});
  };
  add_model(CardSection::lorenz, sizes.back(), picked_contenders(options, {{"auto", {}}}));
  for (const CardSection section : {CardSection::kepler, CardSection::robertson}) {
    add_model(section, std::min(sizes.back(), options.most_adaptive_samples),
              picked_contenders(options, adaptive_variants()));
  }
  add_model(CardSection::linear, sizes.back(), picked_contenders(options, {{"auto", {}}}));
  // Its size `core` already keeps `plain` busy for seconds.
  const std::int64_t most_cells = std::min(options.most_adaptive_samples, flame::Problem().cell_count());
  const auto side = static_cast<std::int64_t>(std::sqrt(std::min(sizes.back(), most_cells)));
  if (side >= flame::shortest_side)
    add_model(CardSection::flame, side * side, picked_contenders(options, adaptive_variants()));
  return cases;
}

RunSpec cap_fixture() {
  constexpr int samples = 4096;
  auto steps = std::make_shared<std::vector<double>>();
  for (int i = 0; i < samples; ++i) steps->push_back(i % 585 == 0 ? 256 : 1 + 37 * i % 128);
  RunSpec deck = Case{CardSection::main, "spread100", samples, Precision::float64, {}}.read();
  deck.values["steps"] = Column{steps};
  deck.method.max_steps = 128;
  return deck;
}

}  // namespace covey::app
