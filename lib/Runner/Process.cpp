#include "Process.h"

#include "llvm/Support/FileSystem.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/Process.h"
#include "llvm/Support/Program.h"
#include "llvm/Support/Signals.h"
#include "llvm/Support/raw_ostream.h"

using namespace llvm;
using namespace tile;

TemporaryFiles::~TemporaryFiles() {
  for (const std::string &path : paths) {
    // A destructor has nowhere to report a file that would not go.
    failure = sys::fs::remove(path);
    sys::DontRemoveFileOnSignal(path);
  }
}

std::string TemporaryFiles::add(StringRef suffix,
                                ArrayRef<StringRef> contents) {
  int descriptor = -1;
  SmallString<128> path;
  if (!failure)
    failure = sys::fs::createTemporaryFile("tile", suffix, descriptor, path);
  if (failure)
    return "";
  sys::RemoveFileOnSignal(path);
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
  return createStringError("cannot write a temporary file: " +
                           failure.message());
}

Expected<std::string> tile::readFile(StringRef path) {
  auto file = MemoryBuffer::getFile(path, /*IsText=*/false,
                                    /*RequiresNullTerminator=*/false);
  if (!file)
    return createFileError(path, file.getError());
  return (*file)->getBuffer().str();
}

static Expected<std::string> locate(const Program &program) {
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

Expected<int> tile::execute(const Program &program,
                            ArrayRef<std::string> arguments, StringRef output,
                            std::string &messages) {
  std::string path;
  if (Error error = locate(program).moveInto(path))
    return error;
  TemporaryFiles files;
  std::string log = files.add("log");
  if (Error error = files.takeError())
    return error;
  SmallVector<StringRef> command{path};
  command.append(arguments.begin(), arguments.end());
  std::string why;
  bool failedToStart = false;
  int status = sys::ExecuteAndWait(
      path, command, std::nullopt,
      {StringRef(), output.empty() ? std::nullopt : std::optional(output), log},
      0, 0, &why, &failedToStart);
  if (failedToStart)
    return createStringError("cannot run " + path + ": " + why);
  if (Error error = readFile(log).moveInto(messages))
    return error;
  messages += why;
  return status;
}

Expected<std::string> tile::capture(const Program &program,
                                    ArrayRef<std::string> arguments) {
  TemporaryFiles files;
  std::string output = files.add("txt"), messages;
  Expected<int> status = execute(program, arguments, output, messages);
  if (!status)
    return status.takeError();
  if (*status != 0)
    return createStringError(program.name + " failed (it needs the package " +
                             program.package + "):\n" + messages);
  return readFile(output);
}
