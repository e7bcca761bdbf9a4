#include "covey/detail/deck/sample_file.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <span>

#include "covey/detail/base/error.hpp"
#include "covey/detail/base/hash.hpp"
#include "covey/detail/base/interruption.hpp"
#include "covey/detail/cluster/agreement.hpp"

namespace covey {
namespace {

/// The digest is a sum over blocks of this many rows, and checkpoints store it.
constexpr std::int64_t block_rows = 1 << 16;

/// The first row that a rank has found at fault.
struct Fault {
  std::int64_t row = INT64_MAX;
  std::size_t column = 0;
  double number = 0;
};

void inspect(const std::string& name, std::span<const double> numbers, Fault first, Uniform& bounds,
             Fault& fault) {
  for (const double number : numbers) {
    bounds = {std::min(bounds.low, number), std::max(bounds.high, number)};
    const bool is_suspect = (number < 0 && name == "steps") || !std::isfinite(number);
    if (is_suspect && first.row < fault.row && !objection_to(name, number).empty())
      fault = {first.row, first.column, number};
    ++first.row;
  }
}

}  // namespace

SampleFile::SampleFile(Ranks ranks, const std::filesystem::path& path, const Names& known)
    : ranks_(std::move(ranks)), name_(printable(path.string())) {
  require_same_file(ranks_, path);
  every_rank_reads_ = ranks_.any(ranks_.is_root() && is_hdf5_file(path));
  const auto open = [&] {
    if (!reader_) reader_ = (every_rank_reads_ ? open_samples_hdf5 : open_samples_csv)(path, known);
  };
  ranks_.on_root(open);
  if (every_rank_reads_) ranks_.on_all(open);
  rows_ = ranks_.sum(ranks_.is_root() ? reader_->rows : 0);
  values_ = ranks_.from_root(reader_ ? reader_->values : Names{});
  ignored_ = ranks_.from_root(reader_ ? reader_->ignored : Names{});
  if (ranks_.is_root()) doubts_ = reader_->doubts;
}

void SampleFile::survey(const Batch& samples, const Names& used) {
  for (const std::string& name : used) bounds_[name] = {HUGE_VAL, -HUGE_VAL};
  const int readers = every_rank_reads_ ? ranks_.size() : 1;
  Fault fault;
  std::uint64_t digest = 0;
  ranks_.on_all([&] {
    for (std::int64_t offset = ranks_.rank() * block_rows; reader_ && offset < samples.size;
         offset += readers * block_rows) {
      allow_interruption();
      const Batch block = samples.slice(offset, std::min(block_rows, samples.size - offset));
      const std::vector<double> planes = reader_->read(block);
      for (std::size_t k = 0; k < values_.size(); ++k) {
        if (!contains(used, values_[k])) continue;
        const auto numbers = std::span(planes).subspan(k * block.size, block.size);
        inspect(values_[k], numbers, {block.first, k}, bounds_[values_[k]], fault);
        digest += content_hash(bytes::of(numbers.data(), numbers.size()), content_hash(values_[k], offset));
      }
    }
  });
  digest_ = ranks_.sum(digest);
  for (auto& [name, bounds] : bounds_) bounds = {-ranks_.max(-bounds.low), ranks_.max(bounds.high)};
  fault = ranks_.fold(fault, [](const Fault& a, const Fault& b) { return b.row < a.row ? b : a; });
  if (fault.row == Fault{}.row) return;
  const std::string& name = values_[fault.column];
  throw InputError(fmt::format("{}: dataset {}, index {}: {}", name_, in_quotes(name), fault.row,
                               objection_to(name, fault.number)));
}

double SampleFile::number(const std::string& name, std::int64_t row) const {
  if (row != last_row_.first) last_row_ = {row, reader_->read({row, 1})};
  return last_row_.second.at(std::ranges::find(values_, name) - values_.begin());
}

void SampleFile::read(const Round& round, Values& values) const {
  const auto share_of = [&](int rank) {
    const std::vector<double> planes = reader_->read(round.share(rank));
    return std::string(bytes::of(planes.data(), planes.size()));
  };
  const std::string planes = every_rank_reads_ ? share_of(ranks_.rank()) : ranks_.scatter(share_of);
  const Batch share = round.share(ranks_.rank());
  std::string_view rest = planes;
  for (const std::string& name : values_) {
    auto numbers = std::make_shared<std::vector<double>>(share.size);
    bytes::take(rest, numbers->data(), numbers->size());
    if (bounds_.contains(name)) values[name] = Column{numbers, share};
  }
}

}  // namespace covey
