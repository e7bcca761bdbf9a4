#include "covey/detail/codegen/model_cache.hpp"

#include <dlfcn.h>
#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <fstream>
#include <map>
#include <mutex>
#include <sstream>
#include <thread>

#include "covey/detail/base/error.hpp"
#include "covey/detail/base/hash.hpp"
#include "covey/detail/codegen/cache_pruning.hpp"
#include "covey/detail/io/atomic_file.hpp"

namespace covey::codegen {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t seal_bytes = 16;

fs::path named_folder() {
  for (const auto& [variable, below] : {std::pair{"COVEY_CACHE_DIR", ""},
                                        {"XDG_CACHE_HOME", "covey/models"},
                                        {"HOME", ".cache/covey/models"}}) {
    const char* value = std::getenv(variable);
    if (value != nullptr && *value != '\0') return fs::absolute(value) / below;
  }
  throw CacheIsUnavailable(
      "there is no home folder for compiled equations; name a folder in COVEY_CACHE_DIR");
}

template <class Error = CacheIsUnavailable>
[[noreturn]] void refuse_folder(const fs::path& folder, const std::string& cause) {
  throw Error(fmt::format("{}: it cannot hold compiled equations: {}; name another folder in COVEY_CACHE_DIR",
                          printable(folder.string()), cause));
}

/// Whoever can write to the cache can run code as this user.
fs::path own_folder() {
  fs::path folder = named_folder();
  if (!folder.has_filename()) folder = folder.parent_path();
  std::error_code error;
  fs::create_directories(folder.parent_path(), error);
  const int failure = ::mkdir(folder.c_str(), 0700) == 0 ? 0 : errno;
  struct stat status{};
  if (::stat(folder.c_str(), &status) != 0) refuse_folder(folder, std::generic_category().message(failure));
  if (!S_ISDIR(status.st_mode)) refuse_folder(folder, "it is no folder");
  if (status.st_uid != ::geteuid()) refuse_folder<InputError>(folder, "it belongs to another user");
  if ((status.st_mode & (S_IWGRP | S_IWOTH)) != 0)
    refuse_folder<InputError>(folder, "others can write to it (chmod go-w)");
  return folder;
}

std::string contents_of(const fs::path& path) {
  std::ostringstream bytes;
  bytes << std::ifstream(path, std::ios::binary).rdbuf();
  return std::move(bytes).str();
}

/// It only saves work: where a file system has no locks, each process compiles and the last rename wins.
class CompileLock {
 public:
  explicit CompileLock(const fs::path& path)
      : descriptor_(::open(path.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0600)) {
    if (descriptor_ < 0) refuse_folder(path.parent_path(), std::generic_category().message(errno));
  }
  ~CompileLock() {
    ::flock(descriptor_, LOCK_UN);  // a child that was forked meanwhile would keep it
    ::close(descriptor_);
  }
  CompileLock(const CompileLock&) = delete;
  CompileLock& operator=(const CompileLock&) = delete;

  void take(const Waiting& waiting) const {
    while (::flock(descriptor_, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
      if (waiting) waiting();
      std::this_thread::sleep_for(std::chrono::milliseconds(10));
    }
  }

 private:
  int descriptor_;
};

class WorkFolder {
 public:
  static constexpr std::string_view prefix = "work-";

  explicit WorkFolder(const fs::path& cache) {
    std::string name = (cache / prefix).string() + "XXXXXX";
    if (::mkdtemp(name.data()) == nullptr) refuse_folder(cache, std::generic_category().message(errno));
    path_ = name;
  }
  ~WorkFolder() {
    std::error_code error;
    fs::remove_all(path_, error);
  }
  WorkFolder(const WorkFolder&) = delete;
  WorkFolder& operator=(const WorkFolder&) = delete;

  const fs::path& path() const { return path_; }

 private:
  fs::path path_;
};

/// What killed runs left. Only age shows that, since a run on another node may be at work.
void remove_leftovers(const fs::path& cache) {
  const auto long_ago = fs::file_time_type::clock::now() - std::chrono::hours(24);
  std::error_code error;
  for (const fs::directory_entry& entry : fs::directory_iterator(cache, error)) {
    const std::string name = entry.path().filename().string();
    const bool is_work =
        name.starts_with(WorkFolder::prefix) &&
        (fs::exists(entry.path() / "model.cpp", error) || fs::exists(entry.path() / "model.c", error));
    if (!is_work && !AtomicFile::is_temporary(name)) continue;
    if (const auto written = entry.last_write_time(error); !error && written < long_ago)
      fs::remove_all(entry, error);
  }
}

std::mutex mutex_of_loaded;
std::map<std::string, void*> loaded;

}  // namespace

CachedModel::CachedModel(std::string source)
    : CachedModel(std::move(source), {build_identity(), entry_point, compile}) {}

CachedModel::CachedModel(std::string source, Language language)
    : source_(std::move(source)), language_(std::move(language)) {
  cache_size_limit();  // refuses a bad setting before any compilation
  const std::string all = language_.identity + source_;
  key_ = fmt::format("{:016x}{:016x}", content_hash(all, 1), content_hash(all, 2));
  path_ = own_folder() / (key_ + ".so");
}

// It follows the library in the file. The loader ignores it, and would crash on a file that is cut short.
std::string CachedModel::seal_of(std::string_view library) const {
  return fmt::format("{:016x}", content_hash(library, content_hash(key_)));
}

std::string CachedModel::contents() const {
  std::string bytes = contents_of(path_);
  const bool is_whole =
      bytes.size() > seal_bytes &&
      bytes.ends_with(seal_of(std::string_view(bytes).substr(0, bytes.size() - seal_bytes)));
  return is_whole ? bytes : std::string();
}

void CachedModel::store(std::string_view sealed) const {
  AtomicFile file(path_);
  ::chmod(file.temporary().c_str(), 0600);
  file.write(sealed);
  file.commit();
  prune_cache(path_.parent_path(), key_);
}

void CachedModel::prepare(const Waiting& waiting) const {
  if (is_ready()) return;
  const fs::path cache = path_.parent_path();
  const CompileLock lock(cache / (key_ + ".lock"));
  lock.take(waiting);
  if (is_ready()) return;
  remove_leftovers(cache);
  const WorkFolder work(cache);
  prune_cache(cache, key_);  // a failure leaves files too
  const std::string library =
      contents_of(language_.compile_source(source_, work.path(), cache / (key_ + ".log"), waiting));
  store(library + seal_of(library));
}

void CachedModel::prepare(const Ranks& ranks, const Waiting& waiting) const {
  ranks.on_root([&] { prepare(waiting); });
  share(ranks);
}

void CachedModel::share(const Ranks& ranks) const {
  const bool lacks_it = !ranks.is_root() && !is_ready();
  if (!ranks.any(lacks_it)) return;
  const std::string sealed = ranks.broadcast(ranks.is_root() ? contents() : "");
  if (lacks_it) store(sealed);
  ranks.barrier();
}

void* CachedModel::load(const Waiting& waiting) const {
  if (const std::scoped_lock lock(mutex_of_loaded); loaded.contains(key_)) return loaded[key_];
  prepare(waiting);
  ::utimensat(AT_FDCWD, path_.c_str(), nullptr, 0);  // what was used last is pruned last
  const std::scoped_lock lock(mutex_of_loaded);
  void* library = ::dlopen(path_.c_str(), RTLD_NOW | RTLD_LOCAL | RTLD_NODELETE);
  void* entry = library != nullptr ? ::dlsym(library, language_.entry_point) : nullptr;
  if (entry == nullptr) throw CompilerError("cannot load the compiled equations: " + printable(::dlerror()));
  return loaded[key_] = entry;
}

}  // namespace covey::codegen
