tile_add_library(TileCompiler LINKS TileConversion TileAutoDiff SOURCES
  Compiler.cpp
  ConstantParts.cpp
  DeviceImage.cpp
  Explanations.cpp
  FoldConstants.cpp
  Header.cpp
  Interface.cpp
  Machine.cpp
  Naming.cpp
  Pipelines.cpp
  Registration.cpp
  Screening.cpp
  Source.cpp
  SpareVectorizer.cpp)

tile_embed(${PROJECT_SOURCE_DIR}/include/tile/Runtime/Threads.h ${CMAKE_CURRENT_BINARY_DIR}/Threads.inc)
target_sources(TileCompiler PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/Threads.inc)
target_include_directories(TileCompiler PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
