#pragma once

// Plain values in and out of a message.

#include <cstring>
#include <stdexcept>
#include <string>
#include <string_view>
#include <type_traits>

namespace covey::bytes {

template <class T>
  requires std::is_trivially_copyable_v<T>
std::string_view of(const T* values, std::size_t count = 1) {
  return {reinterpret_cast<const char*>(values), count * sizeof(T)};
}

/// Moves `count` values from the front of a message.
template <class T>
  requires std::is_trivially_copyable_v<T>
void take(std::string_view& message, T* values, std::size_t count) {
  if (message.size() < count * sizeof(T)) throw std::logic_error("a message between ranks is cut short");
  if (count > 0) std::memcpy(static_cast<void*>(values), message.data(), count * sizeof(T));
  message.remove_prefix(count * sizeof(T));
}

template <class T>
T take(std::string_view& message) {
  T value{};
  take(message, &value, 1);
  return value;
}

}  // namespace covey::bytes
