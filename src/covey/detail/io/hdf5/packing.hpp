#pragma once

#include <cmath>
#include <span>
#include <vector>

#include "covey/detail/io/hdf5/handles.hpp"

namespace covey::hdf5 {

/// What a dataset's stored numbers mean, by the attributes that NetCDF's tools and xarray write: the CF
/// conventions.
class Packing {
 public:
  /// Throws Error on an attribute that cannot be followed.
  Packing(hid_t file, hid_t dataset);

  bool is_missing(double stored) const;
  /// From stored numbers to their values. A missing one becomes NaN.
  void unpack(std::span<double> numbers) const;

 private:
  double with_sign_mended(double stored) const;

  std::vector<double> missing_;
  double lowest_ = -HUGE_VAL;
  double highest_ = HUGE_VAL;
  double scale_ = 1;
  double offset_ = 0;
  bool scales_in_float32_ = false;
  /// The count of the type's values, if signed integers hold unsigned ones; otherwise 0.
  double wrap_ = 0;
};

/// The number that HDF5 gives for the parts of a dataset that hold none.
double fill_value_of(hid_t dataset);

}  // namespace covey::hdf5
