# The reference pages, generated from the ODS files. `tools/dev docs` copies them
# here, and a test fails if that was forgotten.
set(generated ${PROJECT_BINARY_DIR}/include/tile)
add_custom_target(TileReference ALL
  COMMAND ${CMAKE_COMMAND} -DGENERATED=${generated} -DOUTPUT=${CMAKE_CURRENT_BINARY_DIR}
          -P ${CMAKE_CURRENT_SOURCE_DIR}/Reference.cmake
  DEPENDS TileGenerated VERBATIM)
