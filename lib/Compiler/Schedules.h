// Reading a source that still holds its transform schedule.

#ifndef TILE_LIB_COMPILER_SCHEDULES_H
#define TILE_LIB_COMPILER_SCHEDULES_H

#include "mlir/IR/DialectRegistry.h"

namespace tile {

/// The transform dialect, with its ops for the dialects that Tile takes.
void registerSchedules(mlir::DialectRegistry &registry);

} // namespace tile

#endif // TILE_LIB_COMPILER_SCHEDULES_H
