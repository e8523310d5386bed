func.func @main(%m: memref<?xf32>, %x: f32) -> f32 {
  tile.external_call "_mlir_ciface_show"(%m) unranked [0] written [0] descriptors : (memref<?xf32>) -> ()
  %y = tile.external_call "cbrtf"(%x) unranked [] written [] : (f32) -> f32
  return %y : f32
}
