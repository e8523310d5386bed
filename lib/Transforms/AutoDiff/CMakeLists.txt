tile_add_library(TileAutoDiff LINKS TileTransforms SOURCES
  Activity.cpp
  Checks.cpp
  ControlFlowRules.cpp
  Derivative.cpp
  ElementwiseRules.cpp
  GridRules.cpp
  JVP.cpp
  LayoutRules.cpp
  MemoryRules.cpp
  Normalize.cpp
  ProductRules.cpp
  RowRules.cpp
  Rules.cpp
  Sweep.cpp
  Tape.cpp
  TileBuilder.cpp
  VJP.cpp)
