// What to tell someone whose front end left its own dialect in a module.

#ifndef TILE_TRANSFORMS_FRONTENDS_H
#define TILE_TRANSFORMS_FRONTENDS_H

#include "llvm/ADT/StringRef.h"

namespace tile {

/// The cause and the cure, as a clause that follows the name of an op or type
/// of `dialect`. It is empty unless that is a known front end's.
llvm::StringRef explainLeftover(llvm::StringRef dialect);

} // namespace tile

#endif // TILE_TRANSFORMS_FRONTENDS_H
