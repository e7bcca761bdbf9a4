#include "covey/detail/codegen/trial.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>

#include "covey/detail/base/table_numbers.hpp"
#include "covey/detail/simd/float_mode.hpp"

namespace covey::codegen {
namespace {

/// The rows of all of a program's arguments, with values between 0 and 1.
template <class Real>
class TrialRows {
 public:
  TrialRows(const Program& program, const RowType& type) {
    const std::size_t rows =
        std::accumulate(program.rows.begin(), program.rows.begin() + scratch_group, std::size_t{0});
    lines_.resize(rows * type.bytes() / sizeof(CacheLine) + 1);
    values = {reinterpret_cast<Real*>(lines_.data()), rows * type.bytes() / sizeof(Real)};
    for (double phase = 0; Real & value : values) {
      phase += std::numbers::phi;
      value = static_cast<Real>(phase -= std::floor(phase));
    }
    const auto* next = reinterpret_cast<const std::byte*>(values.data());
    for (int group = 0; group < scratch_group; ++group) {
      arguments.at(group) = next;
      next += program.rows.at(group) * type.bytes();
    }
    arguments[tables_argument] = &tables;
  }

  static constexpr Real numbers[]{0.25, 0.5, 0.75};
  static constexpr TableNumbers<Real> tables{numbers, 3};
  std::span<Real> values;
  Arguments arguments{};

 private:
  std::vector<CacheLine> lines_;
};

template <class Real>
bool agrees(CompiledFunction compiled, const Program& program, const RowType& type) {
  const KernelFloatMode mode;
  const TrialRows<Real> expected(program, type);
  const TrialRows<Real> actual(program, type);
  const Turns turns;
  type.interpret(program, expected.arguments, turns);
  compiled(actual.arguments.data(), scratch_memory(program.rows[scratch_group] * type.bytes()), type.library,
           turns.from, turns.to, turns.packs);
  return std::ranges::equal(expected.values, actual.values,
                            [](Real a, Real b) { return a == b || (std::isnan(a) && std::isnan(b)); });
}

}  // namespace

bool agrees_with_interpreter(CompiledFunction compiled, const Program& program, const RowType& type) {
  return type.is_float32 ? agrees<float>(compiled, program, type) : agrees<double>(compiled, program, type);
}

}  // namespace covey::codegen
