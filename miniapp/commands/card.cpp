#include <fmt/format.h>

#include <set>

#include "card/measure.hpp"
#include "commands/commands.hpp"
#include "covey/base/error.hpp"
#include "engine/probes.hpp"
#include "output/console.hpp"
#include "output/output_file.hpp"
#include "pages/card_page.hpp"

namespace covey::app {
namespace {

/// A card's three files. They are saved after every cell, so that an interrupted card keeps what it has.
class CardFiles {
 public:
  explicit CardFiles(std::filesystem::path stem) {
    if (contains(extensions_, stem.extension().string())) stem.replace_extension();
    if (!stem.has_filename())
      throw InputError("--output " + printable(stem.string()) + ": name a file, as in results/card");
    stem_ = partial_stem_ = stem.string();
    for (const std::string& extension : extensions_) {
      const OutputFile writable(stem_ + extension);
      // An older card is replaced only by a whole one.
      if (std::filesystem::exists(stem_ + extension)) partial_stem_ = stem_ + ".partial";
    }
  }

  void save_partial(const Json& card) const { save(card, partial_stem_); }

  void save_whole(const Json& card) const {
    save(card, stem_);
    if (partial_stem_ == stem_) return;
    for (const std::string& extension : extensions_) std::filesystem::remove(partial_stem_ + extension);
  }

  std::string names() const { return printable(fmt::format("{0}.json, {0}.md and {0}.html", stem_)); }

 private:
  void save(const Json& card, const std::string& stem) const {
    const Page page = card_page(card);
    const Names texts{json_text(card), as_markdown(page), as_html(page)};
    for (std::size_t k = 0; k < texts.size(); ++k) {
      OutputFile file(stem + extensions_[k]);
      file.write(texts[k]);
      file.commit();
    }
  }

  Names extensions_{".json", ".md", ".html"};
  std::string stem_;
  std::string partial_stem_;
};

/// No timing counts until every arm has passed this.
void check_cap_fixture(Course& cap, const std::vector<Cell>& cells) {
  if (cap.summary.count_of(Status::finished) != 4088) throw std::runtime_error("the cap fixture failed");
  std::set<std::string> checked;
  for (const Cell& cell : cells) {
    for (const ArmSpec& arm : cell.arms) {
      if (checked.insert(arm.name).second) check_arm(cap, cap.study->plan(arm.options), arm.name);
    }
  }
}

}  // namespace

int card(const CardOptions& options) {
  const CardFiles files(options.output);
  const Runtime runtime(options.kokkos_options);
  const Machine& machine = runtime.machine();
  const std::vector<Cell> cells = cells_of(options, this_build().on_cpu && machine.threads > 1);
  if (cells.empty()) throw InputError("these options leave no cell to measure");
  Peers peers(options, machine);
  warn_of_narrow_simd(machine);
  const Bench bench{options, peers, GpuMonitor(machine.nvidia_bus_id), measure_bandwidth()};

  Course cap(cap_fixture());
  check_cap_fixture(cap, cells);
  Json card = report_heading("card", machine);
  card.update({{"complete", false},
               {"method",
                {{"timed_runs", TimingMethod::timed_runs},
                 {"ramp_seconds", options.method.ramp_seconds},
                 {"shortest_run_seconds", options.method.shortest_run},
                 {"time_limit_seconds", options.method.time_limit}}},
               {"bandwidth", bench.bandwidth},
               {"startup_seconds", measure_startup(options.kokkos_options)},
               {"peers", peers.audition(cap)},
               {"cells", Json::array()}});
  const Stopwatch elapsed;
  for (const Cell& cell : cells) {
    card["cells"].push_back(measure_cell(cell, bench));
    files.save_partial(card);
    warn(fmt::format("cell {} of {} is done, after {:.0f} s: {}", card["cells"].size(), cells.size(),
                     elapsed.seconds(), cell_title(card["cells"].back())));
  }
  card["complete"] = true;
  files.save_whole(card);
  fmt::print("{}\nThe whole card is in {}.\n", as_text(card_page(card)), files.names());
  return exit_done;
}

}  // namespace covey::app
