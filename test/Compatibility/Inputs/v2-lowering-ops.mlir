func.func @product(%a: memref<16xf16>, %b: memref<16xf16>, %r: memref<f32>) {
  %zero = arith.constant 0.0 : f32
  tile.fused ins(%a, %b : memref<16xf16>, memref<16xf16>) outs(%r : memref<f32>) {
  ^bb0(%x: memref<16xf16>, %y: memref<16xf16>, %out: memref<f32>, %acc: memref<f32>):
    linalg.generic {indexing_maps = [affine_map<() -> ()>], iterator_types = []}
        outs(%acc : memref<f32>) {
    ^bb0(%unused: f32):
      linalg.yield %zero : f32
    }
    linalg.generic {indexing_maps = [affine_map<(k) -> (k)>, affine_map<(k) -> (k)>, affine_map<(k) -> ()>],
                    iterator_types = ["reduction"]}
        ins(%x, %y : memref<16xf16>, memref<16xf16>) outs(%acc : memref<f32>) {
    ^bb0(%lhs: f16, %rhs: f16, %sum: f32):
      %next = tile.tensor_core_step "hopper" %lhs, %rhs, %sum : f16
      linalg.yield %next : f32
    }
    linalg.generic {indexing_maps = [affine_map<() -> ()>, affine_map<() -> ()>], iterator_types = []}
        ins(%acc : memref<f32>) outs(%out : memref<f32>) {
    ^bb0(%sum: f32, %unused: f32):
      linalg.yield %sum : f32
    }
  }
  return
}

func.func @running(%x: memref<4x?xf32>, %sums: memref<4x?xf32>) {
  tile.scan %x into %sums axis 1 : memref<4x?xf32>, memref<4x?xf32>
  return
}

func.func @code() -> i64 {
  %code = tile.error_code "the lengths differ" extents
  return %code : i64
}

func.func @end(%status: memref<3xindex>) {
  tile.read_status %status last : memref<3xindex>
  return
}
