// Reading a source file.

#include "tile/Compiler/Compiler.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Parser/Parser.h"
#include "llvm/ADT/StringExtras.h"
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

OwningOpRef<ModuleOp> tile::loadSource(StringRef path, llvm::SourceMgr &sources,
                                       MLIRContext &context) {
  auto file = llvm::MemoryBuffer::getFileOrSTDIN(path);
  if (!file) {
    emitError(UnknownLoc::get(&context))
        << "cannot read '" << path << "': " << file.getError().message();
    return nullptr;
  }
  if (StringRef text = (*file)->getBuffer(); text.consume_front("\xEF\xBB\xBF"))
    file = llvm::MemoryBuffer::getMemBufferCopy(text,
                                                (*file)->getBufferIdentifier());
  sources.AddNewSourceBuffer(std::move(*file), SMLoc());
  OwningOpRef<ModuleOp> module = parseSourceFile<ModuleOp>(sources, &context);
  if (module)
    for (auto function : module->getOps<func::FuncOp>())
      nameArguments(function, sources);
  return module;
}
