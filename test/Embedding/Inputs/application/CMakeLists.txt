cmake_minimum_required(VERSION 3.22)
project(Application LANGUAGES C)

find_package(Tile 0.1 REQUIRED COMPONENTS Kernels)
if(TARGET MLIR OR TARGET Tile::Compiler)
  message(FATAL_ERROR "An application should not need MLIR")
endif()

tile_add_kernel(layer SOURCE ${SOURCE} TARGET ${KERNEL_TARGET} OPTIONS --symbol-prefix=app_)
add_executable(application main.c)
target_compile_definitions(application PRIVATE HEADER="layer.h")
target_link_libraries(application PRIVATE layer)
