#include "covey/detail/kernels/make_kernels.hpp"

namespace covey {

COVEY_ALL_KERNELS(, Kepler);
COVEY_FORESEEN_KERNELS(, Kepler);

}  // namespace covey
