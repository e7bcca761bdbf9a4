#include "flame/benchmark.hpp"

#include <algorithm>

#include "cluster/job.hpp"
#include "output/energy.hpp"

namespace covey::flame {
namespace {

using app::world;

Work combined(Work sum, const Work& other) {
  for (const auto count : {&Work::steps, &Work::rejected, &Work::retried, &Work::failed, &Work::sent,
                           &Work::received, &Work::attempts_here})
    sum.*count += other.*count;
  for (const auto phase : {&Seconds::chemistry, &Seconds::balancing, &Seconds::diffusion, &Seconds::halos})
    sum.seconds.*phase += other.seconds.*phase;
  sum.launches = std::max(sum.launches, other.launches);
  return sum;
}

/// Takes the times and counts of the median repeat. Of an even number, that is the slower of the middle two.
void record_median(const std::vector<Work>& repeats, Benchmark& benchmark) {
  for (const Work& work : repeats) benchmark.repeat_seconds.push_back(world().max(work.seconds.total()));
  std::vector<double> sorted = benchmark.repeat_seconds;
  std::ranges::sort(sorted);
  benchmark.seconds = sorted[sorted.size() / 2];
  const Work& own = repeats[std::ranges::find(benchmark.repeat_seconds, benchmark.seconds) -
                            benchmark.repeat_seconds.begin()];
  benchmark.total = world().fold(own, combined);
  benchmark.most_busy_seconds = world().max(own.seconds.busy());
  for (std::string_view message : world().gather(std::string(bytes::of(&own))))
    benchmark.ranks.push_back(bytes::take<Work>(message));
}

}  // namespace

std::optional<double> Benchmark::figure_of_merit() const {
  if (!failure.empty()) return std::nullopt;
  return problem.cell_steps() / seconds;
}

double Benchmark::imbalance() const { return most_busy_seconds / mean_seconds().busy(); }

Seconds Benchmark::mean_seconds() const {
  const Seconds& sum = total.seconds;
  const int count = world().size();
  return {sum.chemistry / count, sum.balancing / count, sum.diffusion / count, sum.halos / count};
}

Benchmark run_benchmark(const Problem& problem, int repeats, app::PowerMeter* meter, bool takes_picture) {
  Benchmark benchmark{problem};
  // It comes first, so that the kernels are loaded and the threads awake when the timing starts.
  world().on_all([&] { benchmark.reference = run_reference(problem); });
  std::vector<Work> works;
  bool repeats_agree = true;
  AroundSteps around;
  if (meter != nullptr) around = {[&] { meter->start(); }, [&] { meter->stop(); }};
  for (int repeat = 0; repeat < repeats; ++repeat) {
    const Solution own = simulate(problem, world(), around);
    const Survey survey = survey_of(problem, own, world());
    works.push_back(own.work);
    if (repeat == 0) {
      benchmark.survey = survey;
      benchmark.loop = own.loop;
      if (takes_picture) benchmark.picture = picture_of(problem, own, world());
    }
    repeats_agree = repeats_agree && survey.checksum == benchmark.survey.checksum;
  }
  record_median(works, benchmark);
  if (meter != nullptr) benchmark.power = app::total_watts(*meter);
  benchmark.failure =
      world().first_text(first_failure(benchmark.survey, benchmark.total.failed, benchmark.reference));
  if (benchmark.failure.empty() && !repeats_agree) benchmark.failure = "the repeats gave different bits";
  return benchmark;
}

}  // namespace covey::flame
