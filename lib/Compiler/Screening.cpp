#include "Screening.h"

#include "mlir/Bytecode/BytecodeReader.h"
#include "mlir/IR/AsmState.h"
#include "mlir/IR/AttrTypeSubElements.h"
#include "mlir/IR/Block.h"
#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/BuiltinTypeInterfaces.h"
#include "mlir/IR/Diagnostics.h"
#include "mlir/IR/Operation.h"
#include "mlir/Parser/Parser.h"
#include "tile/Dialect/Tile/Shapes.h"
#include "tile/Transforms/Limits.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringMap.h"
#include "llvm/Support/Errno.h"
#include "llvm/Support/Process.h"

#include <algorithm>
#include <csignal>
#include <fstream>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

using namespace tile;

namespace {

/// A level is an open bracket, an operator of the affine expression so far, or
/// a level of the alias that is named.
class NestingScanner {
public:
  explicit NestingScanner(StringRef text) : text(text), rest(text) {}

  std::optional<Excess> run() {
    while (!rest.empty()) {
      size_t offset = text.size() - rest.size();
      size_t depth = takeToken();
      depth += brackets + operators;
      if (depth > kMaxSourceDepth)
        return Excess{offset, /*isDepth=*/true};
      if (!defined)
        continue;
      defined->depth = std::max(defined->depth, depth);
      if (defined->expansion > kMaxAliasExpansion)
        return Excess{offset, /*isDepth=*/false};
    }
    return std::nullopt;
  }

private:
  struct Alias {
    size_t depth = 0;
    /// The aliases that are met in spelling it out.
    size_t expansion = 0;
  };

  StringRef takeName(bool mayHaveDashes) {
    StringRef name = rest.take_while([&](char c) {
      return llvm::isAlnum(c) || c == '_' || c == '$' || c == '.' ||
             (mayHaveDashes && c == '-');
    });
    rest = rest.drop_front(name.size());
    return name;
  }

  void skipString() {
    size_t end = 0;
    while (end < rest.size() && rest[end] != '"' && rest[end] != '\n')
      end += rest[end] == '\\' ? 2 : 1;
    rest = rest.substr(end + 1);
  }

  size_t takeAlias(char sigil) {
    std::string name = sigil + takeName(/*mayHaveDashes=*/true).str();
    if (brackets != 0 || !rest.ltrim().starts_with("=")) {
      Alias named = aliases.lookup(name);
      if (defined)
        defined->expansion += named.expansion + 1;
      return named.depth;
    }
    rest = rest.ltrim().drop_front().ltrim();
    defined = &(aliases[name] = Alias());
    return 0;
  }

  /// Returns the levels that the token itself stands for.
  size_t takeToken() {
    if (StringRef word = takeName(/*mayHaveDashes=*/false); !word.empty()) {
      operators += word == "floordiv" || word == "ceildiv" || word == "mod";
      return 0;
    }
    if (rest.consume_front("//")) {
      rest = rest.substr(rest.find('\n'));
      return 0;
    }
    if (rest.consume_front("->") || rest.consume_front(">=") ||
        rest.consume_front("<=")) {
      operators = 0;
      return 0;
    }
    char c = rest.front();
    rest = rest.drop_front();
    if (c == '#' || c == '!')
      return takeAlias(c);
    if (c == '"')
      skipString();
    else if (c == '%' || c == '^')
      takeName(/*mayHaveDashes=*/true);
    else if (c == '(' || c == '[' || c == '{' || c == '<')
      ++brackets;
    else if (c == ')' || c == ']' || c == '}' || c == '>')
      brackets -= brackets != 0;
    else if (c == '+' || c == '-' || c == '*')
      ++operators;
    else if (c == ',' || c == '=' || c == ':')
      operators = 0;
    else if (c == '\n' && brackets == 0)
      defined = nullptr;
    return 0;
  }

  StringRef text, rest;
  size_t brackets = 0, operators = 0;
  llvm::StringMap<Alias> aliases;
  /// The alias whose definition is being read, or null.
  Alias *defined = nullptr;
};

} // namespace

std::optional<Excess> tile::findExcessiveNesting(StringRef text) {
  return NestingScanner(text).run();
}

/// Makes a fault end this process silently, and soon.
static void confine(size_t fileBytes) {
  close(STDERR_FILENO);
  for (int fault : {SIGSEGV, SIGBUS, SIGABRT, SIGILL, SIGTRAP, SIGFPE})
    std::signal(fault, SIG_DFL);
  auto limit = [](auto resource, rlim_t amount) {
    rlimit both{amount, amount};
    setrlimit(resource, &both);
  };
  constexpr size_t kMiB = 1 << 20;
  limit(RLIMIT_CORE, 0);
  limit(RLIMIT_CPU, 5 + 10 * fileBytes / kMiB);
  if (size_t pages = 0; std::ifstream("/proc/self/statm") >> pages)
    limit(RLIMIT_AS, pages * llvm::sys::Process::getPageSizeEstimate() +
                         256 * kMiB + 256 * fileBytes);
}

static bool succeedsInChild(size_t fileBytes, function_ref<bool()> task) {
  pid_t child = fork();
  if (child == 0) {
    confine(fileBytes);
    _exit(task() ? 0 : 1);
  }
  // Without a child there is no verdict, and the file gets the benefit.
  int status = 0;
  if (child > 0)
    llvm::sys::RetryAfterSignal(-1, waitpid, child, &status, 0);
  return status == 0;
}

/// MLIR's parser refuses these, but its bytecode reader does not.
static bool hasNegativeExtent(Block &top) {
  AttrTypeWalker walker;
  walker.addWalk([](ShapedType type) {
    return type.hasRank() && llvm::any_of(type.getShape(), isNegativeExtent)
               ? WalkResult::interrupt()
               : WalkResult::advance();
  });
  auto holdsOne = [&](auto each) { return walker.walk(each).wasInterrupted(); };
  return top
      .walk([&](Operation *op) {
        bool found = holdsOne(op->getAttrDictionary()) ||
                     llvm::any_of(op->getOperandTypes(), holdsOne) ||
                     llvm::any_of(op->getResultTypes(), holdsOne);
        return found ? WalkResult::interrupt() : WalkResult::advance();
      })
      .wasInterrupted();
}

bool tile::isSafeToRead(llvm::MemoryBufferRef bytecode, MLIRContext &context) {
  return succeedsInChild(bytecode.getBufferSize(), [&] {
    bool saidWhy = false;
    ScopedDiagnosticHandler listener(&context,
                                     [&](Diagnostic &) { saidWhy = true; });
    Block top;
    if (failed(readBytecodeFile(bytecode, &top, ParserConfig(&context))))
      return saidWhy;
    std::string text;
    llvm::raw_string_ostream os(text);
    for (Operation &op : top)
      op.print(os, OpPrintingFlags()
                       .enableDebugInfo()
                       .elideLargeElementsAttrs()
                       .elideLargeResourceString());
    return !findExcessiveNesting(text) && !hasNegativeExtent(top);
  });
}

std::optional<size_t> tile::findFatalLine(StringRef text, StringRef separator,
                                          MLIRContext &context) {
  auto survives = [&](StringRef start) {
    return succeedsInChild(text.size(), [&] {
      SmallVector<StringRef> modules;
      start.split(modules, separator, /*MaxSplit=*/separator.empty() ? 0 : -1);
      // The parser needs the null byte that the copy ends with.
      for (StringRef module : modules)
        parseSourceString<ModuleOp>(module.str(), &context);
      return true;
    });
  };
  if (survives(text))
    return std::nullopt;
  SmallVector<StringRef> lines(llvm::split(text, '\n'));
  auto *fatal =
      std::partition_point(lines.begin(), lines.end() - 1, [&](StringRef line) {
        return survives(text.take_front(line.end() - text.begin()));
      });
  return fatal->ltrim().begin() - text.begin();
}
