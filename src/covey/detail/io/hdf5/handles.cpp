#include "covey/detail/io/hdf5/handles.hpp"

#include <algorithm>
#include <string>
#include <vector>

namespace covey::hdf5 {

void throw_last_error() {
  std::string cause;
  const auto keep_innermost = [](unsigned depth, const H5E_error2_t* error, void* text) -> herr_t {
    if (depth == 0 && error->desc != nullptr) *static_cast<std::string*>(text) = error->desc;
    return 0;
  };
  H5Ewalk2(H5E_DEFAULT, H5E_WALK_UPWARD, keep_innermost, &cause);
  // A failed system call comes in a long list of its arguments.
  constexpr std::string_view opening = "error message = '";
  if (const std::size_t at = cause.find(opening); at != std::string::npos) {
    cause.erase(0, at + opening.size());
    cause = cause.substr(0, cause.find('\''));
  }
  throw Error(printable(cause));
}

Handle list_of(std::int64_t length) {
  const auto extent = static_cast<hsize_t>(length);
  return Handle(H5Screate_simple(1, &extent, nullptr));
}

Handle selection_of(hid_t dataset, const Batch& batch, std::int64_t origin) {
  Handle space(H5Dget_space(dataset));
  std::vector<hsize_t> extents(checked(H5Sget_simple_extent_ndims(space)));
  checked(H5Sget_simple_extent_dims(space, extents.data(), nullptr));
  const auto axis = std::ranges::max_element(extents) - extents.begin();
  checked(H5Sselect_none(space));

  // The whole stripes are one regular pattern; a short one at either end is added to it.
  for (std::int64_t position = 0; position < batch.size;) {
    const std::int64_t run = batch.run_at(position);
    const std::int64_t runs = run == batch.stripe ? (batch.size - position) / run : 1;
    std::vector<hsize_t> start(extents.size(), 0);
    std::vector<hsize_t> stride(extents.size(), 1);
    std::vector<hsize_t> count = stride;
    std::vector<hsize_t> block = stride;
    start[axis] = batch.index_at(position) - origin;
    stride[axis] = run + batch.gap;
    count[axis] = runs;
    block[axis] = run;
    checked(H5Sselect_hyperslab(space, position == 0 ? H5S_SELECT_SET : H5S_SELECT_OR, start.data(),
                                stride.data(), count.data(), block.data()));
    position += runs * run;
  }
  return space;
}

}  // namespace covey::hdf5
