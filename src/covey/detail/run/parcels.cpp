#include "covey/detail/run/parcels.hpp"

#include <cstring>

#include "covey/detail/base/transfer.hpp"

namespace covey {
namespace {

/// The records that one thread handles, a plane at a time.
constexpr int records_in_a_run = on_cpu ? 32 : 1;

struct PackedSamples {
  Plane<RawPlane> planes;
  char* bytes;
  std::size_t record_bytes;
  int count;

  KOKKOS_FUNCTION char* at(int record) const { return bytes + record * record_bytes; }
  KOKKOS_FUNCTION int length_of_run(int first) const {
    return Kokkos::min(count - first, int{records_in_a_run});
  }

  /// Copies the values of a run of records from these positions of the planes, or to them.
  template <bool Packs>
  KOKKOS_FUNCTION void copy_run(int first, const std::int32_t* positions) const {
    char* values = at(first) + sizeof(std::int32_t);
    const int length = length_of_run(first);
    for (int k = 0; k < planes.extent_int(0); ++k) {
      const RawPlane plane = planes[k];
      if (plane.value_bytes == 8) copy_values<Packs, 8>(plane, values, positions, length);
      if (plane.value_bytes == 4) copy_values<Packs, 4>(plane, values, positions, length);
      if (plane.value_bytes == 1) copy_values<Packs, 1>(plane, values, positions, length);
      values += plane.value_bytes;
    }
  }

  template <bool Packs, std::size_t Width>
  KOKKOS_FUNCTION void copy_values(RawPlane plane, char* values, const std::int32_t* positions,
                                   int length) const {
    for (int k = 0; k < length; ++k) {
      char* in_plane = static_cast<char*>(plane.data) + positions[k] * Width;
      char* in_record = values + k * record_bytes;
      memcpy(Packs ? in_record : in_plane, Packs ? in_plane : in_record, Width);
    }
  }
};

struct PackRecords {
  PackedSamples records;
  const std::int32_t* positions;
  const std::int32_t* homes;
  Status* status;

  KOKKOS_FUNCTION void operator()(int run) const {
    const int first = run * records_in_a_run;
    records.copy_run<true>(first, positions + first);
    for (int record = first; record < first + records.length_of_run(first); ++record) {
      const std::int32_t position = positions[record];
      const std::int32_t home = homes != nullptr ? homes[position] : position;
      memcpy(records.at(record), &home, sizeof home);
      status[position] = Status::finished;
    }
  }
};

struct UnpackRecords {
  PackedSamples records;
  std::int32_t* homes;

  KOKKOS_FUNCTION void operator()(int run) const {
    const int first = run * records_in_a_run;
    std::int32_t positions[records_in_a_run] = {};
    for (int k = 0; k < records.length_of_run(first); ++k) {
      std::int32_t home = 0;
      memcpy(&home, records.at(first + k), sizeof home);
      if (homes != nullptr) homes[first + k] = home;
      positions[k] = homes != nullptr ? first + k : home;
    }
    records.copy_run<false>(first, positions);
  }
};

template <class Kernel>
void for_each_run(const Space& space, const std::string& label, const Kernel& kernel) {
  const int runs = divide_up(kernel.records.count, records_in_a_run);
  Kokkos::parallel_for(label, Kokkos::RangePolicy<Space, int>(space, 0, runs), kernel);
  wait_for(space, label);
}

}  // namespace

ParcelPlanes::ParcelPlanes(const Space& space, const std::vector<RawPlane>& planes, Plane<Status> status,
                           Plane<std::int32_t> homes)
    : space_(space),
      planes_(uploaded(space, "covey::parcels::planes", planes)),
      status_(std::move(status)),
      homes_(std::move(homes)),
      record_bytes_(record_bytes(planes)) {}

std::size_t ParcelPlanes::record_bytes(const std::vector<RawPlane>& planes) {
  std::size_t bytes = sizeof(std::int32_t);
  for (const RawPlane& plane : planes) bytes += plane.value_bytes;
  return bytes;
}

std::string ParcelPlanes::take_out(std::span<const std::int32_t> positions) const {
  // A message adds a few bytes to the parcel, which should not make it move.
  constexpr std::size_t spare_bytes = 16;
  std::string parcel;
  parcel.reserve(positions.size() * record_bytes_ + spare_bytes);
  parcel.resize(positions.size() * record_bytes_);
  const auto listed = uploaded(space_, "covey::parcels::positions", positions);
  const Plane<char> staged =
      on_cpu ? Plane<char>() : allocate_plane<char>(space_, "covey::parcels::records", parcel.size());
  const PackedSamples records{planes_, on_cpu ? parcel.data() : staged.data(), record_bytes_,
                              listed.extent_int(0)};
  for_each_run(space_, "covey::parcels::pack",
               PackRecords{records, listed.data(), homes_.data(), status_.data()});
  if constexpr (!on_cpu) {
    Kokkos::deep_copy(space_, Kokkos::View<char*, Kokkos::HostSpace>(parcel.data(), parcel.size()), staged);
    wait_for(space_, "covey::parcels::pack");
  }
  return parcel;
}

void ParcelPlanes::put_in(std::string_view parcel) const {
  const Plane<char> staged = on_cpu ? Plane<char>() : uploaded(space_, "covey::parcels::records", parcel);
  const PackedSamples records{planes_, on_cpu ? const_cast<char*>(parcel.data()) : staged.data(),
                              record_bytes_, static_cast<int>(parcel.size() / record_bytes_)};
  for_each_run(space_, "covey::parcels::unpack", UnpackRecords{records, homes_.data()});
}

}  // namespace covey
