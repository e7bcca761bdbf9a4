#include "covey/detail/base/modules.hpp"

#include <dlfcn.h>
#include <fmt/format.h>

#include <filesystem>

namespace covey {

void* function_of_module([[maybe_unused]] const char* module, const char* name) {
  Dl_info own{};
  dladdr(reinterpret_cast<void*>(&function_of_module), &own);
  std::filesystem::path file = own.dli_fname;
#ifdef COVEY_MODULE_MAJOR
  file.replace_filename(fmt::format("libcovey_{}.so.{}.{}", module, COVEY_MODULE_MAJOR, COVEY_MODULE_MINOR));
#endif
  void* library = dlopen(file.c_str(), RTLD_NOW);
  void* function = library != nullptr ? dlsym(library, name) : nullptr;
  if (function != nullptr) return function;
  // NOLINTNEXTLINE(concurrency-mt-unsafe): glibc keeps a message for each thread
  throw std::runtime_error(fmt::format("covey's installation is incomplete: {}", dlerror()));
}

}  // namespace covey
