#pragma once

// What the HDF5 reader and writer share: ownership, errors and selections.

#include <hdf5.h>

#include <stdexcept>
#include <utility>

#include "covey/detail/ensemble/layout.hpp"

namespace covey::hdf5 {

/// Its message is the cause alone: the caller names the file.
struct Error : std::runtime_error {
  using std::runtime_error::runtime_error;
};

[[noreturn]] void throw_last_error();

template <class Result>
Result checked(Result result) {
  if (result < 0) throw_last_error();
  return result;
}

/// Owns an identifier of any kind.
class Handle {
 public:
  Handle() = default;
  explicit Handle(hid_t id) : id_(checked(id)) {}
  Handle(Handle&& other) noexcept : id_(other.release()) {}
  Handle& operator=(Handle&& other) noexcept {
    std::swap(id_, other.id_);
    return *this;
  }
  ~Handle() {
    if (id_ >= 0) H5Idec_ref(id_);
  }

  operator hid_t() const { return id_; }
  hid_t release() { return std::exchange(id_, H5I_INVALID_HID); }

 private:
  hid_t id_ = H5I_INVALID_HID;
};

/// Keeps HDF5 from printing its errors, and gives the caller's setting back after.
class Quiet {
 public:
  Quiet() {
    H5Eget_auto2(H5E_DEFAULT, &printer_, &data_);
    H5Eset_auto2(H5E_DEFAULT, nullptr, nullptr);
  }
  ~Quiet() { H5Eset_auto2(H5E_DEFAULT, printer_, data_); }
  Quiet(const Quiet&) = delete;
  Quiet& operator=(const Quiet&) = delete;

 private:
  H5E_auto2_t printer_ = nullptr;
  void* data_ = nullptr;
};

Handle list_of(std::int64_t length);

/// A dataset's space with a batch selected along its longest axis, whose entry 0 is sample `origin`.
Handle selection_of(hid_t dataset, const Batch& batch, std::int64_t origin = 0);

}  // namespace covey::hdf5
