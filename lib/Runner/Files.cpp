#include "tile/Runner/Files.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/ScopeExit.h"
#include "llvm/Support/FileSystem.h"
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

/// A device or a pipe cannot be replaced by renaming.
static bool isStream(StringRef path) {
  fs::file_status status;
  return path == "-" || (!fs::status(path, status) && fs::is_other(status));
}

static Error writeStream(StringRef path, StringRef contents) {
  std::error_code code;
  raw_fd_ostream stream(path, code);
  return code ? errorCodeToError(code) : writeAll(stream, contents);
}

Error tile::writeFiles(ArrayRef<std::string> paths,
                       ArrayRef<std::string> contents) {
  auto failure = [](StringRef path, Error error) {
    return createStringError("cannot write '" + path +
                             "': " + toString(std::move(error)));
  };
  std::vector<std::pair<fs::TempFile, std::string>> drafts;
  scope_exit discard([&] {
    for (auto &draft : drafts)
      consumeError(draft.first.discard());
  });
  for (auto [path, bytes] : zip_equal(paths, contents)) {
    if (isStream(path))
      continue;
    if (fs::is_directory(path))
      return failure(path, createStringError("it is a folder"));
    // A link keeps pointing at the file.
    SmallString<128> target;
    if (fs::real_path(path, target))
      target = path;
    Expected<fs::TempFile> draft =
        fs::TempFile::create(target + ".%%%%%%.part");
    if (!draft)
      return failure(path, draft.takeError());
    raw_fd_ostream stream(draft->FD, /*shouldClose=*/false);
    drafts.emplace_back(std::move(*draft), target);
    if (Error error = writeAll(stream, bytes))
      return failure(path, std::move(error));
  }
  for (auto [path, bytes] : zip_equal(paths, contents))
    if (isStream(path))
      if (Error error = writeStream(path, bytes))
        return failure(path, std::move(error));
  while (!drafts.empty()) {
    auto [draft, path] = std::move(drafts.back());
    drafts.pop_back();
    if (Error error = draft.keep(path))
      return failure(path, std::move(error));
  }
  return Error::success();
}
