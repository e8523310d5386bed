tile_add_library(TileCompiler LINKS TileConversion SOURCES
  Compiler.cpp
  DeviceImage.cpp
  Header.cpp
  Interface.cpp
  Machine.cpp
  Pipelines.cpp
  Registration.cpp
  Source.cpp)
