#pragma once

#include <filesystem>
#include <memory>

#include "covey/detail/cluster/ranks.hpp"
#include "covey/detail/ensemble/host_samples.hpp"

namespace covey {

/// docs/reference/formats.md describes the file. Add to it, and never change what a name means.
inline constexpr int results_format = 1;

struct ResultsHeading {
  Layout layout;
  Batch samples;  ///< all of them
  bool float32 = false;
  std::string deck;
};

/// One HDF5 file of results, which all ranks write together: every call is collective. The calls throw
/// std::runtime_error, as on a full disk.
class Hdf5Results {
 public:
  Hdf5Results() = default;
  Hdf5Results(const Hdf5Results&) = delete;
  Hdf5Results& operator=(const Hdf5Results&) = delete;
  virtual ~Hdf5Results() = default;

  virtual void write(const HostSamples<double>& samples) = 0;
  virtual void write(const HostSamples<float>& samples) = 0;
  /// Puts all the data on the disk.
  virtual void close() = 0;
};

/// Why this build cannot use HDF5 files, or cannot write one from this many ranks; empty if it can.
std::string objection_to_hdf5(int ranks = 1);

/// Replaces the file at `path`, which messages call `name`.
std::unique_ptr<Hdf5Results> create_results_hdf5(const Ranks& ranks, const std::filesystem::path& path,
                                                 const std::string& name, const ResultsHeading& heading);

/// For a program, before any other use of HDF5: leaves unfinished files alone at exit, where HDF5 would
/// crash or wait for other ranks over them, and takes no locks, which cluster file systems often lack.
void prepare_hdf5_for_a_program();

}  // namespace covey
