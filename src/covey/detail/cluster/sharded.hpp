#pragma once

#include <type_traits>

#include "covey/detail/cluster/ranks.hpp"
#include "covey/detail/cluster/round.hpp"
#include "covey/detail/loops/plan.hpp"
#include "covey/detail/sampling/sampling.hpp"
#include "covey/detail/statistics/summarize.hpp"

namespace covey {

/// An ensemble of any size, of which each rank holds one batch at a time.
struct ShardedEnsemble {
  Batch samples;
  Values values;
  std::uint64_t seed = 0;
  std::int64_t batch_size = default_batch_size;
  std::vector<double> times = {};  ///< at which states are saved
  Names sensitivities = {};        ///< with a model from `differentiated`
};

/// Integrates the ensemble on all the ranks, and returns the summary of the whole on each. `use` sees each
/// of this rank's finished batches; every rank has the same number of them, some of which may be empty.
template <class Real = double, class M, class Method>
Summary integrate_sharded(const Space& space, const Ranks& ranks, const M& model, const Method& method,
                          const ShardedEnsemble& ensemble, const LoopOptions& options = {},
                          const std::type_identity_t<std::function<void(const Ensemble<Real>&)>>& use = {}) {
  Summary summary;
  Batch left = ensemble.samples;
  do {
    const Round round = Round::next(left, ranks.size(), ensemble.batch_size);
    const auto batch = generate<M, Real>(space, method, round.share(ranks.rank()), ensemble.values,
                                         ensemble.seed, ensemble.times, ensemble.sensitivities);
    Plan(space, model, method, batch, options).run();
    summary += summarize(space, batch, method);
    if (use) use(batch);
    left = left.slice(round.samples.size, left.size - round.samples.size);
  } while (left.size > 0);
  return ranks.sum(summary);
}

}  // namespace covey
