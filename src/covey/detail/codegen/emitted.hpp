#pragma once

// What the headers of `covey emit` are built from.

#include "covey/detail/autodiff/tangent_vector.hpp"
#include "covey/detail/codegen/c_source.hpp"
#include "covey/detail/simd/lookup.hpp"

#ifdef COVEY_ON_CPU
#include "covey/detail/simd/wide.hpp"
#else
#include "covey/detail/kernels/gpu/printed_kernels.hpp"
#endif

namespace covey::emitted {

#ifdef COVEY_ON_CPU

/// Inlined, the pieces of a long program would take the compiler as long as the whole.
#define COVEY_PIECE [[gnu::noinline]] static void

inline constexpr int packs_of_wide_row = Wide<double>::lanes / Pack<double>::lanes;
// NOLINTNEXTLINE(misc-redundant-expression): the two types are the same only on some processors.
inline constexpr int packs_of_stepwise_row = StepwiseRow<double>::lanes / Pack<double>::lanes;

template <class Real>
TableNumbers<Real> tables_at(const Pack<Real>* argument) {
  return *reinterpret_cast<const TableNumbers<Real>*>(argument);
}

/// A CompiledFunction, on rows of so many `Packs`.
template <class V, int Packs, int SlidingGroup, auto... Pieces>
void run_pieces(const void* const* arguments, void* scratch, const void* /*library*/, int from, int to,
                int packs) {
  for (int turn = from; turn < to; ++turn) {
    for (int pack = 0; pack < std::min(packs, Packs); ++pack) {
      [[maybe_unused]] V* rows[codegen::scratch_group + 1];
      for (int group = 0; group <= codegen::scratch_group; ++group) {
        V* first =
            static_cast<V*>(group < codegen::scratch_group ? const_cast<void*>(arguments[group]) : scratch);
        rows[group] = first == nullptr || group == tables_argument
                          ? first
                          : first + pack + (group == SlidingGroup ? (turn - from) * Packs : 0);
      }
      (Pieces(rows, turn), ...);
    }
  }
}

template <class Code>
const void* entry_of() {
  return static_cast<const void*>(Code::functions);
}

#else

template <class Code>
Kernels* kernels_of(const Space& space, const Outline& outline, const Solver& solver,
                    const Ensemble<typename Code::V>& ensemble, const int& team_size,
                    TableNumbers<typename Code::V> tables) {
  return make_printed_kernels(space, Code{tables}, outline, solver, ensemble, team_size).release();
}

template <class Code>
const void* entry_of() {
  return reinterpret_cast<const void*>(&kernels_of<Code>);
}

#endif

}  // namespace covey::emitted
