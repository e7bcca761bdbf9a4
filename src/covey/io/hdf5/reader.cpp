#include <fmt/format.h>

#include <algorithm>

#include "covey/base/error.hpp"
#include "covey/base/limits.hpp"
#include "covey/io/csv_header.hpp"
#include "covey/io/hdf5/handles.hpp"
#include "covey/io/hdf5_results.hpp"
#include "covey/io/sample_reader.hpp"

namespace covey {
namespace {

using hdf5::checked;
using hdf5::Handle;

class Hdf5Reader final : public SampleReader {
 public:
  Hdf5Reader(const std::filesystem::path& path, const Names& known) : name_(printable(path.string())) {
    const hdf5::Quiet quiet;
    try {
      file_ = Handle(H5Fopen(path.c_str(), H5F_ACC_RDONLY, H5P_DEFAULT));
      check_format();
      for (const std::string& title : members()) add(title, csv::value_named_by(title, known));
    } catch (const hdf5::Error& error) {
      fail(fmt::format("cannot read it as HDF5: {}", error.what()));
    }
    if (values.empty()) {
      fail(fmt::format("no dataset at its root names any of the values {}; it has {}", joined(known),
                       ignored.empty() ? "nothing" : in_quotes(joined(ignored))));
    }
  }

  std::vector<double> read(const Batch& batch) override {
    const hdf5::Quiet quiet;
    std::vector<double> planes(batch.size * values.size());
    for (std::size_t k = 0; k < values.size() && batch.size > 0; ++k) {
      try {
        checked(H5Dread(datasets_[k], H5T_NATIVE_DOUBLE, hdf5::list_of(batch.size),
                        hdf5::selection_of(datasets_[k], batch), H5P_DEFAULT, &planes[k * batch.size]));
      } catch (const hdf5::Error& error) {
        fail(fmt::format("dataset {}: cannot read it: {}", in_quotes(values[k]), error.what()));
      }
    }
    return planes;
  }

 private:
  [[noreturn]] void fail(const std::string& cause) const { throw InputError(name_ + ": " + cause); }

  /// Results of a later covey may mean something else by the same names.
  void check_format() const {
    if (checked(H5Aexists(file_, "deck")) == 0 || checked(H5Aexists(file_, "format")) == 0) return;
    const Handle attribute(H5Aopen(file_, "format", H5P_DEFAULT));
    int format = 0;
    if (H5Sget_simple_extent_npoints(Handle(H5Aget_space(attribute))) == 1 &&
        H5Aread(attribute, H5T_NATIVE_INT, &format) >= 0 && format > results_format) {
      fail(fmt::format("its format is {}, and this covey reads up to {}", format, results_format));
    }
  }

  Names members() const {
    Names names;
    const auto collect = [](hid_t /*group*/, const char* name, const H5L_info_t* /*link*/,
                            void* list) -> herr_t {
      static_cast<Names*>(list)->emplace_back(name);
      return 0;
    };
    checked(H5Literate(file_, H5_INDEX_NAME, H5_ITER_INC, nullptr, collect, &names));
    return names;
  }

  void add(const std::string& title, const std::string& value) {
    if (value.empty()) return ignored.push_back(title);
    if (contains(values, value))
      fail(fmt::format("two datasets give {}; remove or rename one", in_quotes(value)));
    Handle dataset(H5Oopen(file_, title.c_str(), H5P_DEFAULT));
    const std::int64_t length = length_of(dataset, title);
    if (!values.empty() && length != rows) {
      fail(fmt::format("dataset {} has {} numbers, but {} has {}", in_quotes(title), length,
                       in_quotes(values.front()), rows));
    }
    rows = length;
    values.push_back(value);
    datasets_.push_back(std::move(dataset));
  }

  /// A single row or column counts as a list: MATLAB and Fortran codes write those.
  std::int64_t length_of(hid_t object, const std::string& title) const {
    const auto refuse = [&](const std::string& cause) {
      fail(fmt::format("dataset {}: {}", in_quotes(title), cause));
    };
    if (H5Iget_type(object) != H5I_DATASET) refuse("it must be a list of numbers, not a group");
    const H5T_class_t kind = H5Tget_class(Handle(H5Dget_type(object)));
    if (kind != H5T_FLOAT && kind != H5T_INTEGER) refuse("it must hold floating-point numbers or integers");
    const Handle space(H5Dget_space(object));
    std::vector<hsize_t> shape(checked(H5Sget_simple_extent_ndims(space)));
    if (shape.empty()) refuse("it must be a list; give a single number under [values]");
    checked(H5Sget_simple_extent_dims(space, shape.data(), nullptr));
    if (std::ranges::count(shape, 1) + 1 < std::ssize(shape) || std::ranges::max(shape) > limits::samples) {
      refuse(fmt::format("its shape is ({}), and it must be one list of at most {} numbers",
                         fmt::join(shape, ", "), limits::samples));
    }
    return checked(H5Sget_simple_extent_npoints(space));
  }

  std::string name_;
  Handle file_;
  std::vector<Handle> datasets_;
};

}  // namespace

std::unique_ptr<SampleReader> open_samples_hdf5(const std::filesystem::path& path, const Names& known) {
  return std::make_unique<Hdf5Reader>(path, known);
}

}  // namespace covey
