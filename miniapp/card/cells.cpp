#include "card/cells.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "problems/builtin_decks.hpp"

namespace covey::app {
namespace {

template <class T>
bool picked(const std::vector<T>& list, T value) {
  return list.empty() || std::ranges::find(list, value) != list.end();
}

/// Those of these arms that the options pick, under each of their policies.
std::vector<ArmSpec> picked_arms(const CardOptions& options, const std::vector<ArmSpec>& arms) {
  std::vector<ArmSpec> result;
  for (ArmSpec arm : arms) {
    if (!picked(options.variants, arm.options.variant)) continue;
    // `auto` picks its own policy, unless only one is asked for.
    const bool picks = arm.options.variant == Variant::automatic && options.policies.size() > 1;
    for (const Policy policy : picks ? std::vector{Policy::automatic} : options.policies) {
      arm.options.policy = policy;
      result.push_back(arm);
      if (policy != Policy::automatic) result.back().name += fmt::format(", {}", name_of(policy));
    }
  }
  return result;
}

std::vector<ArmSpec> every_variant() {
  std::vector<ArmSpec> arms;
  for (const Variant variant : variants_of_this_build()) {
    arms.push_back({std::string(name_of(variant)), {.variant = variant}});
    if (variant == Variant::fused) {
      arms.push_back({"fused K=auto", {.variant = variant, .steps_per_launch = LoopOptions::adaptive}});
    }
    if (variant == Variant::compacted) {
      arms.push_back(
          {"compacted K=1 E=16", {.variant = variant, .steps_per_launch = 1, .compact_every = 16}});
    }
  }
  return arms;
}

std::vector<ArmSpec> adaptive_variants() {
  std::vector<ArmSpec> arms;
  for (const Variant variant :
       {Variant::plain, Variant::compacted, Variant::per_sample, Variant::persistent, Variant::automatic}) {
    arms.push_back({std::string(name_of(variant)), {.variant = variant}});
  }
  return arms;
}

std::vector<ArmSpec> cadences() {
  std::vector<ArmSpec> arms;
  for (const int steps : {8, 16, 32}) {
    arms.push_back({fmt::format("every {} steps, no map", steps),
                    {.variant = Variant::graph, .launches_per_graph = steps}});
    arms.push_back({fmt::format("every {} steps, index map", steps),
                    {.variant = Variant::compacted, .steps_per_launch = 1, .compact_every = steps}});
  }
  return arms;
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
  options.method.ramp_seconds = 0.05;
  options.method.shortest_run = 0.01;
  return options;
}

bool Cell::has_peers() const {
  return section != CardSection::cadence && section != CardSection::threads &&
         section != CardSection::lorenz && section != CardSection::linear;
}

RunSpec Cell::read() const {
  RunSpec result = read_builtin_deck(deck);
  result.samples.size = result.batch_size = samples;
  result.precision = precision;
  if (const auto rho = result.values.find("rho"); rho != result.values.end()) {
    std::get<Linspace>(rho->second).count = samples;
  }
  return result;
}

std::vector<Cell> cells_of(const CardOptions& options, bool has_several_cpu_threads) {
  std::vector<std::int64_t> sizes = options.sizes;
  std::ranges::sort(sizes);
  sizes.erase(std::ranges::unique(sizes).begin(), sizes.end());

  std::vector<Cell> cells;
  const auto add = [&](CardSection section, const std::vector<Configuration>& configurations,
                       const std::vector<std::int64_t>& counts, const std::vector<ArmSpec>& arms) {
    if (!picked(options.sections, section) || arms.empty()) return;
    const Precision precision = section == CardSection::float32 ? Precision::float32 : Precision::float64;
    for (const Configuration configuration : configurations) {
      if (!picked(options.configurations, configuration)) continue;
      const std::string deck(configuration_names[static_cast<std::size_t>(configuration)]);
      for (const std::int64_t count : counts) cells.push_back({section, deck, count, precision, arms});
    }
  };
  using enum Configuration;
  const std::vector<ArmSpec> variants = picked_arms(options, every_variant());
  add(CardSection::main, {spread100, spread1000, uniform1000}, sizes, variants);
  add(CardSection::cadence, {spread1000}, largest(sizes, 2), picked_arms(options, cadences()));
  add(CardSection::float32, {spread1000, uniform1000}, largest(sizes, 3), variants);
  add(CardSection::overhead, {spread100}, {64}, variants);
  if (has_several_cpu_threads) {
    add(CardSection::threads, {spread100, spread1000, uniform1000}, largest(sizes, 1),
        picked_arms(options, {{"auto", {}}, {"auto, one thread", {}, true}}));
  }
  const auto add_model = [&](CardSection section, std::int64_t count, const std::vector<ArmSpec>& arms) {
    if (!picked(options.sections, section) || !options.configurations.empty() || arms.empty()) return;
    const std::string_view deck =
        section == CardSection::linear ? "coupled" : section_names[static_cast<std::size_t>(section)];
    cells.push_back({section, std::string(deck), count, Precision::float64, arms});
  };
  add_model(CardSection::lorenz, sizes.back(), picked_arms(options, {{"auto", {}}}));
  for (const CardSection section : {CardSection::kepler, CardSection::robertson}) {
    add_model(section, std::min(sizes.back(), options.most_adaptive_samples),
              picked_arms(options, adaptive_variants()));
  }
  add_model(CardSection::linear, sizes.back(), picked_arms(options, {{"auto", {}}}));
  return cells;
}

RunSpec cap_fixture() {
  constexpr int samples = 4096;
  auto steps = std::make_shared<std::vector<double>>();
  for (int i = 0; i < samples; ++i) steps->push_back(i % 585 == 0 ? 256 : 1 + 37 * i % 128);
  RunSpec deck = Cell{CardSection::main, "spread100", samples, Precision::float64, {}}.read();
  deck.values["steps"] = Column{steps};
  deck.method.max_steps = 128;
  return deck;
}

}  // namespace covey::app
