add_subdirectory(Runtime)
add_subdirectory(Dialect)
add_subdirectory(Transforms)
add_subdirectory(Conversion)
add_subdirectory(Compiler)
add_subdirectory(Runner)
add_subdirectory(CAPI)

# These two need no LLVM, and so do not go through tile_add_library.
tile_export(TileRuntime Kernels)
tile_export(TileEmulator Libraries)
