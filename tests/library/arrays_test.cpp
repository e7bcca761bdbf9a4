#include <gmock/gmock.h>

#include <random>

#include "covey/arrays/elementwise.hpp"
#include "covey/arrays/products.hpp"
#include "covey/detail/base/transfer.hpp"

namespace covey::test {

struct SineOver {
  static constexpr int cost = 1000;  // so that a short array is shared among threads too

  template <class T>
  KOKKOS_FUNCTION T operator()(const T& a, const T& b) const {
    return covey::sin(a) / b;
  }
};

namespace {

std::vector<float> random_floats(std::size_t count, unsigned seed) {
  std::mt19937 random(seed);
  std::vector<float> values(count);
  for (float& value : values) value = std::uniform_real_distribution<float>(1, 2)(random);
  return values;
}

Plane<float> on_device(const std::vector<float>& values) { return uploaded(Space(), "test", values); }

std::vector<float> floats_of(const Plane<float>& plane) {
  std::vector<float> values;
  download(Space(), plane, values);
  return values;
}

TEST(Arrays, SaxpyTakesAnyLengthAndAlignmentAndTouchesNothingElse) {
  for (const int length : {0, 1, 15, 33, 100, 40'001}) {
    for (const int offset : {0, 1, 15}) {
      const std::vector<float> x = random_floats(length + 3, 1);
      std::vector<float> expected = random_floats(length + 20, 2);
      const Plane<float> from = on_device(x);
      const Plane<float> y = on_device(expected);
      arrays::saxpy(Space(), length, 0.3F, from.data() + 3, y.data() + offset);
      for (int i = 0; i < length; ++i) expected[offset + i] = std::fma(0.3F, x[3 + i], expected[offset + i]);
      EXPECT_EQ(floats_of(y), expected) << length << " from " << offset;
    }
  }
}

TEST(Arrays, MatrixVectorProductsMayOverwriteTheirVectors) {
  for (const int count : {1, 37, 2001}) {
    const std::vector<float> matrices = random_floats(16 * count, 1);
    const std::vector<float> vectors = random_floats(4 * count, 2);
    std::vector<float> expected(4 * count);
    for (int k = 0; k < 16 * count; ++k)
      expected[k / 4] = std::fma(matrices[k], vectors[k / 16 * 4 + k % 4], expected[k / 4]);
    const Plane<float> in_place = on_device(vectors);
    arrays::matvec4(Space(), count, on_device(matrices).data(), in_place.data(), in_place.data());
    EXPECT_EQ(floats_of(in_place), expected) << count;
  }
}

TEST(Arrays, AFunctionGoesForwardAndBackward) {
  constexpr int length = 331;
  const std::vector<float> a = random_floats(length, 1);
  const std::vector<float> b = random_floats(length, 2);
  const std::vector<float> weights = random_floats(length, 3);
  const std::array inputs{on_device(a), on_device(b)};
  const std::array gradients{on_device(a), on_device(a)};
  const Plane<float> results = on_device(a);
  arrays::apply(Space(), SineOver{}, inputs, results);
  arrays::apply_backward(Space(), SineOver{}, inputs, on_device(weights), gradients);
  const std::array found{floats_of(results), floats_of(gradients[0]), floats_of(gradients[1])};
  for (int i = 0; i < length; ++i) {
    EXPECT_NEAR(found[0][i], std::sin(a[i]) / b[i], 1e-6);
    EXPECT_NEAR(found[1][i], weights[i] * std::cos(a[i]) / b[i], 1e-6);
    EXPECT_NEAR(found[2][i], -weights[i] * std::sin(a[i]) / (b[i] * b[i]), 1e-6);
  }
  EXPECT_THROW(arrays::apply(Space(), SineOver{}, inputs, on_device({1, 2})), InputError);
}

}  // namespace
}  // namespace covey::test
