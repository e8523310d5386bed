// From tile-run's --input flags to a function's arguments.

#ifndef TILE_TOOLS_INPUTS_H
#define TILE_TOOLS_INPUTS_H

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "tile/Runner/Array.h"

#include <vector>

namespace tile {

bool isArchive(StringRef path);

/// An input without the `:key` that may follow an archive's name.
StringRef fileOf(StringRef input);

/// There is one text an argument, or one archive for all of them.
FailureOr<std::vector<Array>> readInputs(func::FuncOp entry,
                                         ArrayRef<std::string> texts);

} // namespace tile

#endif // TILE_TOOLS_INPUTS_H
