// The part of registerPasses that lives beside the pipelines.

#ifndef TILE_LIB_COMPILER_REGISTRATION_H
#define TILE_LIB_COMPILER_REGISTRATION_H

namespace tile {

void registerPipelines();

} // namespace tile

#endif // TILE_LIB_COMPILER_REGISTRATION_H
