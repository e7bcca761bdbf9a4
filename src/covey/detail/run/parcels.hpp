#pragma once

// Samples as bytes, on their way to another rank. A parcel holds one record for each: the sample's position
// in its owner's batch, and then its value in every plane.

#include <span>
#include <string>
#include <string_view>

#include "covey/detail/ensemble/ensemble.hpp"

namespace covey {

class ParcelPlanes {
 public:
  /// `homes` has the owner's position of each sample of a borrowed batch. It is empty for the owner's batch.
  ParcelPlanes(const Space& space, const std::vector<RawPlane>& planes, Plane<Status> status,
               Plane<std::int32_t> homes);

  static std::size_t record_bytes(const std::vector<RawPlane>& planes);

  /// Packs the samples at these positions, and marks them as finished here, so that kernels pass over them.
  std::string take_out(std::span<const std::int32_t> positions) const;
  /// Fills a borrowed batch from its start, and puts an owner's samples where they were.
  void put_in(std::string_view parcel) const;

 private:
  Space space_;
  Plane<RawPlane> planes_;
  Plane<Status> status_;
  Plane<std::int32_t> homes_;
  std::size_t record_bytes_;
};

}  // namespace covey
