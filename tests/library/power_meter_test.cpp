#include "machine/power_meter.hpp"

#include <gtest/gtest.h>

#include <cstdlib>
#include <fstream>

#include "output/energy.hpp"

namespace covey::app {
namespace {

/// A folder with the layout of Linux's powercap.
class Power : public testing::Test {
 protected:
  void SetUp() override {
    std::string pattern = testing::TempDir() + "covey-powercap-XXXXXX";
    ASSERT_NE(::mkdtemp(pattern.data()), nullptr);
    folder = pattern;
    add_zone("intel-rapl:0", "package-0");
    add_zone("intel-rapl:0:0", "core");
    add_zone("intel-rapl:0:1", "dram");
    add_zone("intel-rapl:1", "psys");
    add_zone("intel-rapl-mmio:0", "package-0");
  }
  void TearDown() override { std::filesystem::remove_all(folder); }

  void add_zone(const char* zone, const char* name) const {
    std::filesystem::create_directory(folder / zone);
    std::ofstream(folder / zone / "name") << name << '\n';
    std::ofstream(folder / zone / "max_energy_range_uj") << "1000000000\n";
    set_joules(zone, 990);
  }
  void set_joules(const char* zone, int joules) const {
    std::ofstream(folder / zone / "energy_uj") << joules << "000000\n";
  }

  std::filesystem::path folder;
};

TEST_F(Power, AddsPackagesAndMemoryAcrossAWrapAndLeavesOutThePauses) {
  PowerMeter meter(rapl_counters(folder), /*sharers=*/2, /*shortest=*/0);
  meter.start();
  set_joules("intel-rapl:0", 20);
  for (const char* zone : {"intel-rapl:0:0", "intel-rapl:0:1", "intel-rapl:1", "intel-rapl-mmio:0"})
    set_joules(zone, 994);
  meter.stop();
  set_joules("intel-rapl:0", 500);
  meter.start();
  set_joules("intel-rapl:0", 506);
  meter.stop();
  EXPECT_NEAR(meter.watts().value_or(0) * meter.seconds(), (30 + 4 + 6) / 2.0, 1e-9);
}

TEST_F(Power, IsUnknownForAShortSpanOrACounterThatStandsStill) {
  PowerMeter patient(rapl_counters(folder), 1, /*shortest=*/1e6);
  patient.start();
  set_joules("intel-rapl:0", 995);
  patient.stop();
  EXPECT_EQ(patient.watts(), std::nullopt);
  PowerMeter idle(rapl_counters(folder), 1, 0);
  idle.start();
  idle.stop();
  EXPECT_EQ(idle.watts(), std::nullopt);
}

TEST_F(Power, IsUnknownIfOneCounterCannotBeRead) {
  PowerMeter meter(rapl_counters(folder), 1, 0);
  meter.start();
  set_joules("intel-rapl:0", 995);
  std::filesystem::remove(folder / "intel-rapl:0:1/energy_uj");
  meter.stop();
  EXPECT_EQ(meter.watts(), std::nullopt);
  EXPECT_TRUE(rapl_counters(folder).empty());
  EXPECT_TRUE(rapl_counters(folder / "absent").empty());
}

TEST(Energy, IsPowerTimesTimeOverTheSamples) {
  EXPECT_EQ(energy_json(200, 3, 1000)["joules_per_sample"], 0.6);
  EXPECT_TRUE(energy_json(std::nullopt, 3, 1000).is_null());
}

}  // namespace
}  // namespace covey::app
