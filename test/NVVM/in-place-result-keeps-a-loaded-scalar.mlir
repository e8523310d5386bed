// The result may be %y itself, so the kernel that writes it must not read alpha from there.
// RUN: tile-compile %s --target=nvvm --emit=header | FileCheck %s --check-prefix=HEADER
// RUN: tile-run %s --target=nvvm --stats --input=random:1000 | FileCheck %s

// HEADER: result may be the same array as y.
// CHECK: launches: 2
func.func @scale_by_first(%y: tensor<?xf32>) -> tensor<?xf32> {
  %c0 = arith.constant 0 : index
  %alpha = tensor.extract %y[%c0] : tensor<?xf32>
  %r = tile.mul %y, %alpha : tensor<?xf32>, f32 -> tensor<?xf32>
  return %r : tensor<?xf32>
}
