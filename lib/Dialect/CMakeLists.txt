tile_add_library(TileDialect SOURCES
  RVV/RVVDialect.cpp
  Tile/Bufferization.cpp
  Tile/Folds.cpp
  Tile/Interfaces/Dimensions.cpp
  Tile/Interfaces/ResultShapes.cpp
  Tile/Interfaces/Tiling.cpp
  Tile/LoweringOps.cpp
  Tile/Marks.cpp
  Tile/MemoryOps.cpp
  Tile/Nest.cpp
  Tile/ReductionSyntax.cpp
  Tile/Shapes.cpp
  Tile/Stage.cpp
  Tile/TileDialect.cpp
  Tile/ValueOps.cpp)
