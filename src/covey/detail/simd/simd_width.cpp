#include "covey/detail/simd/simd_width.hpp"

#include "covey/detail/simd/math.hpp"

namespace covey {

int simd_width() {
#ifdef COVEY_ON_CPU
  return Pack<double>::register_lanes;
#else
  return 1;
#endif
}

}  // namespace covey
