#include "covey/detail/codegen/compiler_process.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <csignal>
#include <system_error>
#include <thread>

namespace covey::codegen {
namespace {

std::vector<char*> pointers_to(Names& words) {
  std::vector<char*> pointers;
  for (std::string& word : words) pointers.push_back(word.data());
  pointers.push_back(nullptr);
  return pointers;
}

sigset_t set_of(std::initializer_list<int> signals) {
  sigset_t set;
  ::sigemptyset(&set);
  for (const int signal : signals) ::sigaddset(&set, signal);
  return set;
}

struct Child {
  Names command;
  Names environment;
  int input;  ///< a descriptor, or -1 for none
  std::filesystem::path output;
  pid_t group;  ///< 0 for one of its own
  sigset_t blocked;

  /// Returns its number, or minus the error's.
  pid_t start() {
    posix_spawn_file_actions_t actions;
    ::posix_spawn_file_actions_init(&actions);
    if (input >= 0) ::posix_spawn_file_actions_adddup2(&actions, input, STDIN_FILENO);
    if (input < 0) ::posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    ::posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, output.c_str(), O_WRONLY | O_CREAT | O_TRUNC,
                                       0600);
    ::posix_spawn_file_actions_adddup2(&actions, STDOUT_FILENO, STDERR_FILENO);
    const sigset_t heeded = set_of({SIGALRM});
    posix_spawnattr_t attributes;
    ::posix_spawnattr_init(&attributes);
    ::posix_spawnattr_setsigmask(&attributes, &blocked);
    ::posix_spawnattr_setsigdefault(&attributes, &heeded);
    ::posix_spawnattr_setpgroup(&attributes, group);
    ::posix_spawnattr_setflags(&attributes,
                               POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF | POSIX_SPAWN_SETPGROUP);
    pid_t process = 0;
    const int error = ::posix_spawnp(&process, command[0].c_str(), &actions, &attributes,
                                     pointers_to(command).data(), pointers_to(environment).data());
    ::posix_spawnattr_destroy(&attributes);
    ::posix_spawn_file_actions_destroy(&actions);
    return error == 0 ? process : -error;
  }
};

struct alignas(8) GuardHandle {
  pid_t process = 0;
  int lifeline = -1;
};
/// Lock-free, because a signal handler reads it.
std::atomic<GuardHandle> newest_guard;
static_assert(decltype(newest_guard)::is_always_lock_free);
std::atomic<bool> process_is_ending = false;

/// A shell that leads the compiler's process group, and waits on a pipe from this process. If the pipe ends,
/// as it does even on SIGKILL, the shell ends the group and removes the folder.
class Guard {
 public:
  explicit Guard(const std::filesystem::path& folder) {
    // SIGALRM ends the compiler, which has the usual signals blocked. A file may still appear as it dies.
    constexpr const char* script = R"(trap '' ALRM HUP INT TERM USR1; read -r nothing; kill -s ALRM 0
command -p rm -rf -- "$1" || command -p rm -rf -- "$1")";
    int ends[2];
    if (::pipe2(ends, O_CLOEXEC) != 0)
      throw std::system_error(errno, std::generic_category(), "cannot open a pipe");
    handle_ = {Child{{"/bin/sh", "-c", script, "covey-compiler-guard", folder.string()},
                     {},
                     ends[0],
                     "/dev/null",
                     0,
                     set_of({SIGHUP, SIGINT, SIGTERM, SIGUSR1})}
                   .start(),
               ends[1]};
    ::close(ends[0]);
    if (handle_.process < 0) {
      ::close(ends[1]);
      throw std::system_error(-handle_.process, std::generic_category(), "cannot start /bin/sh");
    }
    newest_guard = handle_;
  }

  /// Ends the whole group, and leaves the folder to its owner.
  ~Guard() {
    GuardHandle expected = handle_;
    newest_guard.compare_exchange_strong(expected, {});
    ::kill(-handle_.process, SIGKILL);
    while (::waitpid(-handle_.process, nullptr, 0) > 0 || errno == EINTR) {
    }
    ::close(handle_.lifeline);
  }

  Guard(const Guard&) = delete;
  Guard& operator=(const Guard&) = delete;

  pid_t group() const { return handle_.process; }

 private:
  GuardHandle handle_;
};

Names with_inherited(Names variables) {
  const Names chosen = variables;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string_view inherited = *entry;
    const std::string_view name = inherited.substr(0, inherited.find('=') + 1);
    if (std::ranges::none_of(chosen, [&](const std::string& own) { return own.starts_with(name); }))
      variables.emplace_back(inherited);
  }
  return variables;
}

}  // namespace

bool run_compiler(const Names& command, Names variables, const std::filesystem::path& folder,
                  const std::filesystem::path& log, const Waiting& waiting) {
  const Guard guard(folder);
  variables.push_back("TMPDIR=" + folder.string());
  // GCC looks for its assembler and linker there, and a batch job may have no PATH.
  const char* path = std::getenv("PATH");
  variables.push_back(fmt::format("PATH={}{}/usr/bin:/bin", path != nullptr ? path : "",
                                  path != nullptr && *path != '\0' ? ":" : ""));
  // Slurm's requests to stop reach every process of the job. What becomes of the compiler is for this one to
  // say.
  const pid_t compiler =
      Child{command, with_inherited(std::move(variables)), -1, log, guard.group(), set_of({SIGUSR1, SIGTERM})}
          .start();
  if (compiler < 0) {
    throw CompilerIsMissing(
        fmt::format("the equations are not in the cache, and the compiler {} cannot be started ({}); run "
                    "covey compile on a node that has it, or give its path in COVEY_CXX",
                    printable(command[0]), std::generic_category().message(-compiler)));
  }
  int status = 0;
  do {
    std::this_thread::sleep_for(std::chrono::milliseconds(2));
    if (waiting) waiting();
  } while (::waitpid(compiler, &status, WNOHANG) == 0);
  // Another thread has ended the compiler, which is not to blame, and is about to end this process.
  while (process_is_ending) ::pause();
  return status == 0;
}

void abandon_compilation() noexcept {
  process_is_ending = true;
  const GuardHandle guard = newest_guard.exchange({});
  if (guard.process == 0) return;
  ::close(guard.lifeline);
  ::waitpid(guard.process, nullptr, 0);
}

}  // namespace covey::codegen
