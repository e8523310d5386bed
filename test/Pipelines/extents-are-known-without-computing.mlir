// RUN: tile-opt %s --resolve-shaped-type-result-dims --canonicalize | FileCheck %s --implicit-check-not=tile.

!m = tensor<?x?xf32>

// CHECK-LABEL: func @reified(
// CHECK-DAG: %[[ROWS:.*]] = tensor.dim %arg0, %c0
// CHECK-DAG: %[[COLUMNS:.*]] = tensor.dim %arg1, %c1
// CHECK-DAG: %[[COUNT:.*]] = tensor.dim %arg2, %c0
// CHECK: return %[[COLUMNS]], %[[ROWS]], %[[COUNT]], %c1
func.func @reified(%a: !m, %b: !m, %ids: tensor<?xi64>) -> (index, index, index, index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %product = tile.matmul %a, %b : !m, !m -> !m
  %turned = tile.transpose %product : !m -> !m
  %sums = tile.sum %turned axis 0 : !m -> tensor<?xf32>
  %picked = tile.gather %a, %ids axis 1 : !m, tensor<?xi64> -> !m
  %kept = tile.amax %a axis 1 keep : !m -> tensor<?x1xf32>
  %loose = tile.relu %kept : tensor<?x1xf32> -> !m
  %0 = tensor.dim %turned, %c0 : !m
  %1 = tensor.dim %sums, %c0 : tensor<?xf32>
  %2 = tensor.dim %picked, %c1 : !m
  %3 = tensor.dim %loose, %c1 : !m
  return %0, %1, %2, %3 : index, index, index, index
}
