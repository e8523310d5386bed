// Other programs and the temporary files that they work on.

#ifndef TILE_LIB_RUNNER_SYSTEM_PROCESS_H
#define TILE_LIB_RUNNER_SYSTEM_PROCESS_H

#include "llvm/ADT/ArrayRef.h"
#include "llvm/Support/Error.h"

namespace tile {

/// Its files go when it does, or when the process is interrupted.
class TemporaryFiles {
public:
  TemporaryFiles() = default;
  TemporaryFiles(const TemporaryFiles &) = delete;
  TemporaryFiles &operator=(const TemporaryFiles &) = delete;
  ~TemporaryFiles();

  /// Returns the new file's path. The first failure is kept for `takeError`.
  std::string add(llvm::StringRef suffix,
                  llvm::ArrayRef<llvm::StringRef> contents = {});
  llvm::Error takeError() const;

private:
  std::vector<std::string> paths;
  std::error_code failure;
};

struct Program {
  llvm::StringRef name;
  /// The Debian package that has it.
  llvm::StringRef package;
  /// An environment variable that may name another program to use, or null.
  const char *variable = nullptr;
};

/// Its path, or an error that says how to get it.
llvm::Expected<std::string> locate(const Program &program);

/// Runs it with no shell, and returns its exit status, or a negative number if
/// a signal ended it. An empty `output` is this process's own; `messages` gets
/// what it wrote to standard error.
llvm::Expected<int> execute(const Program &program,
                            llvm::ArrayRef<std::string> arguments,
                            llvm::StringRef output, std::string &messages);

/// Returns what it printed, and takes any status but zero as an error.
llvm::Expected<std::string> capture(const Program &program,
                                    llvm::ArrayRef<std::string> arguments);

llvm::Expected<std::string> readFile(llvm::StringRef path);

} // namespace tile

#endif // TILE_LIB_RUNNER_SYSTEM_PROCESS_H
