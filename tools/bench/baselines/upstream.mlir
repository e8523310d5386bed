// The kernels in upstream linalg, each writing to its last argument.
!vector = tensor<?xf32>
!halves = tensor<?xi16>
!matrix = tensor<?x?xf32>
#each = affine_map<(i) -> (i)>
#stream = {indexing_maps = [#each, #each, #each], iterator_types = ["parallel"], stream}

func.func @upstreamAxpy(%alpha: f32, %x: !vector, %y: !vector, %buffer: memref<?xf32>) {
  %out = bufferization.to_tensor %buffer restrict writable : memref<?xf32> to !vector
  %result = linalg.generic #stream ins(%x, %y : !vector, !vector) outs(%out : !vector) {
  ^bb0(%a: f32, %b: f32, %unused: f32):
    %sum = math.fma %alpha, %a, %b : f32
    linalg.yield %sum : f32
  } -> !vector
  bufferization.materialize_in_destination %result in writable %buffer : (!vector, memref<?xf32>) -> ()
  return
}

func.func @upstreamDot(%x: !vector, %y: !vector) -> f32 {
  %zero = arith.constant 0.0 : f32
  %empty = tensor.empty() : tensor<f32>
  %start = linalg.fill ins(%zero : f32) outs(%empty : tensor<f32>) -> tensor<f32>
  %sum = linalg.generic {
    indexing_maps = [#each, #each, affine_map<(i) -> ()>], iterator_types = ["reduction"], dot
  } ins(%x, %y : !vector, !vector) outs(%start : tensor<f32>) {
  ^bb0(%a: f32, %b: f32, %so_far: f32):
    %product = arith.mulf %a, %b fastmath<contract> : f32
    %more = arith.addf %so_far, %product fastmath<contract> : f32
    linalg.yield %more : f32
  } -> tensor<f32>
  %result = tensor.extract %sum[] : tensor<f32>
  return %result : f32
}

func.func @upstreamAdd(%x: !vector, %y: !vector, %buffer: memref<?xf32>) {
  %out = bufferization.to_tensor %buffer restrict writable : memref<?xf32> to !vector
  %result = linalg.add {stream} ins(%x, %y : !vector, !vector) outs(%out : !vector) -> !vector
  bufferization.materialize_in_destination %result in writable %buffer : (!vector, memref<?xf32>) -> ()
  return
}

// In memory bf16 is i16, or LLVM would call a library function for each element.
func.func @upstreamAddHalves(%x: !halves, %y: !halves, %buffer: memref<?xi16>) {
  %out = bufferization.to_tensor %buffer restrict writable : memref<?xi16> to !halves
  %result = linalg.generic #stream ins(%x, %y : !halves, !halves) outs(%out : !halves) {
  ^bb0(%a: i16, %b: i16, %unused: i16):
    %left = arith.bitcast %a : i16 to bf16
    %right = arith.bitcast %b : i16 to bf16
    %sum = arith.addf %left, %right : bf16
    %bits = arith.bitcast %sum : bf16 to i16
    linalg.yield %bits : i16
  } -> !halves
  bufferization.materialize_in_destination %result in writable %buffer : (!halves, memref<?xi16>) -> ()
  return
}

func.func @upstreamLayer(%x: !matrix, %weights: !matrix, %bias: !vector, %buffer: memref<?x?xf32>) {
  %out = bufferization.to_tensor %buffer restrict writable : memref<?x?xf32> to !matrix
  %zero = arith.constant 0.0 : f32
  %zeros = linalg.fill {block} ins(%zero : f32) outs(%out : !matrix) -> !matrix
  %product = linalg.matmul ins(%x, %weights : !matrix, !matrix) outs(%zeros : !matrix) -> !matrix
  %result = linalg.generic {
    indexing_maps = [affine_map<(i, j) -> (j)>, affine_map<(i, j) -> (i, j)>],
    iterator_types = ["parallel", "parallel"], block, epilogue
  } ins(%bias : !vector) outs(%product : !matrix) {
  ^bb0(%offset: f32, %sum: f32):
    %biased = arith.addf %sum, %offset : f32
    %clamped = arith.maxnumf %biased, %zero : f32
    linalg.yield %clamped : f32
  } -> !matrix
  bufferization.materialize_in_destination %result in writable %buffer : (!matrix, memref<?x?xf32>) -> ()
  return
}
