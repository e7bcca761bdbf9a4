#include "covey/detail/codegen/c_compiler.hpp"

#include <fmt/format.h>
#include <sys/utsname.h>

#include "covey/detail/codegen/c_source.hpp"
#include "covey/detail/codegen/compiler_process.hpp"

namespace covey::codegen {
namespace {

namespace fs = std::filesystem;

/// It bounds the time that a compiler takes.
constexpr std::int64_t most_compiled_instructions = 200'000;

/// One that the user names is the only one tried.
Names candidates() {
  for (const char* variable : {"COVEY_CC", "COVEY_CXX"}) {
    const char* named = std::getenv(variable);
    if (named != nullptr && *named != '\0') return {named};
  }
  return {"cc", "gcc", "clang", recorded_compiler()};
}

fs::path compile_c(const Names& flags, const std::string& source, const fs::path& folder, const fs::path& log,
                   const Waiting& waiting) {
  write_file(folder / "model.c", source);
  fs::path library = folder / "model.so";
  const Names compilers = candidates();
  std::string failed;
  for (const std::string& compiler : compilers) {
    Names command = passes::concatenated({compiler}, flags);
    command.insert(command.end(), {"-x", "c", (folder / "model.c").string(), "-o", library.string()});
    try {
      if (run_compiler(command, {}, folder, folder / "compiler.log", waiting) && fs::exists(library))
        return library;
    } catch (const CompilerIsMissing&) {
      continue;
    }
    failed = compiler;
    fs::rename(folder / "compiler.log", log);
  }
  if (failed.empty()) {
    throw CompilerIsMissing(fmt::format(
        "no C compiler can be started (tried: {}); name one in COVEY_CC, or run covey compile on a "
        "node that has one",
        printable(joined(compilers))));
  }
  fs::rename(folder / "model.c", fs::path(log).replace_extension(".c"));
  throw compiler_failure(failed, log);
}

}  // namespace

CachedModel cached_in_c(const Programs& programs, const RowType& type) {
  std::int64_t instructions = 0;
  for (const Program& program : programs) instructions += std::ssize(program.instructions);
  if (instructions > most_compiled_instructions) {
    throw CompilerError(fmt::format("they take {} instructions, and at most {} are compiled",
                                    count_text(instructions), count_text(most_compiled_instructions)));
  }
  const Names flags = c_flags(type);
  // A cache may serve several kinds of machine. The compiler is left out, since the node that runs may have
  // none.
  utsname system{};
  ::uname(&system);
  return {c_source(programs, type),
          {fmt::format("C for {}: {}\n", static_cast<const char*>(system.machine), joined(flags)),
           c_entry_point, std::bind_front(compile_c, flags)}};
}

}  // namespace covey::codegen
