#pragma once

// Whether a dataset's numbers are really there. Where they are not, HDF5 gives a fill value and no error.

#include <filesystem>
#include <set>
#include <string>

#include "covey/detail/io/hdf5/handles.hpp"

namespace covey::hdf5 {

/// Opens an object, and adds to `passed` each file whose external link leads on to it.
Handle open_through_links(hid_t file, const std::string& name, std::set<std::filesystem::path>& passed);

/// The files that hold a dataset's numbers, or lead to them. Throws Error if a virtual one lacks a source, or
/// if one is too short.
std::set<std::filesystem::path> source_files(hid_t dataset);

/// Why some of the numbers that are read may be fill values; empty if none is.
std::string doubt_of_storage(hid_t dataset);

/// A filter of the dataset that this HDF5 lacks, with the cure; empty if there is none.
std::string missing_filter(hid_t dataset);

}  // namespace covey::hdf5
