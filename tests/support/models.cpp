#include "support/models.hpp"

namespace covey {

COVEY_ALL_KERNELS(, test::Forced);
COVEY_STEPWISE_KERNELS(, test::Gated);
COVEY_STEPWISE_KERNELS(, test::Ball);

}  // namespace covey
