// PyTorch's rungs of the ladder from C++. python_ladder.py has PyTorch compile this against its own headers.

#include <ATen/ATen.h>
#include <ATen/CPUFunctions.h>
#include <torch/csrc/autograd/autograd.h>
#include <torch/library.h>

#include <chrono>

namespace {

using at::Tensor;

/// As `step` in python_ladder.py.
Tensor step(const Tensor& y, const Tensor& matrix, const Tensor& into) {
  constexpr double dt = 0.01;
  const Tensor first = at::mv(matrix, y);
  const Tensor second = at::mv(matrix, at::add(y, first, dt / 2));
  const Tensor third = at::mv(matrix, at::add(y, second, dt / 2));
  const Tensor fourth = at::mv(matrix, at::add(y, third, dt));
  const Tensor sum = at::add(first + fourth, second + third, 2);
  Tensor out = into;
  return into.defined() ? at::add_out(out, y, sum, dt / 6) : at::add(y, sum, dt / 6);
}

template <class Work>
std::tuple<double, Tensor> timed(std::int64_t count, const Tensor& result, Work work) {
  const auto start = std::chrono::steady_clock::now();
  for (std::int64_t k = 0; k < count; ++k) {
    work();
    asm volatile("" ::: "memory");
  }
  return {std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count(), result};
}

/// The seconds of `count` calls, and the last result. A call records if `a` and `b` require a gradient.
std::tuple<double, Tensor> time_rung(const std::string& operation, const std::string& rung,
                                     std::int64_t count, const Tensor& a, const Tensor& b) {
  const bool adds = operation == "add";
  const bool multiplies = operation == "product";
  Tensor result = at::empty_like(a);
  if (rung == "bare" && multiplies) return timed(count, result, [&] { at::cpu::mm_out(result, a, b); });
  if (rung == "bare") {
    return timed(count, result,
                 [length = a.numel(), x = a.data_ptr<float>(), y = b.data_ptr<float>(),
                  sum = result.data_ptr<float>()] {
                   for (std::int64_t i = 0; i < length; ++i) sum[i] = x[i] + y[i];
                 });
  }
  if (rung == "given") {
    return timed(count, result, [&] {
      if (adds) return void(at::add_out(result, a, b));
      if (multiplies) return void(at::mm_out(result, a, b));
      step(a, b, result);
    });
  }
  const Tensor weights = at::ones_like(a);
  const bool goes_back = rung == "new/backward";
  return timed(count, result, [&] {
    if (adds) {
      result = at::add(a, b);
    } else {
      result = multiplies ? at::mm(a, b) : step(a, b, {});
    }
    if (goes_back) torch::autograd::grad({result}, {a, b}, {weights});
  });
}

}  // namespace

TORCH_LIBRARY(ladder, library) { library.def("time_rung", time_rung); }
