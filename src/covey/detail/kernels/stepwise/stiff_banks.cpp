#include "covey/detail/kernels/stepwise/bank_kernels.hpp"

#ifdef COVEY_ON_CPU

namespace covey::stepwise {

template std::unique_ptr<Kernels> make_bank_kernels<StepperKind::rosenbrock>(
    const Space&, const std::shared_ptr<const ModelTable>&, const Solver&, const Ensemble<double>&, int);
template std::unique_ptr<Kernels> make_bank_kernels<StepperKind::rosenbrock>(
    const Space&, const std::shared_ptr<const ModelTable>&, const Solver&, const Ensemble<float>&, int);

}  // namespace covey::stepwise

#endif
