// RUN: tile-opt %s --tile-to-buffers | not tile-run - --target=host --input=1 --input=0 2>&1 | FileCheck %s

// CHECK: error: 'clamp' is already bound to buffers; run the source that it came from
func.func @clamp(%x: tensor<3xf32>) -> tensor<3xf32> {
  %r = tile.relu %x : tensor<3xf32> -> tensor<3xf32>
  return %r : tensor<3xf32>
}
