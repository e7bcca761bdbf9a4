#pragma once

#include "covey/detail/equations/equations.hpp"

namespace covey {

struct CompiledCode;

/// A model in C++ as a specification holds it, be it built in or a program's own. It hides the model's type,
/// and Kokkos.
struct CppModel {
  std::string name;
  Equations recording;
  int derivative_instructions;
  int derivative_additions;
  bool has_kernels;  ///< false in the Python package, which runs the built-in models' recordings
  std::shared_ptr<const CompiledCode> code;
};

/// What a program's own model has in place of a name.
inline constexpr const char* own_model_name = "C++";

/// It is defined in compiled_code.hpp.
template <bool HasKernels = true, class M>
std::shared_ptr<const CppModel> cpp_model_of(const M& model, std::string name = own_model_name);

const std::vector<std::shared_ptr<const CppModel>>& builtin_models();

}  // namespace covey
