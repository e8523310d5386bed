# RUN: %python %s
import kernels
import numerics
import numpy as np


def module(element, data):
    tile, turned = f"tensor<2x3x5x{element}>", f"tensor<5x2x3x{element}>"
    buffer = tile.replace("tensor", "memref")
    return f"""
    memref.global "private" constant @global : {buffer} = dense_resource<blob>
    func.func @f() -> ({tile}, {turned}, {tile}) {{
      %plain = arith.constant dense_resource<blob> : {tile}
      %weights = arith.constant dense_resource<blob> : {tile}
      %empty = tensor.empty() : {turned}
      %turned = linalg.transpose ins(%weights : {tile}) outs(%empty : {turned}) permutation = [2, 0, 1]
      %global = memref.get_global @global : {buffer}
      %loaded = tile.load %global : {buffer} -> {tile}
      return %plain, %turned, %loaded : {tile}, {turned}, {tile}
    }}
    """ + resources(data)


def resources(data):
    if data is None:
        return ""
    return f'{{-# dialect_resources: {{builtin: {{blob: "0x08000000{data.tobytes().hex()}"}}}} #-}}'


rng = np.random.default_rng(0)
for element in numerics.TYPES:
    weights = kernels.random(rng, (2, 3, 5), element)
    expected = [weights, weights.transpose(2, 0, 1), weights]
    kernels.check(module(element, weights), [], expected, targets=kernels.TARGETS[:2])

MASKED = """
func.func @f(%a: tensor<11xf32>, %b: tensor<11xf32>) -> tensor<11xf32> {
  %mask = arith.constant dense_resource<blob> : tensor<11xi1>
  %r = arith.select %mask, %a, %b : tensor<11xi1>, tensor<11xf32>
  return %r : tensor<11xf32>
}
"""
a, b = kernels.random(rng, (2, 11))
kernels.check(MASKED + resources(a > 0), [a, b], [np.where(a > 0, a, b)])

host = kernels.TARGETS[:1]
kernels.refuses(module("f32", None), [], ":4:16: error: .*'blob', whose data is not in the", targets=host)
kernels.refuses(module("f32", a), [], "whose 44 bytes are not a 'tensor<2x3x5xf32>'", targets=host)
