// RUN: tile-opt %s --tile-share-weights | FileCheck %s

// CHECK-LABEL: func @constants(
// CHECK-DAG: %[[SHARED:.*]] = arith.constant dense<[1, 2, 3]>
// CHECK-DAG: %[[OTHER:.*]] = arith.constant dense<[1, 2, 4]>
// CHECK: return %[[SHARED]], %[[SHARED]], %[[OTHER]]
func.func @constants() -> (tensor<3xi8>, tensor<3xi8>, tensor<3xi8>) {
  %a = arith.constant dense<[1, 2, 3]> : tensor<3xi8>
  %same = arith.constant dense_resource<same> : tensor<3xi8>
  %other = arith.constant dense_resource<other> : tensor<3xi8>
  return %a, %same, %other : tensor<3xi8>, tensor<3xi8>, tensor<3xi8>
}

{-# dialect_resources: {builtin: {same: "0x01000000010203", other: "0x01000000010204"}} #-}
