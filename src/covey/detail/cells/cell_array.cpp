#include "covey/detail/cells/cell_array.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <span>

#include "covey/detail/base/error.hpp"
#include "covey/detail/base/limits.hpp"

namespace covey {
namespace {

using Extents = std::span<const std::int64_t>;

std::string text_of(Extents numbers) { return fmt::format("({})", fmt::join(numbers, ", ")); }
Extents first_extents(const CellArray& array, int axes) { return std::span(array.extents).first(axes); }

[[noreturn]] void refuse(const char* name, const CellArray& array, const std::string& cause) {
  throw InputError(
      fmt::format("{} has the extents {}: {}", name, text_of(first_extents(array, array.rank)), cause));
}

void check_axes(const char* name, const CellArray& array, int most) {
  if (array.rank < 1 || array.rank > most)
    throw InputError(fmt::format("{} has {} axes, and may have 1 to {}", name, array.rank, most));
  double values = 1;
  for (const std::int64_t extent : first_extents(array, array.rank)) {
    if (extent < 0 || extent > limits::batch_size)
      refuse(name, array, fmt::format("each must be 0 to {}", limits::batch_size));
    values *= static_cast<double>(extent);
  }
  if (values > 0x1p62) refuse(name, array, "no memory is so large");
  if (values > 0 && array.data == nullptr) refuse(name, array, "its address is null");
}

std::int64_t product_of(Extents extents) {
  std::int64_t product = 1;
  for (const std::int64_t extent : extents) product *= extent;
  return product;
}

std::string count_and_names(const Names& names) {
  constexpr std::size_t most_listed = 12;
  if (names.empty() || names.size() > most_listed) return std::to_string(names.size());
  return fmt::format("{} ({})", names.size(), joined(names));
}

void check_values(const char* name, const CellArray& array, const Names& values, const char* kind,
                  int value_bytes) {
  check_axes(name, array, CellArray::most_axes);
  if (array.extents.at(array.rank - 1) != std::ssize(values)) {
    refuse(
        name, array,
        fmt::format("the last must be the model's number of {}, which is {}", kind, count_and_names(values)));
  }
  if (array.value_bytes != value_bytes) {
    throw InputError(fmt::format("{} has numbers of {} bytes, and the precision is float{}", name,
                                 array.value_bytes, 8 * value_bytes));
  }
}

/// An array beside u has the same axes of cells, or all cells along one.
void check_cells(const char* name, const CellArray& array, int axes, const CellArray& u) {
  const Extents own = first_extents(array, axes);
  const Extents wanted = first_extents(u, u.rank - 1);
  if (std::ranges::equal(own, wanted) || (axes == 1 && own[0] == product_of(wanted))) return;
  refuse(name, array, "its cells must be those of u, whose extents are " + text_of(first_extents(u, u.rank)));
}

/// Each axis must stride over all that the axes with shorter strides span.
void refuse_overlap(const CellArray& u) {
  std::array<std::pair<std::int64_t, std::int64_t>, CellArray::most_axes> axes{};
  for (int k = 0; k < u.rank; ++k) axes.at(k) = {std::abs(u.strides.at(k)), u.extents.at(k)};
  std::ranges::sort(axes);
  double span = 0;
  for (const auto& [stride, extent] : axes) {
    if (extent < 2) continue;
    if (static_cast<double>(stride) <= span) {
      refuse("u", u,
             fmt::format("with the strides {}, its values would overlap or interleave",
                         text_of(std::span(u.strides).first(u.rank))));
    }
    span += static_cast<double>(stride) * static_cast<double>(extent - 1);
  }
}

CellPlaces places_in(const CellArray& array, int cell_axes) {
  CellPlaces places{array.data, array.value_bytes};
  if (cell_axes < array.rank) places.value_stride = array.strides.at(cell_axes);
  if (cell_axes > 0) places.cell_stride = array.strides.at(cell_axes - 1);
  if (cell_axes > 1) {
    places.columns = static_cast<int>(array.extents.at(cell_axes - 1));
    places.rows = static_cast<int>(array.extents.at(cell_axes - 2));
    places.row_stride = array.strides.at(cell_axes - 2);
  }
  if (cell_axes > 2) places.plane_stride = array.strides[0];
  return places;
}

}  // namespace

std::int64_t cell_count(const CellArray& u) {
  check_axes("u", u, CellArray::most_axes);
  return product_of(first_extents(u, u.rank - 1));
}

CellArrays places_of(const CellArray& u, const CellArray& p, const CellArray& mask,
                     const CellCounts& counts) {
  check_values("u", u, counts.states, "states", counts.value_bytes);
  if (const std::int64_t cells = cell_count(u); cells != counts.cells)
    refuse("u", u, fmt::format("that is {} cells, and the integrator is for {}", cells, counts.cells));
  if (counts.cells > 0) refuse_overlap(u);
  CellArrays places{places_in(u, u.rank - 1), {}, {}};
  if (p.rank == 0 && !counts.parameters.empty())
    throw InputError("p is missing, and the model's number of parameters is " +
                     count_and_names(counts.parameters));
  if (p.rank != 0) {
    check_values("p", p, counts.parameters, "parameters", counts.value_bytes);
    if (p.rank > 1) check_cells("p", p, p.rank - 1, u);
    places.parameters = places_in(p, p.rank - 1);
  }
  if (mask.rank != 0) {
    check_axes("the mask", mask, CellArray::most_axes - 1);
    check_cells("the mask", mask, mask.rank, u);
    if (mask.value_bytes != 1 && mask.value_bytes != 4)
      throw InputError(fmt::format("the mask has values of {} bytes, and needs 1 or 4", mask.value_bytes));
    places.mask = places_in(mask, mask.rank);
  }
  return places;
}

}  // namespace covey
