#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "card/measure.hpp"
#include "card/merit.hpp"
#include "cluster/job.hpp"
#include "commands/commands.hpp"
#include "covey/detail/base/error.hpp"
#include "covey/detail/base/stopwatch.hpp"
#include "covey/detail/codegen/compile_mode.hpp"
#include "covey/detail/codegen/model_cache.hpp"
#include "covey/detail/run/compile.hpp"
#include "covey/detail/session/capacity.hpp"
#include "flame/settings.hpp"
#include "machine/probes.hpp"
#include "output/console.hpp"
#include "output/report_files.hpp"
#include "pages/card_page.hpp"
#include "pages/timings_csv.hpp"
#include "process/streams.hpp"

namespace covey::app {
namespace {

/// A card's four files. They are saved after every case, so that an interrupted card keeps what it has.
class CardFiles {
 public:
  explicit CardFiles(std::filesystem::path stem) {
    if (contains(extensions_, stem.extension().string())) stem.replace_extension();
    if (!stem.has_filename())
      throw InputError("--output " + printable(stem.string()) + ": name a file, as in results/card");
    stem_ = partial_stem_ = stem.string();
    for (const std::string& extension : extensions_) {
      Targets(world(), {}).check("--output", stem_ + extension);
      // An older card is replaced only by a whole one.
      if (std::filesystem::exists(stem_ + extension)) partial_stem_ = stem_ + ".partial";
    }
  }

  void save_partial(const Json& card) const { save(card, partial_stem_); }

  void save_whole(const Json& card) const {
    save(card, stem_);
    if (partial_stem_ == stem_ || !world().is_root()) return;
    for (const std::string& extension : extensions_) std::filesystem::remove(partial_stem_ + extension);
  }

  std::string names() const {
    return printable(fmt::format("{0}.json, {0}.csv, {0}.md and {0}.html", stem_));
  }

 private:
  void save(const Json& card, const std::string& stem) const {
    if (!world().is_root()) return;
    const Page page = card_page(card);
    const Names texts{json_text(card), timings_csv({{stem + ".json", card}}), as_markdown(page),
                      as_html(page)};
    for (std::size_t k = 0; k < texts.size(); ++k) {
      if (const auto file = finished_file(stem + extensions_[k], texts[k])) file->commit();
    }
  }

  Names extensions_{".json", ".csv", ".md", ".html"};
  std::string stem_;
  std::string partial_stem_;
};

void check_memory(const Case& bench_case, const Machine& machine) {
  if (bench_case.section == CardSection::flame)
    return flame::check_memory(bench_case.flame_problem(), machine);
  // Beside its batch, a case keeps the inputs, the results, a bookmark, each contender's maps and a worker's
  // batch.
  constexpr int batches = 6;
  const std::string objection = objection_to_batch(bench_case.read(), machine.ranks_on_host,
                                                   machine.ranks_on_gpu, bench_case.samples, batches);
  if (!objection.empty())
    throw InputError(fmt::format("--sizes {}: a case {}", bench_case.samples, objection));
}

/// The linear case needs, on a GPU, a compiler or a filled cache. The card does not.
bool can_run(const Case& bench_case) {
  if (bench_case.section != CardSection::linear) return true;
  std::string failure;
  world().on_root([&] {
    try {
      const RunSpec deck = bench_case.read();
      cached_model_of(request_of(deck, deck.loop.variant), deck.loop.variant).prepare();
    } catch (const std::exception& error) {
      failure = error.what();
      warn("warning: the card leaves out the linear section: " + failure);
    }
  });
  return !world().any(!failure.empty());
}

/// No timing counts until every contender has passed this.
void check_cap_fixture(VerifiedCase& cap, const std::vector<Case>& cases) {
  if (cap.summary.count_of(Status::finished) != 4088) throw std::runtime_error("the cap fixture failed");
  std::set<std::string> checked;
  for (const Case& bench_case : cases) {
    for (const ContenderSpec& contender : bench_case.contenders) {
      if (checked.insert(contender.name).second)
        check_contender(cap, cap.runner->plan(contender.options).run, contender.name);
    }
  }
}

}  // namespace

int card(CardOptions options) {
  const bool is_alone = world().size() == 1;
  if (!is_alone && !options.peer_program.empty())
    throw InputError("--peers needs one rank: the peers do not use MPI");
  const CardFiles files(options.output);
  codegen::compile_before_timing();
  const Runtime runtime(options.kokkos_options);
  options.kokkos_options = runtime.kokkos_options();
  const Machine& machine = runtime.machine();
  std::vector<Case> cases = cases_of(options, is_alone && this_build().on_cpu && machine.threads > 1);
  std::erase_if(cases, [](const Case& bench_case) { return !can_run(bench_case); });
  if (cases.empty() && !options.measures_merit())
    throw InputError(
        "these options leave no case to measure: --configuration picks only among the oscillator's "
        "sections, and not every section has every --variant");
  for (const Case& bench_case : cases) check_memory(bench_case, machine);
  Peers peers(options, machine);
  warn_of_slow_setup(machine);
  const Bench bench{options, peers, NvidiaGpu(machine.nvidia_bus_id),
                    measure_bandwidth(machine.ranks_on_host)};

  VerifiedCase cap(cap_fixture());
  check_cap_fixture(cap, cases);
  const bool has_oscillator_peers = std::ranges::any_of(cases, [](const Case& bench_case) {
    return bench_case.has_peers() && bench_case.read().model == "oscillator";
  });
  Json card = report_heading("card", machine);
  card.update({{"complete", false},
               {"method",
                {{"timed_runs", TimingMethod::timed_runs},
                 {"ramp_seconds", options.method.ramp_seconds},
                 {"shortest_run_seconds", options.method.shortest_run},
                 {"time_limit_seconds", options.method.time_limit}}},
               {"bandwidth", bench.bandwidth},
               {"startup_seconds", measure_startup(options.kokkos_options)},
               {"peers", has_oscillator_peers ? peers.audition(cap) : Json::array()},
               {"cells", Json::array()}});
  const Stopwatch elapsed;
  if (options.measures_merit()) {
    card["merit"] = measure_merit(options, machine);
    files.save_partial(card);
    warn(fmt::format("the figures of merit are done, after {:.0f} s", elapsed.seconds()));
  }
  for (const Case& bench_case : cases) {
    card["cells"].push_back(measure_case(bench_case, bench));
    files.save_partial(card);
    warn(fmt::format("case {} of {} is done, after {:.0f} s: {}", card["cells"].size(), cases.size(),
                     elapsed.seconds(), case_title(card["cells"].back())));
  }
  card["complete"] = true;
  files.save_whole(card);
  print_out(fmt::format("{}\nThe whole card is in {}.\n", as_text(card_page(card)), files.names()));
  return exit_done;
}

}  // namespace covey::app
