// RUN: tile-opt %s | tile-opt --emit-bytecode | tile-opt | FileCheck %s
// RUN: tile-opt %s --mlir-print-op-generic | tile-opt | FileCheck %s

func.func @values(%s: bf16, %a: tensor<4x?xbf16>, %v: tensor<?xbf16>, %c: tensor<4xf32>) {
  // CHECK: tile.axpy %arg0, %arg1, %arg2 atomic : bf16, tensor<4x?xbf16>, tensor<?xbf16> -> tensor<?xbf16>
  %0 = tile.axpy %s, %a, %v atomic : bf16, tensor<4x?xbf16>, tensor<?xbf16> -> tensor<?xbf16>
  // CHECK: tile.dot %arg1, %arg2 axis 1 : tensor<4x?xbf16>, tensor<?xbf16> -> tensor<4xf32>
  %1 = tile.dot %a, %v axis 1 : tensor<4x?xbf16>, tensor<?xbf16> -> tensor<4xf32>
  // CHECK: tile.sum %arg1 : tensor<4x?xbf16> -> f32
  %2 = tile.sum %a : tensor<4x?xbf16> -> f32
  // CHECK: tile.div %arg0, %arg2 : bf16, tensor<?xbf16> -> tensor<?xbf16>
  %3 = tile.div %s, %v : bf16, tensor<?xbf16> -> tensor<?xbf16>
  // CHECK: %[[T:.*]] = tile.transpose %arg1 : tensor<4x?xbf16> -> tensor<?x4xbf16>
  %4 = tile.transpose %a : tensor<4x?xbf16> -> tensor<?x4xbf16>
  // CHECK: tile.matmul %arg1, %[[T]], %arg3 : {{.*}}, tensor<4xf32> -> tensor<4x4xf32>
  %5 = tile.matmul %a, %4, %c : tensor<4x?xbf16>, tensor<?x4xbf16>, tensor<4xf32> -> tensor<4x4xf32>
  return
}

func.func @memory(%m: memref<?x?xi8, strided<[?, 1]>>, %i: index) {
  // CHECK: %[[T:.*]] = tile.load %arg0[%arg1, %arg1] : memref<?x?xi8, strided<[?, 1]>> -> tensor<3x5xi8>
  %t = tile.load %m[%i, %i] : memref<?x?xi8, strided<[?, 1]>> -> tensor<3x5xi8>
  // CHECK: tile.store %[[T]], %arg0 : tensor<3x5xi8>
  tile.store %t, %m : tensor<3x5xi8>, memref<?x?xi8, strided<[?, 1]>>
  // CHECK: tile.atomic_add %[[T]], %arg0[%arg1, %arg1] : tensor<3x5xi8>
  tile.atomic_add %t, %m[%i, %i] : tensor<3x5xi8>, memref<?x?xi8, strided<[?, 1]>>
  return
}
