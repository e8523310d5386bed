# RUN: %python %s
import kernels
import numpy as np

GATHER = """
func.func @f(%table: tensor<?x?xT>, %ids: tensor<?xi32>) -> tensor<?x?xT> {
  %r = tile.gather %table, %ids axis AXIS : tensor<?x?xT>, tensor<?xi32> -> tensor<?x?xT>
  return %r : tensor<?x?xT>
}"""
# out[i] = values[links[ids[i]]] / divisors[n - 1 - i]: each check waits for the one before it.
CHAINED = """
func.func @f(%values: tensor<?xi32>, %links: tensor<?xi64>, %ids: tensor<?xi64>, %divisors: tensor<?xi32>)
    -> tensor<?xi32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %n = tensor.dim %ids, %c0 : tensor<?xi64>
  %last = arith.subi %n, %c1 : index
  %empty = tensor.empty(%n) : tensor<?xi32>
  %r = linalg.generic {indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> (i)>],
                       iterator_types = ["parallel"]} ins(%ids : tensor<?xi64>) outs(%empty : tensor<?xi32>) {
  ^bb0(%id: i64, %unused: i32):
    %first = arith.index_cast %id : i64 to index
    %link = tensor.extract %links[%first] : tensor<?xi64>
    %second = arith.index_cast %link : i64 to index
    %value = tensor.extract %values[%second] : tensor<?xi32>
    %i = linalg.index 0 : index
    %mirrored = arith.subi %last, %i : index
    %divisor = tensor.extract %divisors[%mirrored] : tensor<?xi32>
    %quotient = arith.divui %value, %divisor : i32
    linalg.yield %quotient : i32
  } -> tensor<?xi32>
  return %r : tensor<?xi32>
}"""
CPUS = (*kernels.SIMD, "--vlen=128", "--vlen=1024", "--target=host --threads=3 --thread-grain=8")
rng = np.random.default_rng(0)

for element, axis in (("f32", 0), ("f32", 1), ("i8", 1), ("bf16", 1), ("f64", 0)):
    source = GATHER.replace("AXIS", str(axis)).replace("T", element)
    assert ("vluxei" in kernels.tool("tile-compile", "-", source=source)) or axis == 0, element
    table, ids = kernels.random(rng, (23, 75), element), rng.integers(0, 23, 77, np.int32)
    kernels.check(source, [table, ids], [np.take(table, ids, axis)], targets=CPUS)
    ids[70] = -1
    kernels.refuses(source, [table, ids], "index is out of range", targets=CPUS[1:2] + CPUS[-3:])

rows = [kernels.random(rng, (50, 512)), rng.integers(0, 50, 40, np.int32)]
counts = kernels.stats(GATHER.replace("AXIS", "0").replace("T", "f32"), rows)
assert counts["instructions"] < 40 * 512 / 2, counts

values, divisors = rng.integers(0, 999, 31, np.int32), rng.integers(1, 9, 99, np.int32)
links, ids = rng.integers(0, 31, 50), rng.integers(0, 50, 99)
inputs = [values, links, ids, divisors]
kernels.check(CHAINED, inputs, [values[links[ids]] // divisors[::-1]], targets=CPUS)
ids[80] = 2**40
kernels.refuses(CHAINED, inputs, "index is outside", targets=CPUS)
# The earlier iteration fails first, though its check is the later one.
divisors[30] = 0
kernels.refuses(CHAINED, inputs, "divides by zero", targets=CPUS)
