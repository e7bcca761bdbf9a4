#include "covey/detail/io/hdf5/storage.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <climits>
#include <sstream>
#include <vector>

namespace covey::hdf5 {
namespace {

namespace fs = std::filesystem;

/// Calls one of HDF5's functions that fill a buffer with a name.
template <class Get>
std::string name_from(Get get) {
  std::string name(checked(get(nullptr, 0)), '\0');
  checked(get(name.data(), name.size() + 1));
  return name;
}

std::vector<hsize_t> shape_of(hid_t space) {
  std::vector<hsize_t> shape(checked(H5Sget_simple_extent_ndims(space)));
  checked(H5Sget_simple_extent_dims(space, shape.data(), nullptr));
  return shape;
}

fs::path file_of(hid_t dataset) {
  return name_from([&](char* name, std::size_t size) { return H5Fget_name(dataset, name, size); });
}

/// The file that a dataset is in, which a link may have led to, and any raw files beside it.
std::set<fs::path> own_files(hid_t dataset) {
  std::set<fs::path> files{file_of(dataset)};
  const Handle properties(H5Dget_create_plist(dataset));
  for (int k = 0; k < H5Pget_external_count(properties); ++k) {
    char name[PATH_MAX] = "";
    checked(H5Pget_external(properties, k, sizeof name - 1, name, nullptr, nullptr));
    files.insert(name);
  }
  return files;
}

/// One source of a virtual dataset.
struct Mapping {
  std::string file, dataset;
  Handle taken, filled;
  /// Such a mapping grows with the sources that there are, and may name them by a pattern.
  bool is_unlimited;
};

std::vector<Mapping> mappings_of(hid_t dataset) {
  const Handle properties(H5Dget_create_plist(dataset));
  std::size_t count = 0;
  if (H5Pget_layout(properties) == H5D_VIRTUAL) checked(H5Pget_virtual_count(properties, &count));
  const auto unescaped = [](std::string name) {
    for (std::size_t at = 0; (at = name.find("%%", at)) != std::string::npos;) name.erase(at++, 1);
    return name;
  };
  std::vector<Mapping> mappings;
  for (std::size_t k = 0; k < count; ++k) {
    Handle filled(H5Pget_virtual_vspace(properties, k));
    const bool is_unlimited = H5Sget_select_npoints(filled) < 0;
    mappings.push_back({unescaped(name_from([&](char* name, std::size_t size) {
                          return H5Pget_virtual_filename(properties, k, name, size);
                        })),
                        unescaped(name_from([&](char* name, std::size_t size) {
                          return H5Pget_virtual_dsetname(properties, k, name, size);
                        })),
                        Handle(H5Pget_virtual_srcspace(properties, k)), std::move(filled), is_unlimited});
  }
  return mappings;
}

/// The paths at which HDF5 looks for a source file, in the order in which it tries them.
std::vector<fs::path> places_of(fs::path source, const fs::path& own_file) {
  if (source == ".") return {own_file};
  std::vector<fs::path> places;
  if (source.is_absolute()) places.push_back(std::exchange(source, source.filename()));
  const char* prefixes = std::getenv("HDF5_VDS_PREFIX");
  std::istringstream list(prefixes != nullptr ? prefixes : "");
  constexpr std::string_view origin = "${ORIGIN}";
  for (std::string prefix; std::getline(list, prefix, ':');) {
    if (prefix.starts_with(origin))
      prefix.replace(0, origin.size(), fs::absolute(own_file).parent_path().string());
    places.push_back(prefix / source);
  }
  std::error_code error;
  places.insert(places.end(), {own_file.parent_path() / source, source,
                               fs::canonical(own_file, error).parent_path() / source});
  return places;
}

Handle open_source(const Mapping& mapping, const fs::path& own_file, std::set<fs::path>& passed) {
  const auto lack = [&](const char* what) {
    return Error(fmt::format("it is virtual, and its source {} in {} {}", in_quotes(mapping.dataset),
                             printable(mapping.file), what));
  };
  for (const fs::path& place : places_of(mapping.file, own_file)) {
    const hid_t opened = H5Fopen(place.c_str(), H5F_ACC_RDONLY, H5P_DEFAULT);
    if (opened < 0) continue;
    const Handle file(opened);
    Handle source;
    try {
      source = open_through_links(file, mapping.dataset, passed);
    } catch (const Error&) {
      break;
    }
    const Handle space(H5Dget_space(source));
    const std::vector<hsize_t> shape = shape_of(space);
    bool is_short = H5Sget_simple_extent_npoints(space) < H5Sget_select_npoints(mapping.filled);
    if (H5Sget_select_type(mapping.taken) == H5S_SEL_HYPERSLABS) {
      std::vector<hsize_t> first = shape_of(mapping.taken);
      std::vector<hsize_t> last = first;
      checked(H5Sget_select_bounds(mapping.taken, first.data(), last.data()));
      is_short = is_short || !std::ranges::equal(last, shape, std::less());
    }
    if (is_short) throw lack("is too short");
    return source;
  }
  throw lack("is missing or cannot be opened");
}

bool is_wholly_written(hid_t dataset) {
  const Handle properties(H5Dget_create_plist(dataset));
  const Handle space(H5Dget_space(dataset));
  if (H5Sget_simple_extent_npoints(space) == 0) return true;
  if (H5Pget_layout(properties) != H5D_CHUNKED) return H5Dget_storage_size(dataset) > 0;
#if H5_VERSION_GE(1, 10, 5)
  const std::vector<hsize_t> shape = shape_of(space);
  std::vector<hsize_t> chunk = shape;
  checked(H5Pget_chunk(properties, static_cast<int>(chunk.size()), chunk.data()));
  hsize_t needed = 1;
  for (std::size_t k = 0; k < shape.size(); ++k) needed *= (shape[k] + chunk[k] - 1) / chunk[k];
  hsize_t written = 0;
  checked(H5Dget_num_chunks(dataset, space, &written));
  return written >= needed;
#else
  return H5Dget_storage_size(dataset) > 0;
#endif
}

}  // namespace

Handle open_through_links(hid_t file, const std::string& name, std::set<fs::path>& passed) {
  const auto note = [](const char* parent_file, const char* /*parent_group*/, const char* /*child_file*/,
                       const char* /*child_object*/, unsigned* /*flags*/, hid_t /*access*/,
                       void* files) -> herr_t {
    static_cast<std::set<fs::path>*>(files)->insert(parent_file);
    return 0;
  };
  const Handle access(H5Pcreate(H5P_LINK_ACCESS));
  checked(H5Pset_elink_cb(access, note, &passed));
  return Handle(H5Oopen(file, name.c_str(), access));
}

std::set<fs::path> source_files(hid_t dataset) {
  std::set<fs::path> files;
  // A source may be virtual too.
  std::vector<Handle> left;
  checked(H5Iinc_ref(dataset));
  left.emplace_back(dataset);
  constexpr std::size_t deepest = 16;
  for (std::size_t depth = 0; !left.empty(); ++depth) {
    if (depth == deepest)
      throw Error(fmt::format("its virtual sources nest beyond the limit of {} levels", deepest));
    std::vector<Handle> next;
    std::set<std::string> seen;
    for (const Handle& each : left) {
      const fs::path file = file_of(each);
      files.merge(own_files(each));
      for (const Mapping& mapping : mappings_of(each)) {
        if (mapping.is_unlimited) {
          for (const fs::path& place : places_of(mapping.file, file)) files.insert(place);
          continue;
        }
        Handle source = open_source(mapping, file, files);
        files.merge(own_files(source));
        const bool is_virtual = H5Pget_layout(Handle(H5Dget_create_plist(source))) == H5D_VIRTUAL;
        if (is_virtual &&
            seen.insert(fmt::format("{}\n{}\n{}", file.string(), mapping.file, mapping.dataset)).second)
          next.push_back(std::move(source));
      }
    }
    left = std::move(next);
  }
  return files;
}

std::string doubt_of_storage(hid_t dataset) {
  if (H5Pget_layout(Handle(H5Dget_create_plist(dataset))) != H5D_VIRTUAL)
    return is_wholly_written(dataset) ? "" : "some or all of it was never written";
  hssize_t covered = 0;
  for (const Mapping& mapping : mappings_of(dataset)) {
    if (mapping.is_unlimited)
      return "it is virtual and unlimited, so covey cannot tell whether a source is missing";
    covered += H5Sget_select_npoints(mapping.filled);
  }
  return covered < H5Sget_simple_extent_npoints(Handle(H5Dget_space(dataset)))
             ? "it is virtual, and its sources do not cover it"
             : "";
}

std::string missing_filter(hid_t dataset) {
  const Handle properties(H5Dget_create_plist(dataset));
  for (int k = 0; k < H5Pget_nfilters(properties); ++k) {
    char name[64] = "";
    const H5Z_filter_t filter =
        H5Pget_filter2(properties, k, nullptr, nullptr, nullptr, sizeof name, name, nullptr);
    if (filter < 0 || H5Zfilter_avail(filter) > 0) continue;
    return fmt::format(
        "it is compressed with {} (filter {}), which this HDF5 lacks; write it with gzip or without "
        "compression, or name the plugin's folder in HDF5_PLUGIN_PATH",
        in_quotes(name), filter);
  }
  return "";
}

}  // namespace covey::hdf5
