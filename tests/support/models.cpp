#include "support/models.hpp"

namespace covey {

COVEY_ALL_KERNELS(, test::Forced);
COVEY_STEPWISE_KERNELS(, test::Gated);

}  // namespace covey
