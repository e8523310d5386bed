// RUN: tile-opt %s --tile-gather-windows | FileCheck %s

// CHECK-LABEL: func @filters(
// CHECK: %[[WINDOWS:.*]] = memref.alloc() : memref<1x4x3x18xf32>
// CHECK: linalg.generic {{.*}} outs(%[[WINDOWS]] :
// CHECK: tile.fused ins({{.*}}%[[WINDOWS]]
func.func @filters(%x: memref<1x4x20xf32>, %w: memref<8x4x3xf32>, %y: memref<1x8x18xf32>) {
  linalg.conv_1d_ncw_fcw ins(%x, %w : memref<1x4x20xf32>, memref<8x4x3xf32>) outs(%y : memref<1x8x18xf32>)
  return
}

// CHECK-LABEL: func @depthwise(
// CHECK-NEXT: linalg.depthwise_conv_1d_ncw_cw
func.func @depthwise(%x: memref<1x8x20xf32>, %w: memref<8x3xf32>, %y: memref<1x8x18xf32>) {
  linalg.depthwise_conv_1d_ncw_cw ins(%x, %w : memref<1x8x20xf32>, memref<8x3xf32>) outs(%y : memref<1x8x18xf32>)
  return
}
