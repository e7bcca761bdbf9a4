#include "covey/detail/io/hdf5/packing.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cfloat>

#include "covey/detail/io/hdf5/attributes.hpp"

namespace covey::hdf5 {
namespace {

/// Empty if the attribute is absent. A `count` of 0 allows any.
std::vector<double> required_numbers(hid_t dataset, const char* name, std::size_t count) {
  std::vector<double> numbers = numbers_in(dataset, name);
  if (has_attribute(dataset, name) && (numbers.empty() || (count > 0 && numbers.size() != count)))
    throw Error(fmt::format("its attribute {} must be {}", name, count == 2 ? "two numbers" : "a number"));
  return numbers;
}

double number_or(hid_t dataset, const char* name, double otherwise) {
  const std::vector<double> numbers = required_numbers(dataset, name, 1);
  return numbers.empty() ? otherwise : numbers.front();
}

bool is_float32(hid_t type) { return H5Tget_class(type) == H5T_FLOAT && H5Tget_size(type) == sizeof(float); }

bool is_absent_or_float32(hid_t dataset, const char* name) {
  return !has_attribute(dataset, name) ||
         is_float32(Handle(H5Aget_type(Handle(H5Aopen(dataset, name, H5P_DEFAULT)))));
}

bool has_own_fill_value(hid_t dataset) {
  H5D_fill_value_t state{};
  checked(H5Pfill_value_defined(Handle(H5Dget_create_plist(dataset)), &state));
  return state == H5D_FILL_VALUE_USER_DEFINED;
}

}  // namespace

double fill_value_of(hid_t dataset) {
  double fill = 0;
  if (has_own_fill_value(dataset))
    checked(H5Pget_fill_value(Handle(H5Dget_create_plist(dataset)), H5T_NATIVE_DOUBLE, &fill));
  return fill;
}

Packing::Packing(hid_t file, hid_t dataset)
    : missing_(required_numbers(dataset, "missing_value", 0)),
      lowest_(number_or(dataset, "valid_min", -HUGE_VAL)),
      highest_(number_or(dataset, "valid_max", HUGE_VAL)),
      scale_(number_or(dataset, "scale_factor", 1)),
      offset_(number_or(dataset, "add_offset", 0)) {
  const Handle type(H5Dget_type(dataset));
  if (has_attribute(dataset, "_FillValue")) {
    missing_.push_back(number_or(dataset, "_FillValue", 0));
  } else if (has_attribute(file, "_NCProperties") && has_own_fill_value(dataset) && H5Tget_size(type) > 1) {
    missing_.push_back(fill_value_of(dataset));  // NetCDF's default, which bytes do not have
  }
  if (const std::vector<double> range = required_numbers(dataset, "valid_range", 2); !range.empty()) {
    lowest_ = range[0];
    highest_ = range[1];
  }
  if (H5Tget_class(type) == H5T_INTEGER && lower_case(text_in(dataset, "_Unsigned")) == "true")
    wrap_ = std::ldexp(1, static_cast<int>(8 * H5Tget_size(type)));

  // The attributes may be wider than the numbers with which they are compared.
  const auto as_stored = [&](double& number) {
    if (is_float32(type) && std::abs(number) <= FLT_MAX) number = static_cast<float>(number);
    if (std::isfinite(number)) number = with_sign_mended(number);
  };
  std::ranges::for_each(missing_, as_stored);
  as_stored(lowest_);
  as_stored(highest_);
  // Values have the attributes' type, so that 100 times float32's 0.01 is 1.
  scales_in_float32_ = is_absent_or_float32(dataset, "scale_factor") &&
                       is_absent_or_float32(dataset, "add_offset") &&
                       (H5Tget_size(type) <= 2 || is_float32(type));
}

double Packing::with_sign_mended(double stored) const { return stored < 0 ? stored + wrap_ : stored; }

bool Packing::is_missing(double stored) const {
  stored = with_sign_mended(stored);
  return !(stored >= lowest_ && stored <= highest_) || std::ranges::find(missing_, stored) != missing_.end();
}

void Packing::unpack(std::span<double> numbers) const {
  const bool is_scaled = scale_ != 1 || offset_ != 0;
  for (double& number : numbers) {
    if (std::isnan(number)) continue;
    number = is_missing(number) ? NAN : with_sign_mended(number);
    if (!is_scaled) continue;
    number = scales_in_float32_
                 ? static_cast<float>(number) * static_cast<float>(scale_) + static_cast<float>(offset_)
                 : number * scale_ + offset_;
  }
}

}  // namespace covey::hdf5
