#pragma once

// From exceptions to the C interface's codes and message.

#include <atomic>
#include <cstdio>
#include <span>
#include <string>

#include "covey/capi/covey.h"
#include "covey/detail/base/error.hpp"
#include "covey/detail/base/interruption.hpp"

namespace covey::capi {

struct Interruption : std::runtime_error {
  Interruption() : std::runtime_error("the run was interrupted") {}
};

inline thread_local char last_message[1024];  // of fixed size, so that a failure needs no memory

inline int fail_with(int code, const char* message) {
  std::snprintf(last_message, sizeof last_message, "%s", message);
  return code;
}

inline std::atomic<int (*)()> asks_to_stop = nullptr;

inline void ask_the_process() {
  if (int (*const asks)() = asks_to_stop; asks != nullptr && asks() != 0) throw Interruption();
}

template <class Work>
int guarded(Work work) noexcept {
  try {
    const InterruptionScope scope(ask_the_process);
    work();
    return COVEY_OK;
  } catch (const InputError& error) {
    return fail_with(COVEY_BAD_INPUT, error.what());
  } catch (const Interruption& error) {
    return fail_with(COVEY_INTERRUPTED, error.what());
  } catch (const std::bad_alloc&) {
    return fail_with(COVEY_FAILED, "out of memory");
  } catch (const std::exception& error) {
    return fail_with(COVEY_FAILED, error.what());
  } catch (...) {
    return fail_with(COVEY_FAILED, "an unknown exception");
  }
}

template <class T>
T* required(T* pointer, const char* name) {
  return pointer != nullptr ? pointer : throw InputError(std::string(name) + " is null");
}

template <class T>
std::span<const T> list_of(const T* items, int count, const char* name) {
  if (count < 0) throw InputError(std::string(name) + " has a negative count");
  return {count > 0 ? required(items, name) : items, static_cast<std::size_t>(count)};
}

}  // namespace covey::capi
