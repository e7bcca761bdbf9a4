#include "covey/detail/codegen/c_compiler.hpp"

#include <fmt/format.h>
#include <sys/utsname.h>

#include "covey/detail/codegen/c_source.hpp"
#include "covey/detail/codegen/compiler_process.hpp"

namespace covey::codegen {
namespace {

namespace fs = std::filesystem;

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
  Names files;
  for (const std::string& unit : units_of(source)) {
    files.push_back((folder / (files.empty() ? "model.c" : fmt::format("model{}.c", files.size()))).string());
    write_file(files.back(), unit);
  }
  fs::path library = folder / "model.so";
  const Names compilers = candidates();
  std::string failed;
  for (const std::string& compiler : compilers) {
    Names command = passes::concatenated({compiler}, flags);
    command.insert(command.end(), {"-o", library.string(), "-x", "c"});
    command.insert(command.end(), files.begin(), files.end());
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
  write_file(fs::path(log).replace_extension(".c"), source);
  throw compiler_failure(failed, log);
}

}  // namespace

CachedModel cached_in_c(const Programs& programs, const RowType& type) {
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
