// RUN: tile-opt %s --tile-jvp=func=functions --tile-inline-calls --convert-tile-to-linalg --canonicalize \
// RUN:   | FileCheck %s

func.func private @functions(%x: f32) -> (f32, f32, f32, f32) {
  %0 = math.exp %x : f32
  %1 = math.log %x : f32
  %2 = math.tanh %x : f32
  %3 = math.erf %x : f32
  return %0, %1, %2, %3 : f32, f32, f32, f32
}

func.func private @functions_jvp(f32, f32) -> (f32, f32, f32, f32, f32, f32, f32, f32)

// CHECK-DAG: %[[EXP:.*]] = arith.constant 1.64872
// CHECK-DAG: %[[LOG:.*]] = arith.constant 2.000000e+00
// CHECK-DAG: %[[TANH:.*]] = arith.constant 0.78644
// CHECK-DAG: %[[ERF:.*]] = arith.constant 0.87878
// CHECK: return %[[EXP]], %[[LOG]], %[[TANH]], %[[ERF]]
func.func @slopes_at_one_half() -> (f32, f32, f32, f32) {
  %x = arith.constant 0.5 : f32
  %one = arith.constant 1.0 : f32
  %r:8 = call @functions_jvp(%x, %one) : (f32, f32) -> (f32, f32, f32, f32, f32, f32, f32, f32)
  return %r#4, %r#5, %r#6, %r#7 : f32, f32, f32, f32
}
