#pragma once

#include <cstddef>

#include "covey/detail/codegen/program.hpp"

namespace covey::codegen {

enum class VectorUnit : std::uint8_t { other, avx2, avx512 };

/// What a row is: a bank or a lone number, of doubles or of floats.
struct RowType {
  bool is_float32;
  int register_lanes;
  int registers;
  VectorUnit unit;
  bool has_fma;
  /// The functions, as in equations::function_names(). Each takes the addresses of its result and of three
  /// operands, which are packs unless the row is a lone number.
  const void* library;
  void (*interpret)(const Program&, const Arguments&, const Turns&);

  std::size_t register_bytes() const {
    return register_lanes * (is_float32 ? sizeof(float) : sizeof(double));
  }
  std::size_t bytes() const { return registers * register_bytes(); }
};

enum class RowKind : std::uint8_t { lone, fixed_steps, stepwise };

const RowType& row_type(bool is_float32, RowKind kind);

/// The rows of the function with this number, in a table whose usual ones are of this type.
inline const RowType& rows_of(std::size_t function, const RowType& usual) {
  const bool is_wide = function == static_cast<std::size_t>(Function::quiet_bank) && usual.registers > 1;
  // NOLINTNEXTLINE(bugprone-return-const-ref-from-parameter): every RowType is static.
  return is_wide ? row_type(usual.is_float32, RowKind::fixed_steps) : usual;
}

/// A unit of memory that suits any row.
struct alignas(64) CacheLine {
  std::byte bytes[64];
};

/// The calling thread's own, until its next call.
void* scratch_memory(std::size_t bytes);

}  // namespace covey::codegen
