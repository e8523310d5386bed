// The checks of rows, convolutions, tensor cores and a whole model.

#ifndef TILE_TOOLS_GPU_BUNDLE_CHECK_MODELS_H
#define TILE_TOOLS_GPU_BUNDLE_CHECK_MODELS_H

#include <stdbool.h>

void checkSmallModelParts(bool areShifted);
void checkLargeModelParts(void);

#endif // TILE_TOOLS_GPU_BUNDLE_CHECK_MODELS_H
