target_sources(TileTransforms PRIVATE
  BitCounts.cpp
  ErrorFunctions.cpp
  Exponentials.cpp
  InverseTrigonometry.cpp
  Logarithms.cpp
  MathFunctions.cpp
  Number.cpp
  Pair.cpp
  Powers.cpp
  QuickFormulas.cpp
  Roundings.cpp
  Trigonometry.cpp)
