tile_add_library(TileCompiler LINKS TileConversion TileAutoDiff SOURCES
  Codegen/DeviceImage.cpp
  Codegen/Instrumenter.cpp
  Codegen/Machine.cpp
  Codegen/SpareVectorizer.cpp
  Compiler.cpp
  ConstantParts.cpp
  FoldConstants.cpp
  Header.cpp
  Interface.cpp
  MarkUnits.cpp
  Naming.cpp
  Pipelines.cpp
  Registration.cpp
  Schedules.cpp
  Source/Explanations.cpp
  Source/Screening.cpp
  Source/Source.cpp)

tile_embed(${PROJECT_SOURCE_DIR}/include/tile/Runtime/Threads.h ${CMAKE_CURRENT_BINARY_DIR}/Threads.inc)
target_sources(TileCompiler PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/Threads.inc)
target_include_directories(TileCompiler PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
