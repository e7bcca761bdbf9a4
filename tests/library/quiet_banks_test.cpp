// Under rk4, `binned` takes stops and saved times in a loop of its own. Every other variant is its reference.

#include "support/trial.hpp"

namespace covey::test {
namespace {

const LoopChoice binned{{.variant = Variant::binned}};
const LoopChoice refilled{{.variant = Variant::persistent}};

template <class M, class Real>
void expect_banks_agree(const Trial<M, Real>& trial) {
  const Result<Real> expected = trial.run(refilled);
  const Result<Real> whole = trial.run(binned);
  EXPECT_TRUE(same_results(whole, expected));
  EXPECT_EQ(whole.report.sample_steps, expected.report.sample_steps);
  // Either loop can go on where the other has paused.
  for (const auto& [first, second] : {std::pair{binned, refilled}, std::pair{refilled, binned}}) {
    const Ensemble<Real> ensemble = trial.generate();
    LoopChoice fused = first;
    if (first.options.variant == Variant::persistent)
      fused.options = {.variant = Variant::fused, .steps_per_launch = 37};
    trial.plan(ensemble, fused).run([](const Progress& progress) { return progress.sample_steps == 0; });
    trial.plan(ensemble, second).take_over();
    EXPECT_TRUE(same_results(trial.result(ensemble), expected));
  }
}

constexpr int sample_count = on_cpu ? 700 : 70;

TEST(QuietBanks, SaveTimesWhereverTheyFall) {
  const std::vector<double> times{-1, 0, 0.004, 0.005, 0.01, 0.3, 0.305, 0.5, 1, 2.99999, 3, 40.96, 41.005};
  for (const Values& values : {oscillators(LogUniform{1, on_cpu ? 5000.0 : 400.0}), oscillators(300.0),
                               oscillators(3.0, "t_end"), oscillators(Uniform{-1, 4}, "t_end")}) {
    expect_banks_agree(Trial<Oscillator>{{0, sample_count}, values, Rk4{0.01}, 1, times});
    expect_banks_agree(Trial<Oscillator, float>{{0, sample_count}, values, Rk4{0.01, 350}, 1, times});
  }
}

TEST(QuietBanks, FollowEachStartAndFailure) {
  for (const Distribution& t0 :
       {Distribution(0.25), Distribution(Levels{{0.1, 0.2}}), Distribution(Uniform{0, 1})}) {
    Values values = forced(Uniform{0.1, 2}, 1, 0.5, 0, Uniform{1, 3});
    values["t0"] = t0;
    const Trial<Forced> trial{{0, sample_count}, values, Rk4{0.01}, 1, {0.25, 0.8, 1.3, 2}};
    expect_banks_agree(trial);
    EXPECT_GT(trial.run().summary.status_counts[static_cast<int>(Status::non_finite)], sample_count / 10);
  }
}

TEST(QuietBanks, LeaveEachStopToTheSearch) {
  const Values values{{"y", Uniform{0, 1}}, {"slope", Uniform{-1, 1}}, {"rate", Uniform{-1, 0}},
                      {"floor", 0.2},       {"ceiling", 1.3},          {"mark", Uniform{0, 9}},
                      {"limit", 0.05},      {"t_end", Uniform{0, 3}}};
  const Trial<Gated> trial{{0, sample_count}, values, Rk4{0.004}};
  expect_banks_agree(trial);
  const Summary summary = trial.run().summary;
  EXPECT_GT(summary.status_counts[static_cast<int>(Status::stopped)], sample_count / 10);
  EXPECT_GT(summary.status_counts[static_cast<int>(Status::finished)], sample_count / 10);
}

}  // namespace
}  // namespace covey::test
