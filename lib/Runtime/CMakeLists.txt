find_package(Threads REQUIRED)
add_library(TileRuntime STATIC Gpu.c)
target_compile_options(TileRuntime PRIVATE ${TILE_WARNINGS})
target_include_directories(TileRuntime PUBLIC
  $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:include>)
target_link_libraries(TileRuntime PUBLIC ${CMAKE_DL_LIBS} ${CMAKE_THREAD_LIBS_INIT})
