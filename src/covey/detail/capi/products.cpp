// The C interface's small kernels.

#include "covey/arrays/products.hpp"

#include "covey/detail/base/device.hpp"
#include "covey/detail/base/limits.hpp"
#include "covey/detail/capi/failure.hpp"
#include "covey/detail/capi/kokkos_turn.hpp"

namespace covey::capi {
namespace {

struct Floats {
  const float* data;
  std::int64_t length;
  const char* name;

  std::uintptr_t begin() const { return reinterpret_cast<std::uintptr_t>(data); }
  std::uintptr_t end() const { return begin() + length * sizeof(float); }

  void check() const {
    if (length > 0 && (data == nullptr || begin() % alignof(float) != 0))
      throw InputError(std::string(name) + " is null, or not aligned for float32");
  }

  /// It may be the written array itself, if their lengths are equal.
  void check_beside(const Floats& written) const {
    check();
    if (begin() < written.end() && written.begin() < end() &&
        (data != written.data || length != written.length))
      throw InputError(std::string(name) + " and " + written.name + " overlap");
  }
};

std::int64_t checked_count(std::int64_t count) {
  if (count < 0 || count > limits::samples)
    throw InputError("a length is 0 to " + std::to_string(limits::samples) + ", not " +
                     std::to_string(count));
  return count;
}

template <class Work>
void run_on(int device, Work work) {
  static const std::string label = "covey::capi::products";
  const KokkosTurn turn({}, device);
  if (device != turn.device()) {
    throw InputError(on_cpu ? "this covey runs on the CPU, so the device must be COVEY_HOST"
                            : "the arrays must be on GPU " + std::to_string(turn.device()));
  }
  const Space space;
  wait_for_other_streams();
  work(space);
  wait_for(space, label);
}

}  // namespace
}  // namespace covey::capi

using covey::capi::Floats;

int covey_saxpy(int64_t length, float a, const float* x, float* y, int device) {
  return covey::capi::guarded([&] {
    const Floats written{y, covey::capi::checked_count(length), "y"};
    written.check();
    Floats{x, length, "x"}.check_beside(written);
    covey::capi::run_on(device,
                        [&](const covey::Space& space) { covey::arrays::saxpy(space, length, a, x, y); });
  });
}

int covey_matvec4(int64_t count, const float* matrices, const float* vectors, float* products, int device) {
  return covey::capi::guarded([&] {
    const Floats written{products, 4 * covey::capi::checked_count(count), "products"};
    written.check();
    Floats{matrices, 16 * count, "matrices"}.check_beside(written);
    Floats{vectors, 4 * count, "vectors"}.check_beside(written);
    covey::capi::run_on(device, [&](const covey::Space& space) {
      covey::arrays::matvec4(space, count, matrices, vectors, products);
    });
  });
}
