#include "Process.h"

#include "Interrupts.h"
#include "llvm/ADT/ScopeExit.h"
#include "llvm/Support/Errno.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Process.h"
#include "llvm/Support/Program.h"
#include "llvm/Support/Signals.h"
#include "llvm/Support/raw_ostream.h"

#include <array>
#include <cstring>
#include <fcntl.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

using namespace llvm;
using namespace tile;

/// A template for mkstemp. It is absolute, so that no program takes it for an
/// option. LLVM's own functions would also replace each % in the folder's name.
static std::string temporaryName() {
  SmallString<128> path;
  sys::path::system_temp_directory(/*erasedOnReboot=*/true, path);
  sys::path::append(path, "tile-XXXXXX");
  return sys::fs::make_absolute(path) ? "./" + std::string(path)
                                      : std::string(path);
}

TemporaryFiles::~TemporaryFiles() {
  for (const std::string &path : paths) {
    // A destructor has nowhere to report a file that would not go.
    failure = sys::fs::remove(path);
    sys::DontRemoveFileOnSignal(path);
  }
}

std::string TemporaryFiles::add(StringRef suffix,
                                ArrayRef<StringRef> contents) {
  if (failure)
    return "";
  std::string path = temporaryName() + "." + suffix.str();
  DeferredInterrupts untilRegistered;
  int descriptor = mkstemps(path.data(), static_cast<int>(suffix.size()) + 1);
  if (descriptor < 0) {
    failure = errnoAsErrorCode();
    return "";
  }
  sys::RemoveFileOnSignal(path);
  untilRegistered.release();
  raw_fd_ostream stream(descriptor, /*shouldClose=*/true);
  for (StringRef piece : contents)
    stream << piece;
  stream.close();
  failure = stream.error();
  stream.clear_error();
  return paths.emplace_back(path);
}

Error TemporaryFiles::takeError() const {
  if (!failure)
    return Error::success();
  return createStringError("cannot write a temporary file in '" +
                           sys::path::parent_path(temporaryName()) +
                           "': " + failure.message() +
                           "; name another folder in TMPDIR");
}

Expected<std::string> tile::readFile(StringRef path) {
  auto file = MemoryBuffer::getFile(path, /*IsText=*/false,
                                    /*RequiresNullTerminator=*/false);
  if (!file)
    return createFileError(path, file.getError());
  return (*file)->getBuffer().str();
}

Expected<std::string> tile::locate(const Program &program) {
  std::optional<std::string> chosen =
      program.variable ? sys::Process::GetEnv(program.variable) : std::nullopt;
  StringRef name =
      chosen && !chosen->empty() ? StringRef(*chosen) : program.name;
  ErrorOr<std::string> path = sys::findProgramByName(name, {TILE_LLVM_TOOLS});
  if (!path)
    path = sys::findProgramByName(name);
  if (path && sys::fs::can_execute(*path))
    return *path;
  return createStringError("cannot find " + name + "; install the package " +
                           program.package);
}

static std::vector<char *> nullTerminated(std::vector<std::string> &strings) {
  std::vector<char *> pointers;
  pointers.reserve(strings.size() + 1);
  for (std::string &string : strings)
    pointers.push_back(string.data());
  pointers.push_back(nullptr);
  return pointers;
}

/// Starts `command` in a process group of its own. It cannot outlive this
/// thread, however that ends.
static pid_t spawn(std::vector<std::string> command, StringRef temporaryFolder,
                   const std::string &output, int errors,
                   const DeferredInterrupts &interrupts) {
  std::vector<std::string> variables{"TMPDIR=" + temporaryFolder.str()};
  for (char **variable = environ; *variable; ++variable)
    if (!StringRef(*variable).starts_with("TMPDIR="))
      variables.emplace_back(*variable);
  std::vector<char *> argv = nullTerminated(command);
  std::vector<char *> envp = nullTerminated(variables);
  pid_t parent = getpid(), child = fork();
  if (child != 0) {
    if (child > 0)
      setpgid(child, child);
    return child;
  }
  setpgid(0, 0);
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  // Outside the terminal's own group, printing could otherwise stop it.
  std::signal(SIGTTOU, SIG_IGN);
  auto redirect = [](int stream, const char *path, int mode) {
    return dup2(open(path, mode), stream) >= 0;
  };
  interrupts.release();
  if (dup2(errors, STDERR_FILENO) >= 0 && getppid() == parent &&
      redirect(STDIN_FILENO, "/dev/null", O_RDONLY) &&
      (output.empty() || redirect(STDOUT_FILENO, output.c_str(), O_WRONLY)))
    execve(argv.front(), argv.data(), envp.data());
  perror(argv.front());
  _exit(127);
}

/// Reads `stream` to its end, or until one of the interrupts is waiting.
/// Returns false in the second case.
static bool readUnlessInterrupted(int stream, std::string &text,
                                  const DeferredInterrupts &interrupts) {
  int waiting = signalfd(-1, &interrupts.signals(), SFD_CLOEXEC);
  scope_exit closeIt([&] { close(waiting); });
  std::array<pollfd, 2> events{{{stream, POLLIN, 0}, {waiting, POLLIN, 0}}};
  std::array<char, 4096> chunk;
  while (sys::RetryAfterSignal(-1, poll, events.data(), events.size(), -1) >
             0 &&
         !events[1].revents) {
    ssize_t count = read(stream, chunk.data(), chunk.size());
    if (count <= 0)
      return true;
    text.append(chunk.data(), count);
  }
  return false;
}

Expected<int> tile::execute(const Program &program,
                            ArrayRef<std::string> arguments, StringRef output,
                            std::string &messages) {
  std::vector<std::string> command(1);
  if (Error error = locate(program).moveInto(command.front()))
    return error;
  append_range(command, arguments);
  auto failure = [&] {
    std::string why = errnoAsErrorCode().message();
    return createStringError("cannot run " + command.front() + ": " + why);
  };

  // An interrupt takes effect once the program, the programs that it started
  // and their own temporary files are gone.
  DeferredInterrupts interrupts;
  std::string folder = temporaryName();
  if (!mkdtemp(folder.data()))
    return failure();
  scope_exit removeFolder(
      [&] { std::ignore = sys::fs::remove_directories(folder); });
  std::array<int, 2> errors{};
  if (pipe2(errors.data(), O_CLOEXEC) != 0)
    return failure();
  scope_exit closePipe([&] { close(errors[0]); });
  pid_t child = spawn(command, folder, output.str(), errors[1], interrupts);
  close(errors[1]);
  if (child < 0)
    return failure();
  messages.clear();
  if (!readUnlessInterrupted(errors[0], messages, interrupts))
    kill(-child, SIGKILL);
  int status = 0;
  if (sys::RetryAfterSignal(-1, waitpid, child, &status, 0) < 0)
    return failure();
  if (WIFEXITED(status))
    return WEXITSTATUS(status);
  messages += strsignal(WTERMSIG(status));
  return -1;
}

Expected<std::string> tile::capture(const Program &program,
                                    ArrayRef<std::string> arguments) {
  TemporaryFiles files;
  std::string output = files.add("txt"), messages;
  if (Error error = files.takeError())
    return error;
  Expected<int> status = execute(program, arguments, output, messages);
  if (!status)
    return status.takeError();
  if (*status != 0)
    return createStringError(program.name + " failed (it needs the package " +
                             program.package + "):\n" + messages);
  return readFile(output);
}
