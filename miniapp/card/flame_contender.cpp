#include "card/flame_contender.hpp"

#include "cluster/job.hpp"

namespace covey::app {
namespace {

class FlameContender final : public CardContender {
 public:
  explicit FlameContender(const flame::Problem& problem) : problem_(problem) {}

  double run(int repeats) override {
    double seconds = 0;
    for (int repeat = 0; repeat < repeats; ++repeat)
      seconds += flame::simulate(problem_, world()).work.seconds.total();
    return world().max(seconds) / repeats;
  }

 private:
  flame::Problem problem_;
};

}  // namespace

std::unique_ptr<CardContender> make_flame_contender(const Case& bench_case, const ContenderSpec& spec,
                                                    std::optional<flame::Benchmark>& verified) {
  flame::Problem problem = bench_case.flame_problem();
  problem.loop = spec.options;
  const flame::Benchmark checked = flame::run_benchmark(problem, 1);
  if (!checked.failure.empty())
    throw std::runtime_error("verification of the flame failed: " + checked.failure);
  if (!verified) verified = checked;
  if (checked.survey.checksum != verified->survey.checksum)
    throw std::runtime_error(spec.name + " gave other bits than the verified run of the flame");
  auto contender = std::make_unique<FlameContender>(problem);
  contender->row = {{"arm", spec.name},
                    {"peer", false},
                    {"variant", name_of(checked.loop.variant)},
                    {"policy", name_of(checked.loop.policy)},
                    {"launches", checked.total.launches},
                    {"checked_run_seconds", checked.seconds}};
  return contender;
}

}  // namespace covey::app
