#include "covey/detail/kernels/make_kernels.hpp"

namespace covey {

COVEY_ALL_KERNELS(, Robertson);
COVEY_FORESEEN_KERNELS(, Robertson);

}  // namespace covey
