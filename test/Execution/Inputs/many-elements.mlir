!all = tensor<?xi8>
!m = tensor<?x?xi8>

func.func @increment(%x: memref<?xi8>) {
  %one = arith.constant 1 : i8
  %old = tile.load %x : memref<?xi8> -> !all
  %new = tile.add %old, %one : !all, i8 -> !all
  tile.store %new, %x : !all, memref<?xi8>
  return
}

func.func @total(%x: !all) -> i32 {
  %sum = tile.sum %x : !all -> i32
  return %sum : i32
}

func.func @row_sums(%x: tensor<32769x65537xi8>) -> tensor<32769xi32> {
  %sums = tile.sum %x axis 1 : tensor<32769x65537xi8> -> tensor<32769xi32>
  return %sums : tensor<32769xi32>
}

func.func @product(%a: !m, %b: !m) -> tensor<?x?xi32> {
  %c = tile.matmul %a, %b : !m, !m -> tensor<?x?xi32>
  return %c : tensor<?x?xi32>
}

func.func @window(%x: memref<?xi8>, %at: index) -> tensor<4xi8> {
  %t = tile.load %x[%at] : memref<?xi8> -> tensor<4xi8>
  return %t : tensor<4xi8>
}
