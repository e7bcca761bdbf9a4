#include "covey/kernels/make_kernels.hpp"

namespace covey {

COVEY_KERNELS_OF(Oscillator, double);
COVEY_KERNELS_OF(Oscillator, float);

}  // namespace covey
