// RUN: tile-opt %s --tile-expand-arith \
// RUN:   | FileCheck %s --implicit-check-not=arith.extf --implicit-check-not=arith.truncf
// RUN: tile-opt %s --tile-expand-arith=keep-bf16 | FileCheck %s --check-prefix=KEEP

// CHECK-LABEL: func @narrow(
// CHECK: %[[SUM:.*]] = arith.addf {{.*}} : f32
// CHECK: arith.bitcast %[[SUM]] : f32 to i32
// CHECK: arith.bitcast {{.*}} : i16 to bf16
// KEEP: arith.extf %arg0 : bf16 to f32
// KEEP: %[[SUM:.*]] = arith.addf {{.*}} : f32
// KEEP: arith.truncf %[[SUM]] {{.*}}: f32 to bf16
func.func @narrow(%a: bf16, %b: bf16) -> bf16 {
  %r = arith.addf %a, %b : bf16
  return %r : bf16
}

// CHECK-LABEL: func @wide(
// CHECK-NEXT: %[[SUM:.*]] = arith.addf %arg0, %arg1 : f32
// CHECK-NEXT: return %[[SUM]]
func.func @wide(%a: f32, %b: f32) -> f32 {
  %r = arith.addf %a, %b : f32
  return %r : f32
}
