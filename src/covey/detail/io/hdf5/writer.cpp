#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <exception>
#include <system_error>
#include <unordered_set>

#include "covey/detail/base/error.hpp"
#include "covey/detail/base/interruption.hpp"
#include "covey/detail/ensemble/schema.hpp"
#include "covey/detail/io/hdf5/handles.hpp"
#include "covey/detail/io/hdf5_results.hpp"

#ifdef H5_HAVE_PARALLEL
#include "covey/cluster/mpi.hpp"
#endif

#ifdef __linux__
#include <linux/magic.h>
#include <sys/vfs.h>
#endif

namespace covey {
namespace {

using hdf5::checked;
using hdf5::Handle;

Handle enumeration(const Names& names) {
  Handle type(H5Tenum_create(H5T_NATIVE_UINT8));
  for (std::size_t k = 0; k < names.size(); ++k) {
    const auto code = static_cast<std::uint8_t>(k);
    checked(H5Tenum_insert(type, names[k].c_str(), &code));
  }
  return type;
}

Handle type_of(const SchemaColumn& column, const Layout& layout) {
  if (column.role == Role::status) return enumeration({status_names.begin(), status_names.end()});
  if (column.role == Role::stop) {
    Names stops = layout.stops;
    stops.insert(stops.begin(), "none");
    return enumeration(stops);
  }
  const std::array types{H5T_NATIVE_DOUBLE, H5T_NATIVE_FLOAT, H5T_NATIVE_INT32, H5T_NATIVE_UINT8,
                         H5T_NATIVE_INT64};
  return Handle(H5Tcopy(types.at(static_cast<std::size_t>(column.type))));
}

/// HDF5 reads dx/dc as dataset dc in group dx. Where a column is called dx, the group is d(x).
Schema datasets_of(const Layout& layout, bool float32) {
  Schema schema = schema_of(layout, column_use::result, float32);
  std::unordered_set<std::string> names;
  for (const SchemaColumn& column : schema) names.insert(column.name);
  for (SchemaColumn& column : schema) {
    const std::size_t slash = column.name.find('/');
    if (slash != std::string::npos && names.contains(column.name.substr(0, slash)))
      column.name = fmt::format("d({}){}", column.name.substr(1, slash - 1), column.name.substr(slash));
  }
  return schema;
}

void add_attribute(hid_t file, const char* name, hid_t type, const void* value) {
  const Handle scalar(H5Screate(H5S_SCALAR));
  checked(H5Awrite(Handle(H5Acreate2(file, name, type, scalar, H5P_DEFAULT, H5P_DEFAULT)), type, value));
}

void add_contents(hid_t file, const ResultsHeading& heading) {
  const Handle text(H5Tcopy(H5T_C_S1));
  checked(H5Tset_size(text, H5T_VARIABLE));
  checked(H5Tset_cset(text, H5T_CSET_UTF8));
  const char* deck = heading.deck.c_str();
  add_attribute(file, "format", H5T_NATIVE_INT, &results_format);
  add_attribute(file, "deck", text, static_cast<const void*>(&deck));

  const Handle creation(H5Pcreate(H5P_DATASET_CREATE));
  checked(H5Pset_alloc_time(creation, H5D_ALLOC_TIME_EARLY));
  checked(H5Pset_fill_time(creation, H5D_FILL_TIME_NEVER));
  checked(H5Pset_obj_track_times(creation, false));
  const Handle grouping(H5Pcreate(H5P_GROUP_CREATE));
  checked(H5Pset_link_creation_order(grouping, H5P_CRT_ORDER_TRACKED | H5P_CRT_ORDER_INDEXED));
  checked(H5Pset_obj_track_times(grouping, false));
  for (const SchemaColumn& column : datasets_of(heading.layout, heading.float32)) {
    allow_interruption();
    const std::string& path = column.name;
    if (const std::string group = path.substr(0, path.find('/'));
        group != path && checked(H5Lexists(file, group.c_str(), H5P_DEFAULT)) == 0) {
      const Handle made(H5Gcreate2(file, group.c_str(), H5P_DEFAULT, grouping, H5P_DEFAULT));
    }
    const Handle dataset(H5Dcreate2(file, path.c_str(), type_of(column, heading.layout),
                                    hdf5::list_of(heading.samples.size), H5P_DEFAULT, creation, H5P_DEFAULT));
  }
}

/// Finds a full disk now, on one rank: MPI-IO does not reliably report it from a collective write.
void claim_space([[maybe_unused]] const std::filesystem::path& path) {
#ifdef __linux__
  const auto size = static_cast<off_t>(std::filesystem::file_size(path));
  const int descriptor = ::open(path.c_str(), O_WRONLY | O_CLOEXEC);
  if (descriptor < 0) throw hdf5::Error(std::generic_category().message(errno));
  int error = EINTR;
  while (error == EINTR) error = ::fallocate(descriptor, 0, 0, size) == 0 ? 0 : errno;
  ::close(descriptor);
  // Only these say that the data cannot be stored. File systems say "not supported" in many ways: old Lustre
  // answers with the kernel's own ENOTSUPP, 524.
  if (error == ENOSPC || error == EDQUOT || error == EFBIG || error == EIO)
    throw hdf5::Error(std::generic_category().message(error));
#endif
}

#ifdef H5_HAVE_PARALLEL
bool is_on_nfs([[maybe_unused]] const std::filesystem::path& path) {
#ifdef __linux__
  struct statfs about{};
  return ::statfs(path.c_str(), &about) == 0 && about.f_type == NFS_SUPER_MAGIC;
#else
  return false;
#endif
}

/// Collective. The caches of NFS clients are not coherent, so nodes that write parts of one page can undo
/// each other's bytes, unless the mount has `noac`. There MPI-IO is asked to pass all data through one rank.
void use_mpi_io(hid_t access, const Ranks& ranks, const std::filesystem::path& path) {
  MPI_Info hints = MPI_INFO_NULL;
  MPI_Info_create(&hints);
  if (ranks.any(ranks.is_root() && is_on_nfs(path))) {
    MPI_Info_set(hints, "cb_nodes", "1");
    MPI_Info_set(hints, "romio_cb_write", "enable");
  }
  const herr_t outcome = H5Pset_fapl_mpio(access, communicator_of(ranks), hints);
  MPI_Info_free(&hints);
  checked(outcome);
}
#endif

/// One rank lays the whole file out, without times, so that its bytes do not depend on the ranks.
void lay_out(const std::filesystem::path& path, const ResultsHeading& heading) {
  const Handle creation(H5Pcreate(H5P_FILE_CREATE));
  checked(H5Pset_link_creation_order(creation, H5P_CRT_ORDER_TRACKED | H5P_CRT_ORDER_INDEXED));
  checked(H5Pset_obj_track_times(creation, false));
  Handle file(H5Fcreate(path.c_str(), H5F_ACC_TRUNC, creation, H5P_DEFAULT));
  add_contents(file, heading);
  checked(H5Fclose(file.release()));
  claim_space(path);
}

class Writer final : public Hdf5Results {
 public:
  Writer(const Ranks& ranks, const std::filesystem::path& path, std::string name, ResultsHeading heading)
      : name_(std::move(name)), heading_(std::move(heading)) {
    ranks.on_root([&] { attempt([&] { lay_out(path, heading_); }); });
    attempt([&] {
      const Handle access(H5Pcreate(H5P_FILE_ACCESS));
      transfer_ = Handle(H5Pcreate(H5P_DATASET_XFER));
#ifdef H5_HAVE_PARALLEL
      if (ranks.size() > 1) {
        use_mpi_io(access, ranks, path);
        checked(H5Pset_dxpl_mpio(transfer_, H5FD_MPIO_COLLECTIVE));
      }
#endif
      file_ = Handle(H5Fopen(path.c_str(), H5F_ACC_RDWR, access));
    });
  }

  ~Writer() override {
    // Closing is collective, and an exception may be this rank's alone.
    if (std::uncaught_exceptions() > 0) file_.release();
  }

  void write(const HostSamples<double>& samples) override { write_rows(samples); }
  void write(const HostSamples<float>& samples) override { write_rows(samples); }

  void close() override {
    attempt([&] {
      checked(H5Fflush(file_, H5F_SCOPE_GLOBAL));
      checked(H5Fclose(file_.release()));
    });
  }

 private:
  template <class Work>
  void attempt(Work work) const {
    const hdf5::Quiet quiet;
    try {
      work();
    } catch (const hdf5::Error& error) {
      throw std::runtime_error(name_ + ": cannot write it: " + error.what());
    }
  }

  template <class Real>
  void write_rows(const HostSamples<Real>& samples) {
    if (heading_.samples.size == 0) return;
    const Batch& batch = samples.batch;
    std::vector<std::int64_t> indices(batch.size);
    for (std::int64_t i = 0; i < batch.size; ++i) indices[i] = batch.index_at(i);
    const auto put = [&](const std::string& name, hid_t type, const auto& numbers) {
      Handle dataset(H5Dopen2(file_, name.c_str(), H5P_DEFAULT));
      // A rank with no rows must make the call too, and HDF5 wants an address from it.
      const void* data = numbers.empty() ? static_cast<const void*>(this) : numbers.data();
      checked(H5Dwrite(dataset, type, hdf5::list_of(batch.size),
                       hdf5::selection_of(dataset, batch, heading_.samples.first), transfer_, data));
      // A small write stays in a buffer until here.
      checked(H5Dclose(dataset.release()));
    };
    attempt([&] {
      const Layout& layout = heading_.layout;
      for (const SchemaColumn& column : datasets_of(layout, std::is_same_v<Real, float>)) {
        allow_interruption();
        const auto put_column = [&](const auto& numbers) {
          put(column.name, type_of(column, layout), numbers);
        };
        column.role == Role::index ? put_column(indices)
                                   : visit_column(samples, column.role, column.position, put_column);
      }
    });
  }

  std::string name_;
  ResultsHeading heading_;
  Handle transfer_;
  Handle file_;
};

}  // namespace

std::string objection_to_hdf5([[maybe_unused]] int ranks) {
#ifndef H5_HAVE_PARALLEL
  if (ranks > 1) return "this covey's HDF5 is not the parallel one; use one rank, or CSV";
#endif
  return "";
}

std::unique_ptr<Hdf5Results> create_results_hdf5(const Ranks& ranks, const std::filesystem::path& path,
                                                 const std::string& name, const ResultsHeading& heading) {
  const std::string objection = objection_to_hdf5(ranks.size());
  if (!objection.empty()) throw InputError(name + ": " + objection);
  return std::make_unique<Writer>(ranks, path, name, heading);
}

void prepare_hdf5_for_a_program() {
  ::setenv("HDF5_USE_FILE_LOCKING", "FALSE", 0);
  H5dont_atexit();
}

}  // namespace covey
