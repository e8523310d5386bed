// RUN: tile-opt %s --tile-bind-external-calls | FileCheck %s --implicit-check-not=private

func.func private @scale(memref<4xf32> {bufferization.access = "read"}, memref<4xf32>, f32)
func.func private @show(tensor<*xf32>) attributes {llvm.emit_c_interface}

// CHECK: tile.external_call "scale"(%arg0, %arg1, %arg2) unranked [] written [1] :
// CHECK: tile.store %arg3, %[[COPY:.*]] :
// CHECK: tile.external_call "_mlir_ciface_show"(%[[COPY]]) unranked [0] written [0] descriptors
func.func @f(%x: memref<4xf32>, %y: memref<4xf32>, %by: f32, %t: tensor<?xf32>) {
  func.call @scale(%x, %y, %by) : (memref<4xf32>, memref<4xf32>, f32) -> ()
  %any = tensor.cast %t : tensor<?xf32> to tensor<*xf32>
  func.call @show(%any) : (tensor<*xf32>) -> ()
  return
}
