# RUN: %python %s
import kernels
import numerics
import numpy as np

rng = np.random.default_rng(0)
TARGETS = ("--target=host", "--vlen=128", "--target=nvvm")

SIGNS = """
#each = affine_map<(i) -> (i)>
ml_program.global private @offsets(dense<[200, 1, 55]> : tensor<3xui8>) : tensor<3xui8>
ml_program.global private mutable @seed(dense<0> : tensor<i64>) : tensor<i64>
func.func @f(%x: tensor<3xui8>, %keep: tensor<3xi1>, %turns: index) -> (tensor<3xui8>, tensor<3xi1>) {
  %offsets = ml_program.global_load_const @offsets : tensor<3xui8>
  %a = builtin.unrealized_conversion_cast %x : tensor<3xui8> to tensor<3xi8>
  %b = tensor.bitcast %offsets : tensor<3xui8> to tensor<3xi8>
  %sum = arith.addi %a, %b : tensor<3xi8>
  %picked = arith.select %keep, %a, %sum : tensor<3xi1>, tensor<3xi8>
  %y = builtin.unrealized_conversion_cast %picked : tensor<3xi8> to tensor<3xui8>
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %ones = arith.constant dense<true> : tensor<3xi1>
  %flipped = scf.for %i = %c0 to %turns step %c1 iter_args(%mask = %keep) -> tensor<3xi1> {
    %next = arith.addi %mask, %ones : tensor<3xi1>
    scf.yield %next : tensor<3xi1>
  }
  return %y, %flipped : tensor<3xui8>, tensor<3xi1>
}
"""
keep = np.array([False, True, False])
inputs = [np.uint8([50, 255, 201]), keep, np.int64(3)]
kernels.check(SIGNS, inputs, [np.uint8([250, 255, 0]), ~keep], targets=TARGETS)

LOOPS = """
func.func @f(%x: memref<6x7xf32>, %bins: memref<3xi32>, %out: memref<6x7xf32>, %which: index) -> (f32, i32) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = index.constant 3
  %c6 = arith.constant 6 : index
  %c7 = arith.constant 7 : index
  %zero = arith.constant 0.0 : f32
  %copy = memref.alloc() : memref<6x7xf32>
  %t = bufferization.to_tensor %copy restrict : memref<6x7xf32> to tensor<6x7xf32>
  affine.for %i = 0 to 6 {
    affine.parallel (%j) = (0) to (7) {
      affine.if affine_set<(i, j) : (j - i >= 0)>(%i, %j) {
        %v = affine.load %x[5 - %i, %j] : memref<6x7xf32>
        affine.store %v, %copy[%i, %j] : memref<6x7xf32>
      }
    }
  }
  bufferization.materialize_in_destination %t in writable %out : (tensor<6x7xf32>, memref<6x7xf32>) -> ()
  %sum = scf.parallel (%i, %j) = (%c0, %c0) to (%c6, %c7) step (%c1, %c1) init (%zero) -> f32 {
    %v = memref.load %x[%i, %j] : memref<6x7xf32>
    scf.reduce(%v : f32) {
    ^bb0(%a: f32, %b: f32):
      %s = arith.addf %a, %b : f32
      scf.reduce.return %s : f32
    }
  }
  scf.parallel (%i) = (%c0) to (%c7) step (%c1) {
    %bin = index.remu %i, %c3
    %v = index.casts %i : index to i32
    %old = memref.atomic_rmw addi %v, %bins[%bin] : (i32, memref<3xi32>) -> i32
    %older = memref.atomic_rmw maxs %old, %bins[%c0] : (i32, memref<3xi32>) -> i32
    scf.reduce
  }
  %case = scf.index_switch %which -> i32
  case 2 {
    %two = arith.constant 20 : i32
    scf.yield %two : i32
  }
  default {
    %other = arith.constant -1 : i32
    scf.yield %other : i32
  }
  return %sum, %case : f32, i32
}
"""
x, bins = kernels.random(rng, (6, 7)), np.int32([0, 50, 7])
counted = bins.copy()
for i in range(7):
    old = counted[i % 3]
    counted[i % 3] += i
    counted[0] = max(counted[0], old)
expected = [np.cumsum(x.ravel())[-1], np.int32(20), counted, np.triu(x[::-1])]
kernels.check(LOOPS, [x, bins, x, np.int64(2)], expected, targets=(*TARGETS, "--target=host --threads=2"))

BLOCKS = """
!m = tensor<?x?xf32>
!blocks = tensor<?x?x2x4xf32>
func.func @f(%x: !m, %room: !blocks) -> (!blocks, !m, !m) {
  %fill = arith.constant 9.0 : f32
  %packed = linalg.pack %x padding_value(%fill : f32) outer_dims_perm = [1, 0] inner_dims_pos = [1, 0]
      inner_tiles = [2, 4] into %room : !m -> !blocks
  %back = linalg.unpack %packed outer_dims_perm = [1, 0] inner_dims_pos = [1, 0] inner_tiles = [2, 4]
      into %x : !blocks -> !m
  %soft = linalg.softmax dimension(0) ins(%x : !m) outs(%x : !m) -> !m
  return %packed, %back, %soft : !blocks, !m, !m
}
"""
packed = np.pad(x, ((0, 2), (0, 1)), constant_values=9).reshape(2, 4, 4, 2).transpose(2, 0, 3, 1)
outputs, _ = kernels.run(BLOCKS, [x, np.zeros_like(packed)], 3, "--target=all --vlen=128")
assert not numerics.difference(outputs[0], packed) and not numerics.difference(outputs[1], x)
assert np.allclose(outputs[2], np.exp(x) / np.exp(x).sum(0), 1e-6, 0)
too_few = np.zeros((3, 2, 2, 4), "f")
kernels.refuses(BLOCKS, [x, too_few], "tiles of dimension 1 differ: 4 and 3", targets=TARGETS[:1])

dynamic = (
    BLOCKS.replace("2x4xf32", "?x4xf32").replace("[2, 4]", "[%tile, 4]").replace("@f(", "@f(%tile: index, ")
)
outputs, _ = kernels.run(dynamic, [np.int64(2), x, np.zeros_like(packed)], 3, "--target=all --vlen=128")
assert not numerics.difference(outputs[0], packed) and not numerics.difference(outputs[1], x)
