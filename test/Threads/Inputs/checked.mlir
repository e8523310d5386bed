// Iteration i sums the first counts[i] elements, the very first twice, through a
// temporary of that size.
func.func @checked(%data: tensor<?xf32>, %counts: memref<?xi64>, %sums: memref<?xf32>) {
  %c0 = arith.constant 0 : index
  %thirteen = arith.constant 13 : index
  %n = memref.dim %counts, %c0 : memref<?xi64>
  scf.forall (%i) in (%n) {
    %word = memref.load %counts[%i] : memref<?xi64>
    %count = arith.index_cast %word : i64 to index
    %lucky = arith.cmpi ne, %count, %thirteen : index
    cf.assert %lucky, "thirteen"
    %part = tensor.extract_slice %data[0] [%count] [1] : tensor<?xf32> to tensor<?xf32>
    %temporary = memref.alloc(%count) : memref<?xf32>
    tile.store %part, %temporary : tensor<?xf32>, memref<?xf32>
    %first = memref.load %temporary[%c0] : memref<?xf32>
    %twice = arith.addf %first, %first : f32
    memref.store %twice, %temporary[%c0] : memref<?xf32>
    %terms = tile.load %temporary : memref<?xf32> -> tensor<?xf32>
    %sum = tile.sum %terms : tensor<?xf32> -> f32
    memref.store %sum, %sums[%i] : memref<?xf32>
  }
  return
}
