#include "covey/detail/io/snapshot_folder.hpp"

#include <fmt/format.h>

#include <bit>
#include <charconv>
#include <fstream>
#include <map>
#include <numeric>

#include "covey/detail/base/bytes.hpp"
#include "covey/detail/base/error.hpp"
#include "covey/detail/base/hash.hpp"
#include "covey/detail/io/atomic_file.hpp"

namespace covey {
namespace {

static_assert(std::endian::native == std::endian::little, "snapshots are stored as they lie in memory");

constexpr std::string_view prefix = "round-";
/// Each plane is hashed in blocks, each with the hash so far as its seed, so that a check needs little
/// memory.
constexpr std::int64_t block_bytes = 1 << 20;

/// Consecutive samples, at position `from` of a saved share and `to` of the batch that is read.
struct SavedRun {
  std::int64_t from, to, count;
};

std::map<int, std::vector<SavedRun>> pieces_by_owner(const Round& round, const Batch& batch) {
  std::map<int, std::vector<SavedRun>> pieces;
  for (std::int64_t to = 0; to < batch.size;) {
    const int owner = round.owner_of(batch.index_at(to));
    const Batch share = round.share(owner);
    const std::int64_t from = share.position_of(batch.index_at(to));
    const std::int64_t count = std::min(share.run_at(from), batch.run_at(to));
    pieces[owner].push_back({from, to, count});
    to += count;
  }
  return pieces;
}

}  // namespace

std::string SnapshotFolder::file_name(std::int64_t serial, int rank) {
  return fmt::format("{}{}.{}", prefix, serial, rank);
}

std::int64_t SnapshotFolder::serial_in(const std::string& file_name) {
  if (!file_name.starts_with(prefix)) return -1;
  const char* end = file_name.data() + file_name.size();
  std::int64_t serial = -1;
  int rank = -1;
  const char* dot = std::from_chars(file_name.data() + prefix.size(), end, serial).ptr;
  if (dot != end) std::from_chars(dot + 1, end, rank);
  return file_name == SnapshotFolder::file_name(serial, rank) ? serial : -1;
}

std::uint64_t SnapshotFolder::seed_for(const SavedRound& saved, int rank) const {
  return content_hash(file_name(saved.serial, rank), id_);
}

void SnapshotFolder::write(const SavedRound& saved, int rank, const Snapshot& snapshot,
                           const std::filesystem::path& staging) const try {
  if (saved.round.share(rank).size == 0) return;
  AtomicFile file(path_ / file_name(saved.serial, rank), staging);
  std::uint64_t hash = seed_for(saved, rank);
  std::string pending;
  for (const std::vector<char>& plane : snapshot) {
    const std::string_view content(plane.data(), plane.size());
    for (std::size_t at = 0; at < content.size(); at += block_bytes) {
      hash = content_hash(content.substr(at, block_bytes), hash);
    }
    // There may be millions of short planes, and a system call for each would take longer than the disk.
    if (std::ssize(pending) + std::ssize(content) > block_bytes) file.write(std::exchange(pending, {}));
    if (std::ssize(content) > block_bytes) {
      file.write(content);
    } else {
      pending += content;
    }
  }
  file.write(pending.append(bytes::of(&hash)));
  file.commit();
} catch (const InputError& error) {
  throw std::runtime_error(error.what());  // this late, it is the run that has failed
}

std::string SnapshotFolder::fault_of(const SavedRound& saved, int rank) const {
  const std::int64_t samples = saved.round.share(rank).size;
  if (samples == 0) return "";
  const std::string name = file_name(saved.serial, rank);
  std::error_code error;
  const std::uintmax_t size = std::filesystem::file_size(path_ / name, error);
  if (error) return fmt::format("{}: {}", name, error.message());
  std::uint64_t stored = 0;
  const std::span<const std::int64_t> widths = stored_widths(saved);
  const auto expected =
      samples * std::accumulate(widths.begin(), widths.end(), std::int64_t{0}) + sizeof stored;
  if (size != expected) return fmt::format("{} has {} bytes, not {}", name, size, expected);

  std::ifstream file(path_ / name, std::ios::binary);
  std::uint64_t hash = seed_for(saved, rank);
  std::string block;
  for (const std::int64_t width : widths) {
    for (std::int64_t left = samples * width; left > 0; left -= block_bytes) {
      block.resize(std::min(left, block_bytes));
      file.read(block.data(), std::ssize(block));
      hash = content_hash(block, hash);
    }
  }
  if (!file.read(reinterpret_cast<char*>(&stored), sizeof stored)) return name + " cannot be read";
  return stored == hash ? "" : name + " does not match its hash";
}

Snapshot SnapshotFolder::read(const SavedRound& saved, const Batch& batch) const {
  if (!saved.round.samples.contains(batch)) throw InputError("the saved round does not hold these samples");
  Snapshot snapshot;
  for (const std::int64_t width : widths_) snapshot.emplace_back(batch.size * width);
  for (const auto& [owner, pieces] : pieces_by_owner(saved.round, batch)) {
    const std::filesystem::path path = path_ / file_name(saved.serial, owner);
    std::ifstream file(path, std::ios::binary);
    std::int64_t plane_start = 0;
    std::int64_t position = 0;
    for (std::size_t k = 0; k < stored_widths(saved).size(); ++k) {
      const std::int64_t width = widths_[k];
      for (const SavedRun& piece : pieces) {
        // A seek empties the buffer, even where it does not move.
        const std::int64_t start = plane_start + piece.from * width;
        if (start != std::exchange(position, start + piece.count * width)) file.seekg(start);
        file.read(&snapshot[k][piece.to * width], piece.count * width);
      }
      plane_start += saved.round.share(owner).size * width;
    }
    if (!file) throw std::runtime_error(printable(path.string()) + ": cannot read it");
  }
  return snapshot;
}

}  // namespace covey
