#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "covey/detail/base/error.hpp"
#include "covey/detail/base/limits.hpp"
#include "covey/detail/io/csv_header.hpp"
#include "covey/detail/io/hdf5/attributes.hpp"
#include "covey/detail/io/hdf5/packing.hpp"
#include "covey/detail/io/hdf5/storage.hpp"
#include "covey/detail/io/hdf5_results.hpp"
#include "covey/detail/io/sample_reader.hpp"

namespace covey {
namespace {

using hdf5::checked;
using hdf5::Handle;

constexpr const char* advice_on_pandas =
    "it is from pandas or PyTables, which keep a table's columns together; write it with to_csv, or with "
    "h5py as "
    "one dataset a column";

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
      if (hdf5::has_attribute(file_, "PYTABLES_FORMAT_VERSION")) fail(advice_on_pandas);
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
        const std::string filter = hdf5::missing_filter(datasets_[k]);
        fail(fmt::format("dataset {}: cannot read it: {}", in_quotes(values[k]),
                         filter.empty() ? error.what() : filter));
      }
      packings_[k].unpack(std::span(planes).subspan(k * batch.size, batch.size));
    }
    return planes;
  }

 private:
  [[noreturn]] void fail(const std::string& cause) const { throw InputError(name_ + ": " + cause); }

  /// Results of a later covey may mean something else by the same names.
  void check_format() const {
    const std::vector<double> format = hdf5::numbers_in(file_, "format");
    if (hdf5::has_attribute(file_, "deck") && format.size() == 1 && format[0] > results_format)
      fail(fmt::format("its format is {}, and this covey reads up to {}", format[0], results_format));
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
    std::set<std::filesystem::path> passed;
    Handle dataset = hdf5::open_through_links(file_, title, passed);
    std::ranges::copy(passed, std::back_inserter(linked_files));
    // NetCDF keeps a bare dimension as a dataset without numbers, and x is a common name for one.
    if (hdf5::text_in(dataset, "NAME").starts_with("This is a netCDF dimension but not a netCDF variable"))
      return;
    if (contains(values, value))
      fail(fmt::format("two datasets give {}; remove or rename one", in_quotes(value)));
    const std::int64_t length = length_of(dataset, title);
    if (!values.empty() && length != rows) {
      fail(fmt::format("dataset {} has {} numbers, but {} has {}", in_quotes(title), length,
                       in_quotes(values.front()), rows));
    }
    try {
      std::ranges::copy(hdf5::source_files(dataset), std::back_inserter(linked_files));
      const hdf5::Packing& packing = packings_.emplace_back(file_, dataset);
      const double fill = hdf5::fill_value_of(dataset);
      if (const std::string doubt = hdf5::doubt_of_storage(dataset);
          !doubt.empty() && !packing.is_missing(fill)) {
        doubts.push_back(fmt::format("{}: dataset {}: {}; what is absent reads as its fill value, {}", name_,
                                     in_quotes(title), doubt, fill));
      }
    } catch (const hdf5::Error& error) {
      fail(fmt::format("dataset {}: {}", in_quotes(title), error.what()));
    }
    rows = length;
    values.push_back(value);
    titles.push_back(title);
    datasets_.push_back(std::move(dataset));
  }

  /// A single row or column counts as a list: MATLAB and Fortran codes write those.
  std::int64_t length_of(hid_t object, const std::string& title) const {
    const auto refuse = [&](const std::string& cause) {
      fail(fmt::format("dataset {}: {}", in_quotes(title), cause));
    };
    if (hdf5::has_attribute(object, "pandas_type")) fail(advice_on_pandas);
    if (H5Iget_type(object) != H5I_DATASET) refuse("it must be a list of numbers, not a group");
    // MATLAB stores all of these as integers that mean something else.
    if (hdf5::has_attribute(object, "MATLAB_empty")) refuse("it is an empty array");
    if (const std::string kind = hdf5::text_in(object, "MATLAB_class");
        kind == "char" || hdf5::has_attribute(object, "MATLAB_object_decode")) {
      refuse(fmt::format("it is a MATLAB {}, and must be an array of numbers", printable(kind)));
    }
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
  std::vector<hdf5::Packing> packings_;
};

}  // namespace

std::unique_ptr<SampleReader> open_samples_hdf5(const std::filesystem::path& path, const Names& known) {
  return std::make_unique<Hdf5Reader>(path, known);
}

}  // namespace covey
