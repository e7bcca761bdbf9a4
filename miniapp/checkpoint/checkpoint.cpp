#include "checkpoint/checkpoint.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>
#include <unistd.h>

#include <algorithm>
#include <fstream>
#include <numeric>
#include <random>
#include <set>
#include <sstream>

#include "cluster/job.hpp"
#include "covey/base/error.hpp"
#include "output/console.hpp"
#include "output/output_file.hpp"

namespace covey::app {
namespace {

namespace fs = std::filesystem;

std::vector<std::int64_t> widths_of(const Deck& deck) {
  return deck.layout.snapshot_widths(bytes_of(deck.precision));
}

std::string build_text() {
  const Build build = this_build();
  return fmt::format("covey {} ({}, {})", build.version, build.backend, build.compiler);
}

/// The first setting in which they differ; empty if none.
std::string difference(const std::map<std::string, std::string>& saved,
                       std::map<std::string, std::string> given) {
  constexpr std::size_t longest_shown = 200;
  const auto shown = [](const std::string& value) { return value.empty() ? "not given" : printable(value); };
  for (const auto& setting : saved) given.try_emplace(setting.first);
  for (const auto& [key, value] : given) {
    const std::string before = saved.contains(key) ? saved.at(key) : "";
    if (before == value) continue;
    if (std::max(before.size(), value.size()) > longest_shown) return printable(key) + " has changed";
    return fmt::format("{} was {}, and is {} here", printable(key), shown(before), shown(value));
  }
  return "";
}

}  // namespace

Checkpoint::Lock::~Lock() {
  if (descriptor_ >= 0) ::close(descriptor_);
}

bool Checkpoint::Lock::take(const fs::path& folder) {
  descriptor_ = ::open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  // A run that was just killed may take a moment to let go.
  for (const Stopwatch waiting; waiting.seconds() < 2; ::usleep(20'000)) {
    if (::flock(descriptor_, LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK) return true;
  }
  return false;
}

Checkpoint::Checkpoint(fs::path path, const Deck& deck, bool wants_results)
    : path_(std::move(path)),
      name_(printable(path_.string())),
      manifest_(open(deck, wants_results)),
      snapshots_(path_, manifest_.id, widths_of(deck)) {
  check_snapshots();
  world().on_root([&] { remove_unnamed_files(); });
  check_writable(path_ / manifest_name);  // from every rank
  if (manifest_.build != build_text()) {
    warn(fmt::format("warning: {} was started by {}, whose last bits may differ from this build's", name_,
                     printable(manifest_.build)));
  }
}

void Checkpoint::refuse(const std::string& cause) const {
  throw InputError(fmt::format(
      "checkpoint {}: {}. It is left as it is; name another, or remove it to start again", name_, cause));
}

Manifest Checkpoint::open(const Deck& deck, bool wants_results) {
  std::string text;
  world().on_root([&] { text = read_or_create(deck, wants_results); });
  Manifest manifest;
  try {
    manifest = Manifest::parse(world().broadcast(text));
  } catch (const InputError& error) {
    refuse(error.what());
  }
  if (const std::string differs = difference(manifest.settings, settings_of(deck)); !differs.empty()) {
    refuse("it is of another deck: " + differs);
  }
  if (wants_results && !manifest.keeps_results && manifest.next_sample > deck.samples.first) {
    refuse("it was saved without --output, so it has only the statistics of the finished samples");
  }
  manifest.keeps_results = manifest.keeps_results || wants_results;
  return manifest;
}

std::string Checkpoint::read_or_create(const Deck& deck, bool wants_results) {
  std::error_code error;
  if (fs::exists(path_, error) && !fs::is_directory(path_))
    refuse("it is a file, and a checkpoint is a folder");
  fs::create_directory(path_, error);
  if (error) throw InputError(fmt::format("checkpoint {}: cannot write it: {}", name_, error.message()));
  if (!lock_.take(path_)) refuse("another run is using it");

  const auto is_leftover = [](const fs::directory_entry& entry) {
    return AtomicFile::is_temporary(entry.path().filename().string());
  };
  const fs::directory_iterator entries(path_, error);
  if (error) refuse("it cannot be read: " + error.message());
  if (std::all_of(entries, {}, is_leftover)) {
    Manifest empty;
    std::random_device entropy;
    empty.id = std::uniform_int_distribution<std::uint64_t>()(entropy);
    empty.settings = settings_of(deck);
    empty.build = build_text();
    empty.keeps_results = wants_results;
    empty.next_sample = deck.samples.first;
    write_manifest(empty);
  }
  const std::ifstream file(path_ / manifest_name, std::ios::binary);
  if (!file)
    refuse(fmt::format("it is damaged, or no checkpoint: {}: {}", manifest_name,
                       std::generic_category().message(errno)));
  std::ostringstream text;
  text << file.rdbuf();
  return text.str();
}

void Checkpoint::check_snapshots() const {
  std::string fault;
  std::int64_t turn = 0;
  for (const auto* rounds : {&manifest_.finished, &manifest_.paused}) {
    for (const SavedRound& saved : *rounds) {
      for (int rank = 0; rank < saved.round.ranks && fault.empty(); ++rank) {
        if (turn++ % world().size() == world().rank()) fault = snapshots_.fault_of(saved, rank);
      }
    }
  }
  for (const std::string& found : world().all_gather_text(fault)) {
    if (!found.empty()) refuse("it is damaged: " + found);
  }
}

SavedRound Checkpoint::write_snapshot(const Round& round, Study& study) {
  const SavedRound saved{manifest_.next_serial++, round};
  snapshots_.write(saved, world().rank(), study.snapshot());
  return saved;
}

void Checkpoint::drop_paused_before(std::int64_t end) {
  std::erase_if(manifest_.paused, [&](const SavedRound& saved) { return saved.round.samples.end() <= end; });
}

void Checkpoint::add_finished(const Round& round, Study& study) {
  if (manifest_.keeps_results) manifest_.finished.push_back(write_snapshot(round, study));
  manifest_.next_sample = round.samples.end();
  drop_paused_before(round.samples.end());
}

// An older paused round may reach further, if more ranks saved it. It then still serves the samples beyond.
void Checkpoint::add_paused(const Round& round, Study& study) {
  drop_paused_before(round.samples.end());
  manifest_.paused.insert(manifest_.paused.begin(), write_snapshot(round, study));
}

void Checkpoint::save(const Outcome& finished) {
  manifest_.summary = finished.summary;
  manifest_.verdict = finished.verdict;
  manifest_.variant = finished.run.variant;
  manifest_.policy = finished.run.policy;
  world().barrier();  // every rank's snapshots are whole
  world().on_root([&] {
    try {
      write_manifest(manifest_);
    } catch (const InputError& error) {
      throw std::runtime_error(error.what());  // this late, it is the run that has failed
    }
    remove_unnamed_files();
  });
}

void Checkpoint::write_manifest(const Manifest& manifest) const {
  OutputFile file(path_ / manifest_name);
  file.write(manifest.text());
  file.commit();
}

void Checkpoint::remove_unnamed_files() const {
  std::set<std::int64_t> named;
  for (const auto* rounds : {&manifest_.finished, &manifest_.paused}) {
    for (const SavedRound& saved : *rounds) named.insert(saved.serial);
  }
  for (const fs::directory_entry& entry : fs::directory_iterator(path_)) {
    const std::string file = entry.path().filename().string();
    const std::int64_t serial = SnapshotFolder::serial_in(file);
    std::error_code ignored;
    if (AtomicFile::is_temporary(file) || (serial >= 0 && !named.contains(serial)))
      fs::remove(entry, ignored);
  }
}

double Checkpoint::bytes_to_come(const Deck& deck) const {
  const std::int64_t next_sample = manifest_.next_sample;
  const std::vector<std::int64_t> widths = widths_of(deck);
  const std::int64_t paused = deck.round(next_sample, deck.samples.end()).samples.size;
  const std::int64_t samples = paused + (manifest_.keeps_results ? deck.samples.end() - next_sample : paused);
  return static_cast<double>(samples * std::accumulate(widths.begin(), widths.end(), std::int64_t{0}));
}

}  // namespace covey::app
