// Which names a kernel may have in C and C++.

#ifndef TILE_TRANSFORMS_CNAMES_H
#define TILE_TRANSFORMS_CNAMES_H

#include "llvm/ADT/StringRef.h"

namespace tile {

bool isCIdentifier(llvm::StringRef name);

/// Whether `name` is an identifier that neither language reserves, and that
/// generated objects and headers do not need for something else.
bool isFreeCName(llvm::StringRef name);

/// Whether generated code may call or define a symbol of this name.
bool isUsedByKernels(llvm::StringRef name);

/// Whether this machine's libc or libm defines a symbol of this name.
bool isInCLibrary(llvm::StringRef name);

/// Whether either holds, so that an object must not export it.
bool isRuntimeName(llvm::StringRef name);

/// Whether a header could not declare a function of this name, though an object
/// could define it.
bool isPredeclared(llvm::StringRef name);

} // namespace tile

#endif // TILE_TRANSFORMS_CNAMES_H
