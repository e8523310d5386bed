// RUN: tile-run %s --target=all --input=random --input=3 | FileCheck %s
// RUN: tile-run %s --schedule=lmul=8,unroll=2 --input=random --input=3 | FileCheck %s

// CHECK: 1000xi8 = [6 6 6
#all = affine_map<(i) -> (i)>
!bytes = tensor<1000xi8>

func.func @f(%unused: tensor<1000xi16>, %x: !bytes) -> !bytes {
  %empty = tensor.empty() : !bytes
  %y = linalg.generic {indexing_maps = [#all, #all, #all], iterator_types = ["parallel"]}
      ins(%unused, %x : tensor<1000xi16>, !bytes) outs(%empty : !bytes) {
  ^bb0(%wide: i16, %a: i8, %out: i8):
    %sum = arith.addi %a, %a : i8
    linalg.yield %sum : i8
  } -> !bytes
  return %y : !bytes
}
