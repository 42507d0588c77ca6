#include "core/process.hpp"

#include <spawn.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>

#include "core/clock.hpp"
#include "core/error.hpp"

namespace weir {
namespace {

// Files in memory stand in for pipes, so that neither process can block on the other.
File memory_file(std::string_view content) {
  File file(::memfd_create("weir", MFD_CLOEXEC), "a stream of the command");
  if (file.descriptor() < 0) throw_file_error("make", "a stream for the command");
  file.write(content);
  ::lseek(file.descriptor(), 0, SEEK_SET);
  return file;
}

std::size_t size_of(const File& file) {
  struct stat status{};
  ::fstat(file.descriptor(), &status);
  return static_cast<std::size_t>(status.st_size);
}

std::string content_of(File& file) {
  std::string bytes(size_of(file), '\0');
  file.rewind();
  bytes.resize(file.read(bytes.data(), bytes.size()));
  return bytes;
}

}  // namespace

Process::Process(std::vector<std::string> command, const Path& folder, const File& in,
                 const File& out, const File& err) {
  std::vector<char*> arguments;
  arguments.reserve(command.size() + 1);
  for (std::string& word : command) arguments.push_back(word.data());
  arguments.push_back(nullptr);

  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, in.descriptor(), STDIN_FILENO);
  posix_spawn_file_actions_adddup2(&actions, out.descriptor(), STDOUT_FILENO);
  posix_spawn_file_actions_adddup2(&actions, err.descriptor(), STDERR_FILENO);
  posix_spawn_file_actions_addchdir_np(&actions, folder.c_str());
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  sigset_t signals;
  sigemptyset(&signals);
  posix_spawnattr_setsigmask(&attributes, &signals);
  sigaddset(&signals, SIGPIPE);
  posix_spawnattr_setsigdefault(&attributes, &signals);
  posix_spawnattr_setflags(&attributes,
                           POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);

  const int fault =
      ::posix_spawnp(&id_, arguments[0], &actions, &attributes, arguments.data(), environ);
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  if (fault != 0) {
    errno = fault;
    throw_file_error("run", command[0]);
  }
}

// It is reaped only here, so its id cannot have passed to another process.
Process::~Process() {
  if (!status()) kill();
  while (::waitpid(id_, nullptr, 0) < 0 && errno == EINTR) {
  }
}

std::optional<int> Process::status() const {
  siginfo_t ended{};
  ::waitid(P_PID, static_cast<id_t>(id_), &ended, WEXITED | WNOWAIT | WNOHANG);
  if (ended.si_pid == 0) return std::nullopt;
  return ended.si_status + (ended.si_code == CLD_EXITED ? 0 : 128);
}

void Process::kill() const { ::kill(-id_, SIGKILL); }

Finished run_program(std::vector<std::string> command, const Path& folder, std::string_view input,
                     const std::stop_token& stop) {
  File out = memory_file({});
  File err = memory_file({});
  const Process child(std::move(command), folder, memory_file(input), out, err);
  for (Ticks pause = ticks_per_millisecond;;
       pause = std::min(pause * 2, 20 * ticks_per_millisecond)) {
    const auto status = child.status();
    if (std::max(size_of(out), size_of(err)) > std::size_t{64} << 20U)
      throw Error("CommandOutputTooLarge", "The command wrote more than 64 MB.");
    if (status) return {*status, content_of(out), content_of(err)};
    sleep_thread(pause, stop);
  }
}

}  // namespace weir
