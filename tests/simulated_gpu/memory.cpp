// Keeps covey's Views unreadable outside kernels and copies. Kokkos allocates with the aligned operator new
// that does not throw, which is replaced here to give each View pages of its own, and says through the
// callbacks of Kokkos Tools which are covey's.

#include <sys/mman.h>
#include <unistd.h>

#include <Kokkos_Core.hpp>
#include <cfenv>
#include <csignal>
#include <cstdio>
#include <map>

#include "simulated_gpu/device.hpp"

namespace covey::simulated {
namespace {

/// The host reads a View's header, so that lies at the end of a page before the data.
constexpr std::size_t header_bytes = sizeof(Kokkos::Impl::SharedAllocationHeader);

struct Allocation {
  std::size_t bytes;
  std::string device_label;  ///< empty for the host's memory
};

/// By the address of their data. It is never destroyed, since Views may outlive it.
std::map<char*, Allocation>& allocations() {
  static auto* all = new std::map<char*, Allocation>;
  return *all;
}

int depth_in_device = 0;
std::fenv_t host_float_mode;

void protect(char* data, const Allocation& allocation) {
  if (allocation.device_label.empty()) return;
  ::mprotect(data, allocation.bytes, depth_in_device > 0 ? PROT_READ | PROT_WRITE : PROT_NONE);
}

void protect_all() {
  for (const auto& [data, allocation] : allocations()) protect(data, allocation);
}

void note_view(Kokkos::Tools::SpaceHandle /*space*/, const char* label, const void* start,
               std::uint64_t /*bytes*/) {
  const std::string_view name = label;
  if (!name.starts_with("covey::") || name.find("::host_") != std::string_view::npos) return;
  const auto found = allocations().lower_bound(static_cast<char*>(const_cast<void*>(start)));
  found->second.device_label = name;
  protect(found->first, found->second);
}

void name_the_view(int /*signal*/, siginfo_t* fault, void* /*context*/) {
  const char* address = static_cast<char*>(fault->si_addr);
  for (const auto& [data, allocation] : allocations()) {
    if (address >= data && address < data + allocation.bytes)
      std::fprintf(stderr, "simulated GPU: the host touched device memory: %s\n",
                   allocation.device_label.c_str());
  }
}

void watch_kokkos() {
  namespace tools = Kokkos::Tools::Experimental;
  tools::EventSet callbacks{};
  callbacks.allocate_data = note_view;
  callbacks.begin_parallel_for = callbacks.begin_parallel_reduce = callbacks.begin_parallel_scan =
      [](const char* /*label*/, std::uint32_t /*device*/, std::uint64_t* /*id*/) { enter_device(); };
  callbacks.end_parallel_for = callbacks.end_parallel_reduce =
      callbacks.end_parallel_scan = [](std::uint64_t /*id*/) { leave_device(); };
  callbacks.begin_deep_copy = [](auto... /*ends*/) { enter_device(); };
  callbacks.end_deep_copy = leave_device;
  tools::set_callbacks(callbacks);

  struct sigaction on_fault{};
  on_fault.sa_sigaction = name_the_view;
  on_fault.sa_flags = static_cast<int>(SA_SIGINFO | SA_RESETHAND);
  ::sigaction(SIGSEGV, &on_fault, nullptr);
}

void* allocate(std::size_t bytes) {
  if (!Kokkos::Tools::profileLibraryLoaded()) watch_kokkos();
  const std::size_t page = ::getpagesize();
  void* pages = ::mmap(nullptr, page + bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (pages == MAP_FAILED) return nullptr;
  char* data = static_cast<char*>(pages) + page;
  // A GPU's new memory is not zeroed either.
  std::fill_n(data, bytes, char{0x5A});
  allocations()[data] = {bytes, ""};
  return data - header_bytes;
}

void release(void* header) {
  const auto found = allocations().find(static_cast<char*>(header) + header_bytes);
  if (found == allocations().end()) return;
  ::munmap(found->first - ::getpagesize(), ::getpagesize() + found->second.bytes);
  allocations().erase(found);
}

}  // namespace

void enter_device() {
  if (++depth_in_device > 1) return;
  std::fegetenv(&host_float_mode);
  std::fesetenv(FE_DFL_ENV);
  protect_all();
}

void leave_device() {
  if (--depth_in_device > 0) return;
  std::fesetenv(&host_float_mode);
  protect_all();
}

}  // namespace covey::simulated

void* operator new(std::size_t bytes, std::align_val_t /*alignment*/,
                   const std::nothrow_t& /*tag*/) noexcept {
  return covey::simulated::allocate(bytes);
}

void operator delete(void* header, std::align_val_t /*alignment*/, const std::nothrow_t& /*tag*/) noexcept {
  covey::simulated::release(header);
}
