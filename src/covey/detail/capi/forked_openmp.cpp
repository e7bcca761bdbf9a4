#include "covey/detail/capi/forked_openmp.hpp"

#include <Kokkos_Macros.hpp>

#ifdef KOKKOS_ENABLE_OPENMP

#include <link.h>
#include <omp.h>
#include <pthread.h>

#include <atomic>
#include <fstream>
#include <sstream>
#include <string>

namespace covey::capi {
namespace {

/// By the flag PF_FORKNOEXEC, in the ninth field that proc(5) lists.
bool is_fork_without_exec() {
  std::string line;
  std::getline(std::ifstream("/proc/self/stat"), line);
  std::istringstream fields(line.substr(line.rfind(')') + 1));
  std::string skipped;
  for (int field = 3; field < 9; ++field) fields >> skipped;
  unsigned flags = 0;
  return fields >> flags && (flags & 0x40U) != 0;
}

/// Whether libgomp is in the process, and whether it came before this library.
struct Libgomp {
  bool is_loaded = false;
  bool came_first = false;

  static Libgomp find() {
    struct Search {
      Libgomp found;
      bool has_passed_covey = false;
    } search;
    ::dl_iterate_phdr(
        [](dl_phdr_info* library, std::size_t /*size*/, void* context) {
          Search& state = *static_cast<Search*>(context);
          const std::string_view name = library->dlpi_name;
          if (name.find("libcovey") != std::string_view::npos) state.has_passed_covey = true;
          if (name.find("libgomp") == std::string_view::npos) return 0;
          state.found = {true, !state.has_passed_covey};
          return 1;
        },
        &search);
    return search.found;
  }
};

std::atomic<bool> may_have_lost_threads = false;
thread_local bool has_released_pool = false;

// As the library is loaded. Of a fork before that, nothing says whether the pool was in use. For later ones
// the pool is released beforehand, and whoever needs it next makes a new one.
[[maybe_unused]] const bool watches_forks = [] {
  const Libgomp libgomp = Libgomp::find();
  if (!libgomp.is_loaded) return false;  // LLVM's runtime sees to forks itself
  may_have_lost_threads = libgomp.came_first && is_fork_without_exec();
  return ::pthread_atfork(
             [] {
               has_released_pool = !may_have_lost_threads && omp_pause_resource_all(omp_pause_soft) == 0;
             },
             nullptr, [] { may_have_lost_threads = !has_released_pool; }) == 0;
}();

}  // namespace

bool avoid_lost_threads() {
  if (may_have_lost_threads) omp_set_num_threads(1);
  return may_have_lost_threads;
}

}  // namespace covey::capi

#else

bool covey::capi::avoid_lost_threads() { return false; }

#endif
