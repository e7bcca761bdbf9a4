#pragma once

#include <filesystem>
#include <functional>
#include <stdexcept>
#include <string>

namespace covey::codegen {

/// The one function that a model's C++ exports. typed_kernels.hpp has its type.
inline constexpr const char* entry_point = "covey_make_kernels";

/// Asked many times a second during a wait, which it ends by throwing. It may be empty.
using Waiting = std::function<void()>;

/// The model could not be compiled or loaded, through no fault of its own.
class CompilerError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

class CompilerIsMissing : public CompilerError {
 public:
  using CompilerError::CompilerError;
};

CompilerError compiler_failure(const std::string& compiler, const std::filesystem::path& log);

/// The C++ compiler that built covey.
std::string recorded_compiler();

/// Makes its folder too. Throws std::system_error.
void write_file(const std::filesystem::path& path, std::string_view text);

/// What a model in C++ depends on beside its source: this covey's version and headers, and the Kokkos,
/// compiler, flags and target of its build. Nothing in it comes from the node that runs it.
const std::string& build_identity();

/// Compiles `source` in `folder`, which it fills with files, and returns the shared library. No shell reads
/// the command. Throws CompilerError, if that fails, and leaves the compiler's output in `log`, with the
/// source beside it.
std::filesystem::path compile(const std::string& source, const std::filesystem::path& folder,
                              const std::filesystem::path& log, const Waiting& waiting);

}  // namespace covey::codegen
