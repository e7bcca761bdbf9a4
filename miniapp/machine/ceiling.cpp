#include "machine/ceiling.hpp"

#include "covey/detail/kernels/ceiling.hpp"
#include "covey/detail/methods/sparse_pattern.hpp"
#include "covey/detail/methods/tableaux.hpp"

namespace covey::app {
namespace {

/// The share of a step's instructions that are plain additions. The tangent of a sum is a sum, so
/// sensitivities keep about the same share.
double share_of_additions(const RunSpec& deck) {
  if (deck.method.linear) return 0;
  const int of_derivative = deck.derivative_additions();
  const int copies = 1 + static_cast<int>(deck.layout.sensitivities.size());
  const int additions =
      step_additions(deck.method.scheme, static_cast<int>(deck.layout.states.size()), of_derivative);
  return static_cast<double>(copies * additions) / step_instructions(deck);
}

}  // namespace

int step_instructions(const RunSpec& deck) {
  const int of_derivative = deck.derivative_instructions();
  const auto states = static_cast<int>(deck.layout.states.size());
  const auto directions = static_cast<int>(deck.layout.sensitivities.size());
  if (deck.method.linear) return states * states;
  // A ceiling needs the least work that a step can be. A CPU's passes leave out whatever is zero.
  const bool skips_zeros = on_cpu && deck.needs_compiler();
  const int of_factors = skips_zeros && states >= fewest_sparse_states ? states : -1;
  const int of_tangent = skips_zeros ? of_derivative / 2 : 2 * of_derivative;
  const std::int64_t own = covey::step_instructions(deck.method.scheme, states, of_derivative, of_factors);
  const std::int64_t tangent = covey::step_instructions(deck.method.scheme, states, of_tangent, states);
  return static_cast<int>(std::min<std::int64_t>(own + directions * tangent, INT32_MAX));
}

std::optional<int> useful_flops(const RunSpec& deck) {
  constexpr int oscillator_step = 44;
  constexpr int kepler_derivative = 11;
  const Scheme scheme = deck.method.scheme;
  if (deck.needs_compiler()) return std::nullopt;
  if (deck.model == "oscillator" && scheme == Scheme::rk4) return oscillator_step;
  if (deck.model == "kepler" && scheme == Scheme::rkf78) return step_flops(scheme, 6, kepler_derivative);
  return std::nullopt;
}

double measure_ceiling(const RunSpec& deck, double seconds) {
  deck.ranks.barrier();
  const auto measure = deck.precision == Precision::float32 ? measure_instruction_rate<float>
                                                            : measure_instruction_rate<double>;
  return deck.ranks.sum(measure(Space(), seconds, share_of_additions(deck))) / step_instructions(deck);
}

}  // namespace covey::app
