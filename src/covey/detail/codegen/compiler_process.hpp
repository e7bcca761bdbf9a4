#pragma once

#include <filesystem>

#include "covey/detail/base/text.hpp"
#include "covey/detail/codegen/toolchain.hpp"

namespace covey::codegen {

/// Runs a compiler, with its output in `log`, and returns false if it has failed. A caller that ignores
/// SIGCHLD hides that. `variables` are NAME=VALUE, and win over this process's own.
///
/// Its temporary files go to `folder`. If this process dies meanwhile, however it does, the compiler and its
/// children are ended and `folder` is removed.
bool run_compiler(const Names& command, Names variables, const std::filesystem::path& folder,
                  const std::filesystem::path& log, const Waiting& waiting);

/// For a program that is about to end on a signal: has that done now, and waits for it. A signal handler may
/// call this.
void abandon_compilation() noexcept;

}  // namespace covey::codegen
