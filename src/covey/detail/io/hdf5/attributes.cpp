#include "covey/detail/io/hdf5/attributes.hpp"

namespace covey::hdf5 {

bool has_attribute(hid_t object, const char* name) { return checked(H5Aexists(object, name)) > 0; }

std::vector<double> numbers_in(hid_t object, const char* name) {
  if (!has_attribute(object, name)) return {};
  const Handle attribute(H5Aopen(object, name, H5P_DEFAULT));
  const H5T_class_t kind = H5Tget_class(Handle(H5Aget_type(attribute)));
  if (kind != H5T_FLOAT && kind != H5T_INTEGER) return {};
  std::vector<double> numbers(checked(H5Sget_simple_extent_npoints(Handle(H5Aget_space(attribute)))));
  if (!numbers.empty()) checked(H5Aread(attribute, H5T_NATIVE_DOUBLE, numbers.data()));
  return numbers;
}

std::string text_in(hid_t object, const char* name) {
  if (!has_attribute(object, name)) return "";
  const Handle attribute(H5Aopen(object, name, H5P_DEFAULT));
  const Handle type(H5Aget_type(attribute));
  if (H5Tget_class(type) != H5T_STRING || H5Sget_simple_extent_npoints(Handle(H5Aget_space(attribute))) != 1)
    return "";
  if (checked(H5Tis_variable_str(type)) > 0) {
    char* allocated = nullptr;
    checked(H5Aread(attribute, type, static_cast<void*>(&allocated)));
    std::string text = allocated != nullptr ? allocated : "";
    H5free_memory(allocated);
    return text;
  }
  std::string text(H5Tget_size(type), '\0');
  checked(H5Aread(attribute, type, text.data()));
  return text.substr(0, text.find('\0'));
}

}  // namespace covey::hdf5
