tile_add_library(TileTransforms LINKS TileDialect SOURCES
  Aliases.cpp
  BindInterface.cpp
  Bufferize.cpp
  CNames.cpp
  CarryInBuffers.cpp
  Channels.cpp
  CheckInput.cpp
  ClipWindows.cpp
  ElideCopies.cpp
  ExpandArith.cpp
  Extents.cpp
  FuseEpilogue.cpp
  GuardAccesses.cpp
  HoistChecks.cpp
  InlineCalls.cpp
  MathFunctions.cpp
  NormalizeUpstream.cpp
  PlanMemory.cpp
  Reshapes.cpp
  Scalars.cpp
  SeedBias.cpp
  SerializeGrid.cpp
  Views.cpp
  Weights.cpp)

add_subdirectory(AutoDiff)
