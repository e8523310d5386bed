tile_add_library(TileCAPI LINKS TileRunner SOURCES
  Compiler.cpp
  Dialect.cpp)

# Callers need MLIR's own C functions, which libMLIR lacks. Beside libMLIR, only
# the archive is linked: its target would bring a second, static copy of MLIR.
if(MLIR IN_LIST TILE_UPSTREAM_LIBS)
  get_target_property(archive MLIRCAPIIR LOCATION)
  target_link_libraries(TileCAPI INTERFACE $<BUILD_INTERFACE:${archive}>
    $<INSTALL_INTERFACE:$<TARGET_FILE:MLIRCAPIIR>>)
else()
  target_link_libraries(TileCAPI INTERFACE MLIRCAPIIR)
endif()
