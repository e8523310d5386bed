target_sources(TileTransforms PRIVATE MathFunctions.cpp)
