#include "covey/kernels/make_kernels.hpp"

namespace covey {

COVEY_KERNELS_OF(Lorenz, double);
COVEY_KERNELS_OF(Lorenz, float);

}  // namespace covey
