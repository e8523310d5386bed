#row = affine_map<(m) -> (m)>
func.func @row_sums(%a: memref<?x?xf32>, %r: memref<?xf32>) {
  %zero = arith.constant 0.0 : f32
  tile.fused lanes ins(%a : memref<?x?xf32>) outs(%r : memref<?xf32>) {
  ^bb0(%in: memref<?x?xf32>, %out: memref<?xf32>, %acc: memref<?xf32>):
    linalg.generic {indexing_maps = [#row], iterator_types = ["parallel"]}
        outs(%acc : memref<?xf32>) {
    ^bb0(%unused: f32):
      linalg.yield %zero : f32
    }
    linalg.generic {indexing_maps = [affine_map<(m, k) -> (m, k)>, affine_map<(m, k) -> (m)>],
                    iterator_types = ["parallel", "reduction"]}
        ins(%in : memref<?x?xf32>) outs(%acc : memref<?xf32>) {
    ^bb0(%x: f32, %sum: f32):
      %next = arith.addf %sum, %x : f32
      linalg.yield %next : f32
    }
    linalg.generic {indexing_maps = [#row, #row], iterator_types = ["parallel"]}
        ins(%acc : memref<?xf32>) outs(%out : memref<?xf32>) {
    ^bb0(%sum: f32, %unused: f32):
      linalg.yield %sum : f32
    }
  }
  return
}

func.func @buffers(%m: memref<?xf32>, %i: index, %n: index) {
  %same = arith.cmpi eq, %i, %n : index
  tile.require %same, "the lengths differ" (%i, %n)
  tile.require %same, "without extents"
  %w = tile.window %m[%i] : memref<?xf32> -> memref<16xf32>
  %t = tile.scratch slot 3 () : memref<16xf32>
  %u = tile.scratch slot 0 (%n) : memref<?x4xf32>
  memref.copy %w, %t : memref<16xf32> to memref<16xf32>
  return
}

func.func @marked(%t: tensor<4xf32>) {
  tile.print %t shared : tensor<4xf32>
  return
}
