// A program of its own, which like any C caller leaves Kokkos to the library.

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <thread>

#include "covey/capi/covey.h"
#include "covey/detail/capi/kokkos_turn.hpp"

namespace {

using testing::Each;
using testing::HasSubstr;

constexpr int samples = 100;

#define EXPECT_REFUSED(call, words) \
  EXPECT_EQ(call, COVEY_BAD_INPUT); \
  EXPECT_THAT(covey_message(), HasSubstr(words))

struct Oscillators {
  Oscillators() {
    for (int i = 0; i < samples; ++i) omega[i] = 1 + 0.01 * i;
    covey_create("x' = v; v' = -omega^2 * x - 2 * zeta * omega * v", nullptr, 0, &plan);
    covey_set(plan, "solver.dt", "0.01");
    covey_constant(plan, "v", 0);
    covey_constant(plan, "zeta", 0);
    covey_constant(plan, "steps", 100);
    input("x", start.data());
    input("omega", omega.data());
    output("x", x.data());
  }
  ~Oscillators() { covey_destroy(plan); }
  Oscillators(const Oscillators&) = delete;
  Oscillators& operator=(const Oscillators&) = delete;

  void input(const char* name, const void* data, int length = samples, int type = COVEY_FLOAT64,
             int device = COVEY_HOST) const {
    covey_input(plan, name, data, length, type, device);
  }
  void output(const char* name, void* data, int type = COVEY_FLOAT64) const {
    covey_output(plan, name, data, samples, type, COVEY_HOST);
  }
  int run(covey_progress progress = nullptr) { return covey_run(plan, samples, progress, this, &report); }
  void expect_time(double t) const {
    for (int i = 0; i < samples; ++i) EXPECT_NEAR(x[i], std::cos(omega[i] * t), 1e-7);
  }

  std::vector<double> start = std::vector(samples, 1.0), omega = start, x = start;
  covey_plan* plan = nullptr;
  covey_report report{};
};

TEST(CInterface, TakesEventsTablesAndOutputs) {
  covey_plan* plan = nullptr;
  ASSERT_EQ(covey_create_with("x' = rate(t); y = 2 * x", nullptr, 0,
                              "tables.rate = { x = [0, 2], y = [0, 2] }\noutput.values = ['max(y)']", &plan),
            COVEY_OK)
      << covey_message();
  EXPECT_REFUSED(covey_set(plan, "event", "[{ name = 'dose', at = [1], do = 'y = 1' }]"), "'y' is no state");
  ASSERT_EQ(covey_set(plan, "event", "[{ name = 'dose', at = [1, 1.5], do = 'x = x + amount' }]"), COVEY_OK);
  EXPECT_STREQ(covey_name(plan, COVEY_PARAMETERS, 0), "amount");
  covey_set(plan, "solver.method", "dopri5");
  covey_constant(plan, "x", 0);
  covey_constant(plan, "amount", 10);
  covey_constant(plan, "t_end", 2);
  double peak = 0;
  double doses = 0;
  covey_output(plan, "max(y)", &peak, 1, COVEY_FLOAT64, COVEY_HOST);
  covey_output(plan, "count(dose)", &doses, 1, COVEY_FLOAT64, COVEY_HOST);
  ASSERT_EQ(covey_run(plan, 1, nullptr, nullptr, nullptr), COVEY_OK) << covey_message();
  EXPECT_NEAR(peak, 44, 1e-12);
  EXPECT_EQ(doses, 2);
  EXPECT_EQ(covey_last_warning(plan, 0), nullptr);
  covey_destroy(plan);
}

TEST(CInterface, TakesRecords) {
  const double times[]{0, 1, 0, 2};
  const double amounts[]{10, 0, 20, 0};
  const char* const ids[]{"a", "a", "b", "b"};
  const covey_record_column columns[]{
      {"ID", nullptr, ids}, {"time", times, nullptr}, {"AMT", amounts, nullptr}};
  covey_records* trial = nullptr;
  EXPECT_REFUSED(covey_make_records(columns, 3, 4, nullptr, "hour", &trial), "no column 'hour'");
  ASSERT_EQ(covey_make_records(columns, 3, 4, nullptr, nullptr, &trial), COVEY_OK) << covey_message();
  std::int64_t rows = 0;
  std::int64_t subjects = 0;
  covey_count_records(trial, &rows, &subjects, nullptr);
  EXPECT_EQ(std::pair(rows, subjects), (std::pair<std::int64_t, std::int64_t>(4, 2)));

  covey_plan* plan = nullptr;
  ASSERT_EQ(covey_create("x' = 3 - x", nullptr, 0, &plan), COVEY_OK) << covey_message();
  ASSERT_EQ(covey_use_records(plan, trial, "{ doses = { 1 = 'x' } }"), COVEY_OK) << covey_message();
  covey_destroy_records(trial);
  covey_constant(plan, "x", 3);
  double observed[2]{};
  covey_output(plan, "x@row2", observed, 2, COVEY_FLOAT64, COVEY_HOST);
  ASSERT_EQ(covey_run(plan, 2, nullptr, nullptr, nullptr), COVEY_OK) << covey_message();
  EXPECT_NEAR(observed[0], 3 + 10 * std::exp(-1), 1e-4);
  EXPECT_NEAR(observed[1], 3 + 20 * std::exp(-2), 1e-4);
  covey_destroy(plan);
}

TEST(CInterface, StartsAndStopsAtSteadyStates) {
  covey_plan* plan = nullptr;
  const covey_stop rest{"rest", COVEY_STEADY, ""};
  ASSERT_EQ(covey_create("x' = feed - x", &rest, 1, &plan), COVEY_OK) << covey_message();
  ASSERT_EQ(covey_set(plan, "steady_start", "{ values = { feed = 1 } }"), COVEY_OK) << covey_message();
  covey_set(plan, "output.times", "[0]");
  covey_constant(plan, "x", 0);
  covey_constant(plan, "feed", 3);
  covey_constant(plan, "t_end", HUGE_VAL);
  double first = 0;
  double last = 0;
  covey_output(plan, "x@0", &first, 1, COVEY_FLOAT64, COVEY_HOST);
  covey_output(plan, "x", &last, 1, COVEY_FLOAT64, COVEY_HOST);
  ASSERT_EQ(covey_run(plan, 1, nullptr, nullptr, nullptr), COVEY_OK) << covey_message();
  EXPECT_NEAR(first, 1, 1e-4);
  EXPECT_NEAR(last, 3, 1e-4);
  covey_destroy(plan);
}

TEST(CInterface, RunsAgainOnWhatTheArraysThenHold) {
  Oscillators run;
  std::vector<double> t(samples);
  std::vector<std::uint8_t> status(samples, 99);
  run.output("t", t.data());
  run.output("status", status.data(), COVEY_UINT8);
  ASSERT_EQ(run.run(), COVEY_OK) << covey_message();
  run.expect_time(1);
  EXPECT_THAT(run.start, Each(1));
  EXPECT_THAT(t, Each(1));
  EXPECT_THAT(status, Each(COVEY_FINISHED));
  EXPECT_EQ(run.report.sample_steps, 100 * samples);
  run.omega[3] = 0.5;
  ASSERT_EQ(run.run(), COVEY_OK);
  run.expect_time(1);
  covey_constant(run.plan, "steps", 50);
  covey_set(run.plan, "loop.variant", "reordered");
  ASSERT_EQ(run.run(), COVEY_OK);
  run.expect_time(0.5);
  EXPECT_STREQ(run.report.variant, "reordered");
}

std::int64_t checked_samples(const covey_plan* plan) {
  covey_accuracy accuracy{};
  covey_last_accuracy(plan, &accuracy);
  return accuracy.checked;
}

// A new plan would be checked, as the first is.
TEST(CInterface, TakesNewConstantsAndAddressesWithoutANewPlan) {
  Oscillators run;
  ASSERT_EQ(run.run(), COVEY_OK);
  EXPECT_GT(checked_samples(run.plan), 0);
  std::vector<std::vector<double>> arrays;
  for (int call = 1; call <= 4; ++call) {
    covey_constant(run.plan, "steps", 10 * call);
    if (call > 1) {
      run.input("x", arrays.emplace_back(run.start).data());
      run.output("x", call == 3 ? arrays.back().data() : run.x.data());
    }
    ASSERT_EQ(run.run(), COVEY_OK) << covey_message();
    if (call == 3) std::ranges::copy(arrays.back(), run.x.begin());
    run.expect_time(0.1 * call);
    EXPECT_EQ(checked_samples(run.plan), 0);
  }
  EXPECT_THAT(arrays[0], Each(1));

  arrays[0][7] = NAN;
  run.input("x", arrays[0].data());
  ASSERT_EQ(run.run(), COVEY_OK);
  EXPECT_THAT(covey_last_warning(run.plan, 0), HasSubstr("1 of 100 samples ended with status non_finite"));
  run.output("x", run.omega.data());
  EXPECT_REFUSED(run.run(), "share memory");
  run.output("x", run.x.data());
  ASSERT_EQ(run.run(), COVEY_OK);
  covey_constant(run.plan, "steps", 2e9);
  EXPECT_REFUSED(run.run(), "beyond the default cap");
}

#ifdef COVEY_SIMULATED_GPU
// That GPU can read the host's memory, which so stands for its own.
TEST(CInterface, ChecksTheRangeOfAnArrayOnTheDevice) {
  Oscillators run;
  std::vector<std::int32_t> steps(samples, 10);
  run.input("steps", steps.data(), samples, COVEY_INT32, 0);
  ASSERT_EQ(run.run(), COVEY_OK) << covey_message();
  run.expect_time(0.1);
  const std::vector<std::int32_t> endless(samples, 2'000'000'000);
  run.input("steps", endless.data(), samples, COVEY_INT32, 0);
  EXPECT_REFUSED(run.run(), "beyond the default cap");
}
#endif

TEST(CInterface, AdvancesTheCallersOwnMemoryAndCanBeInterrupted) {
  Oscillators run;
  covey_constant(run.plan, "steps", 1e9);
  covey_set(run.plan, "loop.variant", "fused");
  const auto progress = [](void* context, std::int64_t steps, std::int64_t /*planned*/) {
    if (steps == 0) return 0;
    EXPECT_REFUSED(static_cast<Oscillators*>(context)->run(), "the plan is running");
    return 1;
  };
  EXPECT_EQ(run.run(progress), COVEY_INTERRUPTED);
  run.expect_time(0.16);
}

TEST(CInterface, CanBeInterruptedWhileItReadsALargeModel) {
  const char* large = "x' = sum(i in 1..50000, sin(i * x))";
  covey_plan* plan = nullptr;
  covey_set_interrupt([] { return 1; });
  EXPECT_EQ(covey_create(large, nullptr, 0, &plan), COVEY_INTERRUPTED);
  covey_set_interrupt(nullptr);
  EXPECT_EQ(plan, nullptr);
  EXPECT_EQ(covey_create(large, nullptr, 0, &plan), COVEY_OK) << covey_message();
  covey_destroy(plan);
}

TEST(CInterface, ServesSeveralThreads) {
  std::array<Oscillators, 3> runs;
#ifdef COVEY_ON_THREADS
  EXPECT_EQ(runs[0].run(), COVEY_OK);
  std::jthread([&] { EXPECT_NE(runs[1].run(), COVEY_OK); }).join();
  return;
#endif
  {
    std::vector<std::jthread> threads;
    threads.reserve(runs.size());
    for (Oscillators& run : runs) threads.emplace_back([&run] { EXPECT_EQ(run.run(), COVEY_OK); });
  }
  for (const Oscillators& run : runs) run.expect_time(1);
}

TEST(CInterface, NamesItsLists) {
  const Oscillators run;
  const double times[]{0.5};
  EXPECT_EQ(covey_c_version(), COVEY_C_VERSION);
  EXPECT_EQ(covey_set_times(run.plan, times, 1), COVEY_OK);
  EXPECT_STREQ(covey_name(run.plan, COVEY_PARAMETERS, 1), "zeta");
  EXPECT_STREQ(covey_name(run.plan, COVEY_SAVED, 1), "v@0.5");
  EXPECT_EQ(covey_name(run.plan, COVEY_STATES, 2), nullptr);
  EXPECT_EQ(covey_name(run.plan, 7, 0), nullptr);
}

TEST(CInterface, RefusesBadCalls) {
  const Oscillators run;
  covey_plan* plan = run.plan;
  const covey_stop stop{"s", 9, "x"};
  const double times[]{2, 1};
  EXPECT_REFUSED(covey_create("x' = (", nullptr, 0, &plan), "line 1, column 7");
  EXPECT_EQ(plan, nullptr);
  EXPECT_REFUSED(covey_create(nullptr, nullptr, 0, &plan), "is null");
  EXPECT_REFUSED(covey_create("x' = 1", nullptr, 1, &plan), "is null");
  EXPECT_REFUSED(covey_create("x' = 1", &stop, 1, &plan), "no trigger 9");
  EXPECT_REFUSED(covey_run(nullptr, 1, nullptr, nullptr, nullptr), "the plan is null");
  EXPECT_REFUSED(covey_run(run.plan, -1, nullptr, nullptr, nullptr), "not -1");
  EXPECT_REFUSED(covey_set(run.plan, "solver.rtoll", "1"), "did you mean 'solver.rtol'");
  EXPECT_REFUSED(covey_set(run.plan, "solver.dt", "1s"), "must be a number");
  EXPECT_REFUSED(covey_set_times(run.plan, times, 2), "rising order");
}

TEST(CInterface, GoesBackwardBetweenRuns) {
  Oscillators run;
  EXPECT_REFUSED(covey_run_gradient(run.plan, samples, nullptr, nullptr, nullptr), "no output 'x'");
  covey_unbind(run.plan);
  for (const char* name : {"v", "zeta"}) covey_constant(run.plan, name, 0);
  for (const char* name : {"x", "t_end", "weight(x)"}) covey_constant(run.plan, name, 1);
  run.input("omega", run.omega.data());
  run.output("gradient(x)", run.x.data());
  ASSERT_EQ(covey_run_gradient(run.plan, samples, nullptr, nullptr, nullptr), COVEY_OK) << covey_message();
  run.expect_time(1);
  EXPECT_REFUSED(run.run(), "unknown value 'weight(x)'");

  const char* const by[]{"omega", nullptr};
  EXPECT_REFUSED(covey_set_sensitivities(run.plan, by, 2), "is null");
  ASSERT_EQ(covey_set_sensitivities(run.plan, by, 1), COVEY_OK);
  EXPECT_STREQ(covey_name(run.plan, COVEY_SENSITIVITIES, 1), "dv/domega");
  EXPECT_REFUSED(covey_check_gradient(run.plan), "not both");
}

// On a GPU both are forward, since it has no adjoint.
TEST(CInterface, GivesAMisfitAndItsGradient) {
  for (const char* mode : {"forward", "auto"}) {
    covey_plan* plan = nullptr;
    ASSERT_EQ(covey_create_with("x[i in 0..6]' = -k[i] * x[i]; total = sum(i in 0..6, x[i])", nullptr, 0,
                                "solver = { method = 'dopri5', rtol = 1e-10 }\n"
                                "output = { times = [1, 2], values = ['total'] }",
                                &plan),
              COVEY_OK)
        << covey_message();
    const double data[]{1, NAN};
    double loss[2];
    double gradients[7][2];
    covey_set(plan, "solver.gradient_mode", mode);
    for (const char* name : {"x", "k"}) covey_constant(plan, name, 1);
    covey_constant(plan, "t_end", 2);
    covey_constant(plan, "weight(total@1)", 3);
    covey_input(plan, "data(total@1)", data, 2, COVEY_FLOAT64, COVEY_HOST);
    covey_output(plan, "loss", loss, 2, COVEY_FLOAT64, COVEY_HOST);
    for (int k = 0; k < 7; ++k) {
      const std::string name = std::string("gradient(k[").append(std::to_string(k)).append("])");
      covey_output(plan, name.c_str(), gradients[k], 2, COVEY_FLOAT64, COVEY_HOST);
    }
    ASSERT_EQ(covey_run_gradient(plan, 2, nullptr, nullptr, nullptr), COVEY_OK) << covey_message();
    const double distance = 7 * std::exp(-1) - 1;
    EXPECT_NEAR(loss[0], 3 * distance * distance, 1e-7) << mode;
    EXPECT_NEAR(gradients[4][0], -6 * distance * std::exp(-1), 1e-7) << mode;
    EXPECT_EQ(loss[1], 0);
    EXPECT_EQ(gradients[4][1], 0);
    covey_destroy(plan);
  }
}

TEST(CInterface, DrawsValuesAndRunsDecksToTheSameChecksum) {
  Oscillators run;
  covey_unbind(run.plan);
  for (const auto& [key, value] : {std::pair{"values.x", "1"},
                                   {"values.v", "0"},
                                   {"values.zeta", ".0"},
                                   {"values.steps", "100"},
                                   {"values.omega", "{ lognormal = [1, 0.1] }"},
                                   {"ensemble.samples", "100"},
                                   {"ensemble.design", "sobol"}}) {
    ASSERT_EQ(covey_set(run.plan, key, value), COVEY_OK) << covey_message();
  }
  std::vector<double> v(samples);
  std::vector<double> t(samples);
  std::vector<std::int32_t> steps(samples);
  std::vector<std::uint8_t> status(samples);
  std::vector<covey_column> columns;
  for (void* data : std::initializer_list<void*>{run.x.data(), v.data(), t.data(), steps.data(),
                                                 status.data(), run.omega.data()}) {
    covey_column& column = columns.emplace_back(*covey_column_at(run.plan, static_cast<int>(columns.size())));
    column.data = data;
    run.output(column.name, data, column.type);
  }
  ASSERT_EQ(run.run(), COVEY_OK) << covey_message();
  run.expect_time(1);
  const char* json = nullptr;
  ASSERT_EQ(covey_summarize(columns.data(), 6, 0, samples, &json), COVEY_OK) << covey_message();
  const std::string checksum = std::string(json).substr(std::string(json).find("\"checksum\""), 30);
  const std::vector<double> first_omega = run.omega;
  std::ranges::fill(run.omega, 0);
  ASSERT_EQ(covey_set(run.plan, "loop.batch_size", "30"), COVEY_OK);
  ASSERT_EQ(covey_run_deck(run.plan, nullptr, nullptr, nullptr, &json), COVEY_OK) << covey_message();
  EXPECT_THAT(json, HasSubstr(checksum));
  EXPECT_EQ(run.omega, first_omega);

  status[3] = 77;
  EXPECT_REFUSED(covey_summarize(columns.data(), 6, 0, samples, &json), "no status");
  EXPECT_REFUSED(covey_summarize(columns.data(), 2, 0, samples, &json), "one with the role 't'");
  EXPECT_REFUSED(covey_set(run.plan, "values.omega", "{ lognormal = [1] }"), "two numbers");
  covey_plan* other = nullptr;
  EXPECT_REFUSED(covey_open_deck("absent.toml", &other), "absent.toml");
  EXPECT_REFUSED(covey_parse_deck("[model]\nname = 'lorentz'", &other), "did you mean 'lorenz'");
}

TEST(CInterface, HasSmallProducts) {
  if (covey_saxpy(0, 1, nullptr, nullptr, COVEY_HOST) != COVEY_OK) {
    ASSERT_THAT(covey_message(), testing::HasSubstr("GPU"));
    GTEST_SKIP() << covey_message();
  }
  std::vector<float> y{1, 2, 3, 4, 5};
  ASSERT_EQ(covey_saxpy(4, 2, y.data(), y.data(), COVEY_HOST), COVEY_OK);
  EXPECT_THAT(y, testing::ElementsAre(3, 6, 9, 12, 5));
  const std::vector<float> shift{0, 1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 2, 0, 0, 0};
  ASSERT_EQ(covey_matvec4(1, shift.data(), y.data(), y.data(), COVEY_HOST), COVEY_OK);
  EXPECT_THAT(y, testing::ElementsAre(6, 9, 12, 6, 5));
  EXPECT_REFUSED(covey_saxpy(4, 2, y.data(), y.data() + 1, COVEY_HOST), "x and y overlap");
  EXPECT_REFUSED(covey_saxpy(-1, 2, y.data(), y.data(), COVEY_HOST), "not -1");
  EXPECT_REFUSED(covey_saxpy(4, 2, y.data(), y.data(), 0), "COVEY_HOST");
  EXPECT_REFUSED(covey_matvec4(1, nullptr, y.data(), y.data(), COVEY_HOST), "matrices is null");
}

TEST(CInterface, RefusesRunsThatDoNotFit) {
  const std::pair<void (*)(Oscillators&), const char*> cases[]{
      {[](Oscillators& o) { o.input("omega", o.omega.data(), 99); }, "input 'omega' has 99 entries for 100"},
      {[](Oscillators& o) { o.input("omega", o.omega.data(), samples, COVEY_FLOAT32); },
       "must be of float64"},
      {[](Oscillators& o) { o.input("omega", o.omega.data(), samples, COVEY_FLOAT64, 99); }, "is on GPU 99"},
      {[](Oscillators& o) { o.input("omega", nullptr); }, "is null"},
      {[](Oscillators& o) { o.input("omega", reinterpret_cast<char*>(o.omega.data()) + 1); }, "not aligned"},
      {[](Oscillators& o) { o.input("mass", o.omega.data()); }, "unknown value 'mass'"},
      {[](Oscillators& o) { o.output("v", o.omega.data()); }, "share memory"},
      {[](Oscillators& o) { o.output("v", o.x.data() + 1); }, "share memory"},
      {[](Oscillators& o) { o.output("stop", o.x.data()); }, "no output 'stop'"},
      {[](Oscillators& o) { covey_constant(o.plan, "t_end", 1); }, "give one of them"},
      {[](Oscillators& o) { covey_constant(o.plan, "steps", NAN); }, "whole number"},
      {[](Oscillators& o) {
         covey_set(o.plan, "solver.method", "rk4");
         covey_set(o.plan, "solver.rtol", "1e-3");
       },
       "no effect on rk4"},
      {[](Oscillators& o) { covey_set(o.plan, "solver.method", "dopri5"); }, "needs t_end"},
      {[](Oscillators& o) { covey_unbind(o.plan); }, "unknown name 'omega'"}};
  for (const auto& [spoil, words] : cases) {
    Oscillators run;
    spoil(run);
    EXPECT_REFUSED(run.run(), words);
    EXPECT_THAT(run.x, Each(1));
  }
}

TEST(CInterface, ChoosesTheGpuThatTheCallerHasShown) {
  using covey::capi::choose_gpu;
  EXPECT_EQ(choose_gpu({.gpus = 4}), std::nullopt);
  EXPECT_EQ(choose_gpu({.gpus = 4, .local_rank = 2}), 2);
  EXPECT_EQ(choose_gpu({.gpus = 1, .local_rank = 2}), 0);
  EXPECT_EQ(choose_gpu({.gpus = 0, .local_rank = 2}), std::nullopt);
  EXPECT_EQ(choose_gpu({.gpus = 4, .current_device = 3, .local_rank = 2}), 3);
  EXPECT_EQ(choose_gpu({.gpus = 4, .array_device = 0, .current_device = 3, .local_rank = 2}), 0);
  EXPECT_EQ(choose_gpu({.gpus = 4, .array_device = 4, .current_device = 3}), 3);
  EXPECT_EQ(choose_gpu({.gpus = 4, .has_kokkos_variable = true, .array_device = 1}), std::nullopt);
}

}  // namespace
