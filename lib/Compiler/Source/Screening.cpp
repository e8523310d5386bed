#include "Screening.h"

#include "Explanations.h"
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
#include "llvm/Support/ErrorHandling.h"
#include "llvm/Support/Process.h"

#include <algorithm>
#include <csignal>
#include <fstream>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

using namespace tile;

/// The offset of the quote or newline that ends a string, in the text after its
/// opening quote. Weights are long strings, so this goes at memchr's speed.
static size_t findEndOfString(StringRef text) {
  for (size_t start = 0;;) {
    StringRef piece = text.slice(0, text.find('"', start));
    piece = piece.slice(0, piece.find('\n', start));
    size_t end = piece.size();
    if (end == text.size() || text[end] == '\n' ||
        (end - piece.rtrim('\\').size()) % 2 == 0)
      return end;
    start = end + 1;
  }
}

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

  void skipString() { rest = rest.substr(findEndOfString(rest) + 1); }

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

std::optional<std::string> tile::shortenResources(StringRef text) {
  constexpr size_t kKeptDigits = 64;
  size_t section = text.find("\n{-#");
  if (section == StringRef::npos)
    return std::nullopt;
  std::string shortened = text.take_front(section).str();
  StringRef rest = text.drop_front(section);
  for (size_t quote = 0; (quote = rest.find('"')) != StringRef::npos;) {
    shortened += rest.take_front(quote + 1);
    rest = rest.drop_front(quote + 1);
    StringRef string = rest.take_front(findEndOfString(rest));
    StringRef kept = string.take_front(2 + kKeptDigits);
    bool isHex = kept.starts_with("0x") &&
                 llvm::all_of(kept.substr(2), llvm::isHexDigit);
    shortened += isHex ? kept : string;
    shortened += rest.substr(string.size(), 1);
    rest = rest.substr(string.size() + 1);
  }
  return std::move(shortened += rest);
}

[[noreturn]] static void leave(Verdict verdict) {
  _exit(static_cast<int>(verdict));
}

/// Makes a fault end this process silently, and soon.
static void confine(size_t fileBytes) {
  close(STDERR_FILENO);
  auto lower = [](auto resource, rlim_t amount) {
    rlimit limit{};
    if (getrlimit(resource, &limit) != 0 || limit.rlim_cur <= amount)
      return false;
    limit = {amount, amount};
    return setrlimit(resource, &limit) == 0;
  };
  constexpr size_t kMiB = 1 << 20;
  lower(RLIMIT_CORE, 0);
  lower(RLIMIT_CPU, 5 + 10 * fileBytes / kMiB);
  size_t pages = 0;
  bool hasOwnLimit =
      std::ifstream("/proc/self/statm") >> pages &&
      lower(RLIMIT_AS, pages * llvm::sys::Process::getPageSizeEstimate() +
                           256 * kMiB + 256 * fileBytes);
  // Reaching the user's own limit on memory is no fault of the file's.
  void (*onFault)(int) = SIG_DFL;
  if (!hasOwnLimit)
    onFault = [](int) {
      leave(errno == ENOMEM ? Verdict::Safe : Verdict::Fatal);
    };
  llvm::remove_bad_alloc_error_handler();
  llvm::install_bad_alloc_error_handler([](void *, const char *, bool) {
    errno = ENOMEM;
    std::abort();
  });
  for (int fault : {SIGSEGV, SIGBUS, SIGABRT, SIGILL, SIGTRAP, SIGFPE})
    std::signal(fault, onFault);
}

static Verdict tryInChild(llvm::MemoryBufferRef source, MLIRContext &context,
                          function_ref<bool(const bool &saidWhy)> isSafe) {
  pid_t child = fork();
  if (child == 0) {
    confine(source.getBufferSize());
    bool saidWhy = false, isForeign = false;
    ScopedDiagnosticHandler listener(&context, [&](Diagnostic &error) {
      saidWhy = true;
      isForeign |= !explain(error, source).empty();
    });
    if (!isSafe(saidWhy))
      leave(Verdict::Fatal);
    leave(isForeign ? Verdict::Foreign : Verdict::Safe);
  }
  // Without a child there is no verdict, and the file gets the benefit.
  int status = 0;
  if (child > 0)
    llvm::sys::RetryAfterSignal(-1, waitpid, child, &status, 0);
  for (Verdict verdict : {Verdict::Safe, Verdict::Foreign})
    if (WIFEXITED(status) && WEXITSTATUS(status) == static_cast<int>(verdict))
      return verdict;
  return Verdict::Fatal;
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

Verdict tile::tryBytecode(llvm::MemoryBufferRef bytecode,
                          MLIRContext &context) {
  return tryInChild(bytecode, context, [&](const bool &saidWhy) {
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

Verdict tile::tryText(StringRef text, StringRef separator,
                      MLIRContext &context) {
  return tryInChild({text, ""}, context, [&](const bool &) {
    SmallVector<StringRef> modules;
    text.split(modules, separator, /*MaxSplit=*/separator.empty() ? 0 : -1);
    for (StringRef module : modules) {
      // The parser needs a null byte at the end, which a copy has.
      if (*module.end() == '\0')
        parseSourceString<ModuleOp>(module, &context);
      else
        parseSourceString<ModuleOp>(module.str(), &context);
    }
    return true;
  });
}

size_t tile::findFatalLine(StringRef text, StringRef separator,
                           MLIRContext &context) {
  SmallVector<StringRef> lines(llvm::split(text, '\n'));
  auto *fatal =
      std::partition_point(lines.begin(), lines.end() - 1, [&](StringRef line) {
        return tryText(text.take_front(line.end() - text.begin()), separator,
                       context) != Verdict::Fatal;
      });
  return fatal->ltrim().begin() - text.begin();
}
