// Reading a source file.

#include "tile/Compiler/Compiler.h"

#include "Explanations.h"
#include "Screening.h"
#include "mlir/Bytecode/BytecodeReader.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Parser/Parser.h"
#include "tile/Transforms/Limits.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/ConvertUTF.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/SourceMgr.h"

#include <sys/mman.h>

using namespace tile;

/// The parser forgets value names, but an argument's location points at its
/// own.
static void nameArguments(func::FuncOp function, llvm::SourceMgr &sources) {
  if (function.isExternal())
    return;
  unsigned file = sources.getMainFileID();
  for (BlockArgument argument : function.getArguments()) {
    auto place = dyn_cast<FileLineColLoc>(argument.getLoc());
    if (!place || place.getFilename() !=
                      sources.getMemoryBuffer(file)->getBufferIdentifier())
      continue;
    SMLoc start = sources.FindLocForLineAndColumn(file, place.getLine(),
                                                  place.getColumn());
    if (!start.isValid() || *start.getPointer() != '%')
      continue;
    const char *first = start.getPointer() + 1, *last = first;
    while (llvm::isAlnum(*last) || *last == '_')
      ++last;
    if (last != first)
      argument.setLoc(
          NameLoc::get(StringAttr::get(function.getContext(),
                                       StringRef(first, last - first)),
                       place));
  }
}

/// Windows editors and shells write a byte-order mark, and some write UTF-16.
static std::unique_ptr<llvm::MemoryBuffer>
asPlainUTF8(std::unique_ptr<llvm::MemoryBuffer> file) {
  StringRef text = file->getBuffer();
  ArrayRef<char> bytes(text.begin(), text.end());
  std::string converted;
  if (llvm::hasUTF16ByteOrderMark(bytes) && bytes.size() % 2 == 0 &&
      llvm::convertUTF16ToUTF8String(bytes, converted))
    text = converted;
  else if (!text.consume_front("\xEF\xBB\xBF"))
    return file;
  return llvm::MemoryBuffer::getMemBufferCopy(text,
                                              file->getBufferIdentifier());
}

/// Reads a file that a child has survived but refused, for the message.
static LogicalResult explainRefusal(llvm::MemoryBufferRef source,
                                    MLIRContext &context) {
  ExplainedErrors explained(context, source);
  llvm::SourceMgr alone;
  alone.AddNewSourceBuffer(
      llvm::MemoryBuffer::getMemBuffer(source,
                                       /*RequiresNullTerminator=*/false),
      SMLoc());
  return success(parseSourceFile<ModuleOp>(alone, &context).get() != nullptr);
}

static LogicalResult screenBytecode(llvm::MemoryBufferRef source,
                                    StringRef path, MLIRContext &context) {
  Verdict verdict = tryBytecode(source, context);
  if (verdict != Verdict::Fatal)
    return verdict == Verdict::Safe ? success()
                                    : explainRefusal(source, context);
  InFlightDiagnostic error =
      emitError(UnknownLoc::get(&context), "cannot read '") << path << "': ";
  if (std::string newer = explainNewerBytecode(source); !newer.empty())
    return error << newer;
  return error << "the bytecode is damaged, or nested more than "
               << kMaxSourceDepth << " deep";
}

static Location locate(StringRef file, StringRef text, size_t offset,
                       MLIRContext &context) {
  StringRef before = text.take_front(offset);
  return FileLineColLoc::get(&context, file, before.count('\n') + 1,
                             offset - before.rfind('\n'));
}

static LogicalResult checkNesting(llvm::MemoryBufferRef source,
                                  MLIRContext &context) {
  std::optional<Excess> excess = findExcessiveNesting(source.getBuffer());
  if (!excess)
    return success();
  InFlightDiagnostic error =
      emitError(locate(source.getBufferIdentifier(), source.getBuffer(),
                       excess->offset, context));
  if (excess->isDepth)
    return error << "brackets, aliases and affine operators nest at most "
                 << kMaxSourceDepth << " deep";
  return error << "this alias expands to more than " << kMaxAliasExpansion
               << " others";
}

static LogicalResult screenText(llvm::MemoryBufferRef source,
                                StringRef separator, MLIRContext &context) {
  // With several modules, ops may follow a resource section.
  std::optional<std::string> shortened =
      separator.empty() ? shortenResources(source.getBuffer()) : std::nullopt;
  StringRef text = shortened ? *shortened : source.getBuffer();
  Verdict verdict = tryText(text, separator, context);
  if (verdict == Verdict::Fatal)
    return emitError(locate(source.getBufferIdentifier(), text,
                            findFatalLine(text, separator, context), context),
                     "the parser crashes on the op that ends on this line; "
                     "check its types and attributes");
  // One module's error does not keep the others from being read.
  if (verdict == Verdict::Foreign && separator.empty())
    return explainRefusal(source, context);
  return success();
}

static LogicalResult addSource(std::unique_ptr<llvm::MemoryBuffer> file,
                               StringRef path, llvm::SourceMgr &sources,
                               MLIRContext &context, ReaderTrial trial,
                               StringRef separator) {
  llvm::MemoryBufferRef source = *sources.getMemoryBuffer(
      sources.AddNewSourceBuffer(asPlainUTF8(std::move(file)), SMLoc()));
  if (!isBytecode(source) && failed(checkNesting(source, context)))
    return failure();
  if (trial == ReaderTrial::None)
    return success();
  return isBytecode(source) ? screenBytecode(source, path, context)
                            : screenText(source, separator, context);
}

LogicalResult tile::readSource(StringRef path, llvm::SourceMgr &sources,
                               MLIRContext &context, ReaderTrial trial,
                               StringRef separator) {
  auto file = llvm::MemoryBuffer::getFileOrSTDIN(path);
  if (!file)
    return emitError(UnknownLoc::get(&context), "cannot read '")
           << path << "': " << file.getError().message();
  return addSource(std::move(*file), path, sources, context, trial, separator);
}

/// The text of a model is twice the size of its weights. Its pages come back
/// from the file if a diagnostic quotes them. LLVM's dontNeedIfMmap would call
/// posix_madvise, which glibc ignores.
static void releasePages(const llvm::MemoryBuffer &source) {
  if (source.getBufferKind() == llvm::MemoryBuffer::MemoryBuffer_MMap)
    madvise(const_cast<char *>(source.getBufferStart()), source.getBufferSize(),
            MADV_DONTNEED);
}

static OwningOpRef<ModuleOp> parse(llvm::SourceMgr &sources,
                                   MLIRContext &context, ReaderTrial trial) {
  const llvm::MemoryBuffer *source =
      sources.getMemoryBuffer(sources.getMainFileID());
  std::optional<ExplainedErrors> explained;
  if (trial == ReaderTrial::None)
    explained.emplace(context, *source);
  OwningOpRef<ModuleOp> module = parseSourceFile<ModuleOp>(sources, &context);
  if (module)
    for (auto function : module->getOps<func::FuncOp>())
      nameArguments(function, sources);
  releasePages(*source);
  return module;
}

OwningOpRef<ModuleOp> tile::loadSource(StringRef path, llvm::SourceMgr &sources,
                                       MLIRContext &context,
                                       ReaderTrial trial) {
  if (failed(readSource(path, sources, context, trial)))
    return nullptr;
  return parse(sources, context, trial);
}

OwningOpRef<ModuleOp> tile::parseSource(llvm::MemoryBufferRef source,
                                        MLIRContext &context,
                                        ReaderTrial trial) {
  llvm::SourceMgr sources;
  StringRef name = source.getBufferIdentifier();
  // The copy has the null byte that text needs, and bytecode's alignment.
  if (failed(addSource(
          llvm::MemoryBuffer::getMemBufferCopy(source.getBuffer(), name), name,
          sources, context, trial, /*separator=*/"")))
    return nullptr;
  return parse(sources, context, trial);
}
