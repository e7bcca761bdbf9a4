#include "covey/detail/simd/elementary.hpp"

#ifdef COVEY_ON_CPU

#include <sleef.h>

#include <cstring>
#include <limits>
#include <numbers>
#include <string_view>

#include "covey/detail/simd/math.hpp"

// SLEEF's names for a function on a register of doubles, on one of floats, and on a lone number of each.
#define COVEY_SLEEF(family, name, doubles, floats, accuracy, isa, lone)                                   \
  Sleef_##family##_##name##d##doubles##_##accuracy##isa,                                                  \
      Sleef_##family##_##name##f##floats##_##accuracy##isa, Sleef_##family##_##name##d1_##accuracy##lone, \
      Sleef_##family##_##name##f1_##accuracy##lone
#if defined(KOKKOS_ARCH_AVX512XEON)
#define COVEY_SLEEF_FORMS(name, accuracy) COVEY_SLEEF(finz, name, 8, 16, accuracy, avx512f, purecfma)
#elif defined(KOKKOS_ARCH_AVX2)
#define COVEY_SLEEF_FORMS(name, accuracy) COVEY_SLEEF(finz, name, 4, 8, accuracy, avx2, purecfma)
#elif defined(__aarch64__)
#define COVEY_SLEEF_FORMS(name, accuracy) COVEY_SLEEF(finz, name, 2, 4, accuracy, advsimd, purecfma)
#else
#define COVEY_SLEEF_FORMS(name, accuracy) COVEY_SLEEF(cinz, name, 1, 1, accuracy, purec, purec)
#endif

namespace covey {
namespace {

/// Applies a function of SLEEF's to each piece of the arguments that fits its own type.
template <class T, class Piece, class... Pieces, class... Arguments>
COVEY_PACK_INLINE T piecewise(Piece (*function)(Pieces...), const Arguments&... arguments) {
  constexpr std::size_t width = std::min(sizeof(Piece), sizeof(T));
  const auto piece_of = [](const T& whole, std::size_t at) {
    std::remove_const_t<Piece> piece{};
    std::memcpy(&piece, reinterpret_cast<const char*>(&whole) + at, width);
    return piece;
  };
  T result;
  for (std::size_t at = 0; at < sizeof(T); at += width) {
    const Piece piece = function(piece_of(arguments, at)...);
    std::memcpy(reinterpret_cast<char*>(&result) + at, &piece, width);
  }
  return result;
}

template <class T, class... Rest>
COVEY_PACK_INLINE T call_form(auto doubles, auto floats, auto lone_double, auto lone_float, const T& first,
                              const Rest&... rest) {
  if constexpr (std::is_same_v<T, double>) {
    return lone_double(first, rest...);
  } else if constexpr (std::is_same_v<T, float>) {
    return lone_float(first, rest...);
  } else if constexpr (std::is_same_v<T, Pack<double>>) {
    return piecewise<T>(doubles, first, rest...);
  } else {
    return piecewise<T>(floats, first, rest...);
  }
}

/// SLEEF's own sinh, cosh, asinh, acosh and log1p overflow on the way for the largest arguments.
template <class Real, class T, class Sleef>
COVEY_PACK_INLINE T on_whole_domain(std::string_view name, Sleef sleef, const T& a) {
  const bool grows = name == "sinh" || name == "cosh";
  const T usual = sleef(a);
  if (!grows && name != "asinh" && name != "acosh" && name != "log1p") return usual;
  // From here on, the simpler forms below are exact to rounding.
  const T limit(grows ? (std::is_same_v<Real, float> ? 88 : 709) : 1e18);
  const T size = name == "acosh" || name == "log1p" ? a : covey::abs(a);
  if (covey::all_of(size <= limit)) return usual;
  const T root = call_form(COVEY_SLEEF_FORMS(exp, u10), T(0.5) * size);
  const T large =
      grows ? T(0.5) * root * root
            : call_form(COVEY_SLEEF_FORMS(log, u10), size) + T(name == "log1p" ? 0 : std::numbers::ln2);
  return covey::select(size > limit, name == "cosh" ? large : covey::select(a < T(0), -large, large), usual);
}

/// SLEEF's atan2 adds its arguments, which may overflow.
template <class Real, class T, class Sleef>
COVEY_PACK_INLINE T on_whole_domain(std::string_view name, Sleef sleef, const T& a, const T& b) {
  if (name != "atan2") return sleef(a, b);
  const T limit(std::numeric_limits<Real>::max() / 1024);
  const T scale = covey::select(covey::max(covey::abs(a), covey::abs(b)) > limit, T(1.0 / 1024), T(1));
  return sleef(scale * a, scale * b);
}

}  // namespace

#define COVEY_ON_WHOLE_DOMAIN(name, accuracy, ...)                                                      \
  on_whole_domain<Real>(                                                                                \
      #name, [](const auto&... each) { return call_form(COVEY_SLEEF_FORMS(name, accuracy), each...); }, \
      __VA_ARGS__)

#define COVEY_DEFINE_UNARY(name, accuracy)                  \
  template <std::floating_point Real>                       \
  Real name(Real a) noexcept {                              \
    return COVEY_ON_WHOLE_DOMAIN(name, accuracy, a);        \
  }                                                         \
  template <class Real>                                     \
  Pack<Real> name(const Pack<Real>& a) noexcept {           \
    return COVEY_ON_WHOLE_DOMAIN(name, accuracy, a);        \
  }                                                         \
  template double name(double) noexcept;                    \
  template float name(float) noexcept;                      \
  template Pack<double> name(const Pack<double>&) noexcept; \
  template Pack<float> name(const Pack<float>&) noexcept;

#define COVEY_DEFINE_BINARY(name, accuracy)                                      \
  template <std::floating_point Real>                                            \
  Real name(Real a, Real b) noexcept {                                           \
    return COVEY_ON_WHOLE_DOMAIN(name, accuracy, a, b);                          \
  }                                                                              \
  template <class Real>                                                          \
  Pack<Real> name(const Pack<Real>& a, const Pack<Real>& b) noexcept {           \
    return COVEY_ON_WHOLE_DOMAIN(name, accuracy, a, b);                          \
  }                                                                              \
  template double name(double, double) noexcept;                                 \
  template float name(float, float) noexcept;                                    \
  template Pack<double> name(const Pack<double>&, const Pack<double>&) noexcept; \
  template Pack<float> name(const Pack<float>&, const Pack<float>&) noexcept;

COVEY_UNARY_FUNCTIONS(COVEY_DEFINE_UNARY)
COVEY_BINARY_FUNCTIONS(COVEY_DEFINE_BINARY)

}  // namespace covey

#endif
