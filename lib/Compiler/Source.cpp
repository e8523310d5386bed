// Reading a source file.

#include "tile/Compiler/Compiler.h"

#include "Screening.h"
#include "mlir/Bytecode/BytecodeReader.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Parser/Parser.h"
#include "tile/Transforms/Limits.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/ConvertUTF.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/SourceMgr.h"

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

LogicalResult tile::readSource(StringRef path, llvm::SourceMgr &sources,
                               MLIRContext &context, ReaderTrial trial,
                               StringRef separator) {
  Location nowhere = UnknownLoc::get(&context);
  auto file = llvm::MemoryBuffer::getFileOrSTDIN(path);
  if (!file)
    return emitError(nowhere, "cannot read '")
           << path << "': " << file.getError().message();
  llvm::MemoryBufferRef source = *sources.getMemoryBuffer(
      sources.AddNewSourceBuffer(asPlainUTF8(std::move(*file)), SMLoc()));
  if (isBytecode(source)) {
    if (trial == ReaderTrial::None || isSafeToRead(source, context))
      return success();
    return emitError(nowhere, "cannot read '")
           << path << "': the bytecode is damaged, or nested more than "
           << kMaxSourceDepth << " deep";
  }
  auto place = [&](size_t offset) {
    auto [line, column] = sources.getLineAndColumn(
        SMLoc::getFromPointer(source.getBufferStart() + offset));
    return FileLineColLoc::get(&context, source.getBufferIdentifier(), line,
                               column);
  };
  if (std::optional<Excess> excess = findExcessiveNesting(source.getBuffer())) {
    InFlightDiagnostic error = emitError(place(excess->offset));
    if (excess->isDepth)
      return error << "brackets, aliases and affine operators nest at most "
                   << kMaxSourceDepth << " deep";
    return error << "this alias expands to more than " << kMaxAliasExpansion
                 << " others";
  }
  if (trial == ReaderTrial::None)
    return success();
  if (std::optional<size_t> offset =
          findFatalLine(source.getBuffer(), separator, context))
    return emitError(place(*offset),
                     "the parser crashes on the op that ends on this line; "
                     "check its types and attributes");
  return success();
}

OwningOpRef<ModuleOp> tile::loadSource(StringRef path, llvm::SourceMgr &sources,
                                       MLIRContext &context,
                                       ReaderTrial trial) {
  if (failed(readSource(path, sources, context, trial)))
    return nullptr;
  OwningOpRef<ModuleOp> module = parseSourceFile<ModuleOp>(sources, &context);
  if (module)
    for (auto function : module->getOps<func::FuncOp>())
      nameArguments(function, sources);
  return module;
}
