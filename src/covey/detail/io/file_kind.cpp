#include <fstream>

#include "covey/detail/io/sample_reader.hpp"

namespace covey {
namespace {

/// A pipe is left unread.
bool has_signature(const std::filesystem::path& path, std::string_view signature, std::uintmax_t offset = 0) {
  if (std::error_code error; !std::filesystem::is_regular_file(path, error)) return false;
  std::string found(signature.size(), '\0');
  std::ifstream file(path, std::ios::binary);
  return file.seekg(static_cast<std::streamoff>(offset)).read(found.data(), std::ssize(found)) &&
         found == signature;
}

}  // namespace

bool is_hdf5_file(const std::filesystem::path& path) {
  if (has_hdf5_extension(path)) return true;
  // HDF5's own test is absent from a build without it. The signature may follow a block of the user's, of
  // 512 bytes times a power of two.
  std::error_code error;
  const std::uintmax_t size = std::filesystem::file_size(path, error);
  for (std::uintmax_t offset = 0; !error && offset < size; offset = offset == 0 ? 512 : 2 * offset) {
    if (has_signature(path, "\x89HDF\r\n\x1A\n", offset)) return true;
  }
  return false;
}

std::string objection_to_kind(const std::filesystem::path& path) {
  constexpr const char* classic_netcdf = "it is classic NetCDF; convert it with nccopy -k netCDF-4";
  constexpr std::pair<std::string_view, const char*> kinds[] = {
      {"CDF\x01", classic_netcdf},
      {"CDF\x02", classic_netcdf},
      {"CDF\x05", classic_netcdf},
      {"MATLAB 5.0 MAT-file", "it is in MATLAB's older format; save it with -v7.3"},
      {"\x0E\x03\x13\x01", "it is HDF4; convert it with h4toh5"},
      {"PK\x03\x04", "it is a zip archive, as .xlsx, .ods and .npz files are; save it as CSV"},
      {"\xD0\xCF\x11\xE0", "it is an Excel workbook; save it as CSV"},
      {"\x1F\x8B", "it is compressed with gzip; unpack it"},
      {"\x93NUMPY", "it is a NumPy array; write it with numpy.savetxt and a header, or with h5py"}};
  for (const auto& [signature, objection] : kinds) {
    if (has_signature(path, signature)) return objection;
  }
  return "";
}

}  // namespace covey
