!t = tensor<200x256xf32>
func.func @transpose(%x: memref<200x256xf32>, %y: memref<256x200xf32>) {
  scf.forall (%i) in (1) {
    %t = tile.load %x : memref<200x256xf32> -> !t
    %s = tile.shared %t : !t -> !t
    %u = tile.transpose %s : !t -> tensor<256x200xf32>
    tile.store %u, %y : tensor<256x200xf32>, memref<256x200xf32>
  }
  return
}
