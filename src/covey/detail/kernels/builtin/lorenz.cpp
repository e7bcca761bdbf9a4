#include "covey/detail/kernels/make_kernels.hpp"

namespace covey {

COVEY_ALL_KERNELS(, Lorenz);

}  // namespace covey
