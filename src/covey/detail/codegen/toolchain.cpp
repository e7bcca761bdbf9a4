#include "covey/detail/codegen/toolchain.hpp"

#include <dlfcn.h>
#include <fmt/format.h>
#include <link.h>

#include <fstream>
#include <sstream>
#include <system_error>

#include "covey/detail/base/hash.hpp"
#include "covey/detail/base/text.hpp"
#include "covey/detail/codegen/compiler_process.hpp"
#include "recorded_build.hpp"
#include "recorded_headers.hpp"

namespace covey::codegen {
namespace {

namespace fs = std::filesystem;

void append_lines(Names& words, std::string_view text, std::string_view prefix = "") {
  std::istringstream lines{std::string(text)};
  for (std::string line; std::getline(lines, line);) {
    if (!line.empty()) words.push_back(std::string(prefix) + line);
  }
}

/// With `native` replaced by what it meant where covey was built.
Names compile_flags() {
  Names flags;
  std::istringstream words(recorded_build::flags);
  for (std::string word; words >> word;) {
    if (word.starts_with("SHELL:")) word.erase(0, word.find(':') + 1);
    if (word.starts_with("-m") && word.ends_with("=native")) {
      if (word != "-mtune=native") append_lines(flags, recorded_build::native_flags);
    } else {
      flags.push_back(word);
    }
  }
  append_lines(flags, recorded_build::definitions, "-D");
  return flags;
}

/// The shared library that holds this code, or nothing if the program does, which then exports it. A model
/// must name the library, because one that Python loads is not visible to others.
std::string own_library() {
  Dl_info info{};
  link_map* object = nullptr;
  const void* address = reinterpret_cast<const void*>(&own_library);
  if (::dladdr1(address, &info, reinterpret_cast<void**>(&object), RTLD_DL_LINKMAP) == 0 ||
      *object->l_name == '\0')
    return "";
  return fs::absolute(object->l_name).string();
}

// As the library is loaded, since the path may be relative to a folder that the program later leaves.
const std::string library_path = own_library();

}  // namespace

CompilerError compiler_failure(const std::string& compiler, const fs::path& log) {
  return CompilerError{
      fmt::format("the compiler {} failed, which is no fault of the equations; its output is in {}",
                  printable(compiler), printable(log.string()))};
}

std::string recorded_compiler() { return recorded_build::compiler; }

void write_file(const fs::path& path, std::string_view text) {
  fs::create_directories(path.parent_path());
  std::ofstream file(path, std::ios::binary);
  if (!(file << text << std::flush))
    throw std::system_error(errno, std::generic_category(), printable(path.string()) + ": cannot write it");
}

const std::string& build_identity() {
  static const std::string identity = [] {
    std::uint64_t headers = 0;
    for (const auto& header : recorded_headers) headers = content_hash(header.text, headers);
    return fmt::format("{}\n{:016x}\n{}\n{}\n", recorded_build::versions, headers, joined(compile_flags()),
                       library_path.empty() ? "" : fs::path(library_path).filename().string());
  }();
  return identity;
}

fs::path compile(const std::string& source, const fs::path& folder, const fs::path& log,
                 const Waiting& waiting) {
  for (const auto& header : recorded_headers) write_file(folder / header.path, header.text);
  write_file(folder / "model.cpp", source);

  const char* moved_compiler = std::getenv("COVEY_CXX");
  const bool is_moved = moved_compiler != nullptr && *moved_compiler != '\0';
  Names command{is_moved ? moved_compiler : recorded_build::compiler};
  Names variables;
  if (!is_moved) append_lines(variables, recorded_build::compiler_variables);
  for (std::string& flag : compile_flags()) command.push_back(std::move(flag));
  append_lines(command, recorded_build::include_folders, "-I");
  fs::path library = folder / "model.so";
  command.insert(command.end(), {"-I" + folder.string(), "-fPIC", "-shared", (folder / "model.cpp").string(),
                                 "-o", library.string()});
  if (!library_path.empty()) command.insert(command.end(), {"-Xlinker", library_path});

  const fs::path output = folder / "compiler.log";
  if (run_compiler(command, variables, folder, output, waiting) && fs::exists(library)) return library;
  fs::rename(output, log);
  fs::rename(folder / "model.cpp", fs::path(log).replace_extension(".cpp"));
  throw compiler_failure(command[0], log);
}

}  // namespace covey::codegen
