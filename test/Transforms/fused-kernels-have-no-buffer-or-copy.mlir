// RUN: tile-opt %s --tile-to-buffers | FileCheck %s --implicit-check-not=alloc --implicit-check-not=copy \
// RUN:   --implicit-check-not=linalg.generic
!v = tensor<?xf32>
!m = tensor<?x?xf32>

// CHECK-LABEL: @axpy(
// CHECK: linalg.generic {{.*}} ins(%arg1, %arg2 : {{.*}}) outs(%arg3
func.func @axpy(%alpha: f32, %x: !v, %y: !v) -> !v {
  %r = tile.axpy %alpha, %x, %y : f32, !v, !v -> !v
  return %r : !v
}

// CHECK-LABEL: @diamond(
// CHECK: linalg.generic {{.*}} outs(%arg2, %arg3
func.func @diamond(%x: !v, %y: !v) -> (!v, !v) {
  %s = tile.add %x, %y : !v, !v -> !v
  %a = tile.mul %s, %x : !v, !v -> !v
  %b = tile.relu %s : !v -> !v
  %r = tile.div %a, %b : !v, !v -> !v
  return %s, %r : !v, !v
}

// Both biases, a scale, a residual, relu, a transposed store and a cast.
// CHECK-LABEL: @every_epilogue(
// CHECK: tile.fused {{.*}} outs(%arg6
// CHECK-COUNT-3: linalg.generic
func.func @every_epilogue(%a: !m, %b: !m, %columns: tensor<?xbf16>, %rows: tensor<?x1xf32>, %scale: f32,
                          %residual: !m) -> tensor<?x?xbf16> {
  %wide = tile.cast %columns : tensor<?xbf16> -> !v
  %0 = tile.matmul %a, %b : !m, !m -> !m
  %1 = tile.add %0, %wide : !m, !v -> !m
  %2 = tile.sub %rows, %1 : tensor<?x1xf32>, !m -> !m
  %3 = tile.mul %2, %scale : !m, f32 -> !m
  %4 = tile.add %3, %residual : !m, !m -> !m
  %5 = tile.relu %4 : !m -> !m
  %6 = tile.transpose %5 : !m -> !m
  %7 = tile.cast %6 : !m -> tensor<?x?xbf16>
  return %7 : tensor<?x?xbf16>
}

// CHECK-LABEL: @chain_into_dot(
// CHECK: tile.fused lanes ins(%arg0, %arg1 : {{.*}}) outs(%arg2
// CHECK-COUNT-3: linalg.generic
func.func @chain_into_dot(%a: !m, %x: !v) -> !v {
  %d = tile.sub %a, %x : !m, !v -> !m
  %r = tile.dot %d, %d axis 1 : !m, !m -> !v
  %c = tile.relu %r : !v -> !v
  return %c : !v
}

// CHECK-LABEL: @in_place_saxpy(
// CHECK: linalg.generic {{.*}} ins(%arg1, %arg2 : {{.*}}) outs(%arg2
func.func @in_place_saxpy(%alpha: f32, %x: memref<?xf32>, %y: memref<?xf32>) {
  %src = tile.load %x : memref<?xf32> -> !v
  %dest = tile.load %y : memref<?xf32> -> !v
  %r = tile.axpy %alpha, %src, %dest : f32, !v, !v -> !v
  tile.store %r, %y : !v, memref<?xf32>
  return
}
