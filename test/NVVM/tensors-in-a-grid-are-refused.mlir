// RUN: tile-opt --convert-linalg-to-gpu --verify-diagnostics %s

func.func @f(%m: memref<4xf32>) {
  scf.forall (%i) in (1) {
    // expected-error @below {{must be bufferized first}}
    %t = tile.load %m : memref<4xf32> -> tensor<4xf32>
    tile.print %t : tensor<4xf32>
  }
  return
}
