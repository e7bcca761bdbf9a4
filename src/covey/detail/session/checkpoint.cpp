#include "covey/detail/session/checkpoint.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <fstream>
#include <numeric>
#include <random>
#include <set>
#include <sstream>
#include <utility>

#include "covey/detail/base/build.hpp"
#include "covey/detail/base/error.hpp"
#include "covey/detail/base/hash.hpp"
#include "covey/detail/ensemble/schema.hpp"
#include "covey/detail/io/output_file.hpp"

namespace covey {
namespace {

namespace fs = std::filesystem;

std::vector<std::int64_t> widths_of(const RunSpec& spec) {
  return spec.layout.snapshot_widths(bytes_of(spec.precision));
}

std::optional<std::string> contents_of(const fs::path& path) {
  const std::ifstream file(path, std::ios::binary);
  if (!file) return std::nullopt;
  std::ostringstream text;
  text << file.rdbuf();
  return std::move(text).str();
}

bool is_summary(const std::string& file) {
  return file.starts_with(SavedSummary::prefix) &&
         file.find_first_not_of("0123456789", SavedSummary::prefix.size()) == std::string::npos;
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

Checkpoint::Checkpoint(fs::path path, const RunSpec& spec, bool wants_results)
    : ranks_(spec.ranks),
      path_(std::move(path)),
      name_(printable(path_.string())),
      manifest_(open(spec, wants_results)),
      snapshots_(path_, manifest_.id, widths_of(spec), kind_of(Role::memory).count(spec.layout)) {
  check_shared();
  check_snapshots();
  ranks_.on_root([&] {
    read_summary();
    remove_unnamed_files();
  });
}

void Checkpoint::fit_spec(const fs::path& path, RunSpec& spec) {
  Manifest saved;
  saved.keeps_results = true;
  spec.ranks.on_root([&] {
    try {
      if (const std::optional<std::string> text = contents_of(path / manifest_name))
        saved = Manifest::parse(*text);
    } catch (const InputError&) {
      saved.settings.clear();  // opening it says what is wrong
    }
  });
  spec.may_keep_values = !spec.ranks.any(saved.saved_summary || !saved.keeps_results);
  spec.method.noise_rounds = spec.ranks.fold(saved.noise_rounds, std::ranges::min);
  Layout& layout = spec.layout;
  // Before format 6, equations with noise took euler by default.
  const bool had_euler = spec.ranks.any(saved.settings["solver.method"] == R"("euler")");
  if (had_euler && !layout.processes.empty() && !spec.gives("solver.method"))
    spec.method.scheme = Scheme::euler;
  // Before format 7, the tolerances that were not given had fixed values.
  if (spec.ranks.any(saved.settings.contains("solver.atol")) && spec.method.scales_atol) {
    spec.method.scales_atol = false;
    spec.method.atol = Solver{}.atol;
    spec.drop_refinement();
  }
  if (layout.times.empty() || layout.sensitivities.empty() || spec.gives(saved_sensitivities_key)) return;
  if (!spec.ranks.any(saved.settings.contains(saved_sensitivities_key))) return;
  layout.saves_sensitivities = false;
  spec.warnings.push_back(fmt::format(
      "{} was started without sensitivities at the saved times, and goes on so", printable(path.string())));
}

Paths Checkpoint::paths_in(const fs::path& path) {
  Paths paths{path, path / manifest_name};
  std::error_code is_no_folder;
  for (const fs::directory_entry& entry : fs::directory_iterator(path, is_no_folder)) {
    const std::string file = entry.path().filename().string();
    if (is_summary(file) || SnapshotFolder::serial_in(file) >= 0) paths.push_back(entry);
  }
  return paths;
}

std::string Checkpoint::warning() const {
  if (manifest_.build == build_text()) return "";
  return fmt::format("{} was started by {}, whose last bits may differ from this build's", name_,
                     printable(manifest_.build));
}

void Checkpoint::read_summary() {
  if (!manifest_.saved_summary) return;
  const std::string file = manifest_.saved_summary->file_name();
  const std::optional<std::string> bytes = contents_of(path_ / file);
  if (!bytes) refuse(fmt::format("it is damaged: {}: {}", file, std::generic_category().message(errno)));
  if (content_hash(*bytes, manifest_.id) != manifest_.saved_summary->hash)
    refuse(fmt::format("it is damaged: {} does not match its hash", file));
  manifest_.summary = Summary::unpack(*bytes);
}

void Checkpoint::refuse(const std::string& cause) const {
  throw InputError(fmt::format(
      "checkpoint {}: {}. It is left as it is; name another, or remove it to start again", name_, cause));
}

Manifest Checkpoint::open(const RunSpec& spec, bool wants_results) {
  std::string text;
  ranks_.on_root([&] { text = read_or_create(spec, wants_results); });
  staging_ = path_ / ranks_.broadcast(claim_ ? claim_->staging().string() : "");
  Manifest manifest;
  try {
    manifest = Manifest::parse(ranks_.broadcast(text));
  } catch (const InputError& error) {
    refuse(error.what());
  }
  if (const std::string differs = difference(manifest.settings, settings_of(spec)); !differs.empty()) {
    refuse("it is of another deck: " + differs);
  }
  if (wants_results && !manifest.keeps_results && manifest.next_sample > spec.samples.first) {
    refuse("it was saved without --output, so it has only the statistics of the finished samples");
  }
  manifest.keeps_results = manifest.keeps_results || wants_results;
  return manifest;
}

std::string Checkpoint::read_or_create(const RunSpec& spec, bool wants_results) {
  std::error_code error;
  if (fs::exists(path_, error) && !fs::is_directory(path_))
    refuse("it is a file, and a checkpoint is a folder");
  fs::create_directory(path_, error);
  if (error) throw InputError(fmt::format("checkpoint {}: cannot write it: {}", name_, error.message()));
  try {
    claim_ = std::make_unique<Claim>(path_);
  } catch (const InputError& refusal) {
    refuse(refusal.what());
  }
  staging_ = path_ / claim_->staging();

  const auto is_leftover = [](const fs::directory_entry& entry) {
    const std::string file = entry.path().filename().string();
    return AtomicFile::is_temporary(file) || file == Claim::folder_name;
  };
  const fs::directory_iterator entries(path_, error);
  if (error) refuse("it cannot be read: " + error.message());
  if (std::all_of(entries, {}, is_leftover)) {
    Manifest empty;
    std::random_device entropy;
    empty.id = std::uniform_int_distribution<std::uint64_t>()(entropy);
    empty.settings = settings_of(spec);
    empty.build = build_text();
    empty.keeps_results = wants_results || spec.keeps_values();
    empty.next_sample = spec.samples.first;
    write_file(manifest_name, empty.text());
  }
  std::optional<std::string> text = contents_of(path_ / manifest_name);
  if (!text)
    refuse(fmt::format("it is damaged, or no checkpoint: {}: {}", manifest_name,
                       std::generic_category().message(errno)));
  return std::move(*text);
}

void Checkpoint::check_shared() const {
  ranks_.on_all([&] {
    if (std::error_code error; !fs::is_directory(staging_, error)) {
      refuse(
          fmt::format("rank {} on {} does not see the folder that rank 0 does, and all ranks must share it",
                      ranks_.rank(), printable(host_name())));
    }
    const OutputFile trial(staging_ / "trial");
  });
}

void Checkpoint::as_owner(const std::function<void()>& change) const {
  try {
    change();
  } catch (const std::exception& failure) {
    // This late, it is the run that has failed and not its input.
    if (std::error_code error; fs::exists(staging_, error)) throw std::runtime_error(failure.what());
    throw std::runtime_error(fmt::format(
        "checkpoint {}: it was removed, or another run took it over while this one was suspended or cut off",
        name_));
  }
}

void Checkpoint::check_snapshots() const {
  std::string fault;
  std::int64_t turn = 0;
  for (const auto* rounds : {&manifest_.finished, &manifest_.paused}) {
    for (const SavedRound& saved : *rounds) {
      for (int rank = 0; rank < saved.round.ranks && fault.empty(); ++rank) {
        if (turn++ % ranks_.size() == ranks_.rank()) fault = snapshots_.fault_of(saved, rank);
      }
    }
  }
  if (const std::string found = ranks_.first_text(fault); !found.empty()) refuse("it is damaged: " + found);
}

SavedRound Checkpoint::write_snapshot(const Round& round, BatchRunner& runner) {
  const SavedRound saved{manifest_.next_serial++, round};
  const Snapshot snapshot = runner.snapshot();
  as_owner([&] { snapshots_.write(saved, ranks_.rank(), snapshot, staging_); });
  return saved;
}

void Checkpoint::drop_paused_before(std::int64_t end) {
  std::erase_if(manifest_.paused, [&](const SavedRound& saved) { return saved.round.samples.end() <= end; });
}

void Checkpoint::add_finished(const Round& round, BatchRunner& runner) {
  if (manifest_.keeps_results) manifest_.finished.push_back(write_snapshot(round, runner));
  manifest_.next_sample = round.samples.end();
  has_new_summary_ = true;
  drop_paused_before(round.samples.end());
}

// An older paused round may reach further, if more ranks saved it. It then still serves the samples beyond.
void Checkpoint::add_paused(const Round& round, BatchRunner& runner) {
  drop_paused_before(round.samples.end());
  manifest_.paused.insert(manifest_.paused.begin(), write_snapshot(round, runner));
}

void Checkpoint::save(const Outcome& finished) {
  manifest_.summary = finished.summary;
  manifest_.verdict = finished.verdict;
  manifest_.notables = finished.notables;
  manifest_.variant = finished.run.variant;
  manifest_.policy = finished.run.policy;
  ranks_.barrier();  // every rank's snapshots are whole
  // A run that keeps its values has no sums to save, since its rounds hold those values.
  const bool is_new = std::exchange(has_new_summary_, false) && !finished.summary.states.empty();
  const std::int64_t serial = is_new ? manifest_.next_serial++ : 0;
  ranks_.on_root([&] {
    as_owner([&] {
      if (is_new) {
        const std::string bytes = finished.summary.packed();
        manifest_.saved_summary = {serial, content_hash(bytes, manifest_.id)};
        write_file(manifest_.saved_summary->file_name(), bytes);
      }
      write_file(manifest_name, manifest_.text());
    });
    remove_unnamed_files();
  });
}

void Checkpoint::write_file(const std::string& name, std::string_view bytes) const {
  OutputFile file(path_ / name, staging_);
  file.write(bytes);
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
    const bool is_old_summary =
        is_summary(file) && (!manifest_.saved_summary || file != manifest_.saved_summary->file_name());
    if (!AtomicFile::is_temporary(file) && !is_old_summary && (serial < 0 || named.contains(serial)))
      continue;
    // By way of the claim, so that a run that has lost it cannot remove its successor's files.
    std::error_code ignored;
    fs::rename(entry, staging_ / file, ignored);
    fs::remove_all(staging_ / file, ignored);
  }
}

double Checkpoint::bytes_to_come(const RunSpec& spec) const {
  const std::int64_t next_sample = manifest_.next_sample;
  const std::vector<std::int64_t> widths = widths_of(spec);
  const std::int64_t paused = spec.round(next_sample, spec.samples.end()).samples.size;
  const std::int64_t samples = paused + (manifest_.keeps_results ? spec.samples.end() - next_sample : paused);
  return static_cast<double>(samples * std::accumulate(widths.begin(), widths.end(), std::int64_t{0}));
}

}  // namespace covey
