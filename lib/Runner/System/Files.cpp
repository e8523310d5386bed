#include "tile/Runner/Files.h"

#include "Interrupts.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/ScopeExit.h"
#include "llvm/ADT/SmallString.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Process.h"
#include "llvm/Support/Signals.h"
#include "llvm/Support/raw_ostream.h"

using namespace llvm;
namespace fs = llvm::sys::fs;

static Error writeAll(raw_fd_ostream &stream, StringRef contents) {
  stream << contents;
  stream.flush();
  std::error_code code = stream.error();
  stream.clear_error();
  return errorCodeToError(code);
}

/// A device, a pipe or an open descriptor cannot be replaced by renaming.
static bool isStream(StringRef path) {
  fs::file_status status;
  return path == "-" || path == "/dev/stdout" || path == "/dev/stderr" ||
         path.starts_with("/dev/fd/") ||
         (!fs::status(path, status) && fs::is_other(status));
}

static Error writeStream(StringRef path, StringRef contents) {
  std::error_code code;
  raw_fd_ostream stream(path, code, fs::OF_Append);
  return code ? errorCodeToError(code) : writeAll(stream, contents);
}

namespace {

/// A file that is written under another name, beside its target.
struct Draft {
  std::string name;
  SmallString<128> target;
};

} // namespace

/// Follows links, so that a link keeps pointing at the file.
static Error resolve(StringRef path, SmallString<128> &target) {
  if (!fs::real_path(path, target))
    return fs::is_directory(target) ? createStringError("it is a folder")
                                    : Error::success();
  StringRef folder = sys::path::parent_path(path);
  std::error_code code = fs::real_path(folder.empty() ? "." : folder, target);
  sys::path::append(target, sys::path::filename(path));
  return errorCodeToError(code);
}

static Error addDraft(StringRef path, StringRef contents,
                      std::vector<Draft> &drafts) {
  Draft draft;
  if (Error error = resolve(path, draft.target))
    return error;
  if (any_of(drafts,
             [&](Draft &other) { return other.target == draft.target; }))
    return createStringError("it is given for two outputs");
  // LLVM's TempFile would also replace each % in the folder's name.
  draft.name = (sys::path::parent_path(draft.target) + "/.tile-" +
                Twine(sys::Process::getProcessId()) + "-" +
                Twine(sys::Process::GetRandomNumber()) + ".part")
                   .str();
  tile::DeferredInterrupts untilRegistered;
  int descriptor = -1;
  if (std::error_code code =
          fs::openFileForWrite(draft.name, descriptor, fs::CD_CreateNew))
    return errorCodeToError(code);
  sys::RemoveFileOnSignal(drafts.emplace_back(draft).name);
  untilRegistered.release();
  // Not every file system has permissions.
  if (ErrorOr<fs::perms> permissions = fs::getPermissions(draft.target))
    std::ignore = fs::setPermissions(descriptor, *permissions);
  raw_fd_ostream stream(descriptor, /*shouldClose=*/true);
  return writeAll(stream, contents);
}

Error tile::writeFiles(ArrayRef<std::string> paths,
                       ArrayRef<std::string> contents) {
  auto failure = [](StringRef path, Error error) {
    return createStringError("cannot write '" + path +
                             "': " + toString(std::move(error)));
  };
  std::vector<Draft> drafts;
  scope_exit discard([&] {
    for (const Draft &draft : drafts) {
      std::ignore = fs::remove(draft.name);
      sys::DontRemoveFileOnSignal(draft.name);
    }
  });
  for (auto [path, bytes] : zip_equal(paths, contents))
    if (!isStream(path))
      if (Error error = addDraft(path, bytes, drafts))
        return failure(path, std::move(error));
  for (auto [path, bytes] : zip_equal(paths, contents))
    if (isStream(path))
      if (Error error = writeStream(path, bytes))
        return failure(path, std::move(error));
  DeferredInterrupts untilAllAreNamed;
  for (const Draft &draft : drafts)
    if (std::error_code code = fs::rename(draft.name, draft.target))
      return failure(draft.target, errorCodeToError(code));
  return Error::success();
}
