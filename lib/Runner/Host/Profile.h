// The time that a host kernel spends in each of its units.

#ifndef TILE_LIB_RUNNER_HOST_PROFILE_H
#define TILE_LIB_RUNNER_HOST_PROFILE_H

#include "tile/Runner/Run.h"

namespace tile {

/// What `kEnterUnitSymbol` stands for.
void enterUnit(const char *description);

/// Calls `once` for about a second, and gives each unit its least time in a
/// call.
void profileCalls(function_ref<void()> once, RunResult &result);

} // namespace tile

#endif // TILE_LIB_RUNNER_HOST_PROFILE_H
