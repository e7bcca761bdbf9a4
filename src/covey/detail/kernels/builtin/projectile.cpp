#include "covey/detail/kernels/make_kernels.hpp"

namespace covey {

COVEY_STEPWISE_KERNELS(, Projectile);
COVEY_FORESEEN_KERNELS(, Projectile);

}  // namespace covey
