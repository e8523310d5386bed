# RUN: %python %s

import derivatives
import kernels
import numpy as np

rng = np.random.default_rng(0)
FEW = ["--target=host", "--target=nvvm"]


def check(types, result, body, *inputs, results=1):
    arguments = ", ".join(f"%{name}: {type}" for name, type in zip("abcd", types))
    source = f"""!v = tensor<?xf64>
    !m = tensor<?x?xf64>
    func.func @f({arguments}) -> ({result}) {{ {body} }}"""
    arrays = [rng.standard_normal(x) if isinstance(x, tuple) else x for x in inputs]
    derivatives.check(source, arrays, results, targets=FEW)


def generic(maps, kinds, operands, body):
    loops = ", ".join("ijk"[: len(kinds)])
    listed = ", ".join(f"affine_map<({loops}) -> ({each})>" for each in maps)
    iterators = ", ".join('"parallel"' if kind == "p" else '"reduction"' for kind in kinds)
    traits = f"indexing_maps = [{listed}], iterator_types = [{iterators}]"
    return f"linalg.generic {{{traits}}} {operands} {{ {body} }}"


check(
    ["!m"] * 3,
    "!m",
    "%y = linalg.matmul ins(%a, %b : !m, !m) outs(%c : !m) -> !m return %y : !m",
    (3, 4),
    (4, 5),
    (3, 5),
)
check(
    ["!m"] * 2,
    "!m",
    "%y = linalg.softmax dimension(1) ins(%a : !m) outs(%b : !m) -> !m return %y : !m",
    (3, 4),
    (3, 4),
)
image, filters, maps = "tensor<1x2x7x6xf64>", "tensor<3x2x3x2xf64>", "tensor<1x3x3x3xf64>"
convolution = f"""%y = linalg.conv_2d_nchw_fchw {{strides = dense<2> : tensor<2xi64>}}
  ins(%a, %b : {image}, {filters}) outs(%c : {maps}) -> {maps} return %y : {maps}"""
check([image, filters, maps], maps, convolution, (1, 2, 7, 6), (3, 2, 3, 2), (1, 3, 3, 3))
pooled = "tensor<1x2x3x2xf64>"
pooling = f"""%w = tensor.empty() : tensor<3x3xf64>
  %y = linalg.pooling_nchw_max {{strides = dense<2> : tensor<2xi64>}}
  ins(%a, %w : {image}, tensor<3x3xf64>) outs(%b : {pooled}) -> {pooled} return %y : {pooled}"""
check([image, pooled], pooled, pooling, (1, 2, 7, 6), (1, 2, 3, 2))
for combine in ("addf", "minimumf", "mulf"):
    body = (
        f"%y = linalg.reduce {{arith.{combine}}} ins(%a : !m) outs(%b : !v) dimensions = [0] return %y : !v"
    )
    check(["!m", "!v"], "!v", body, (4, 3), (3,))

# A captured scalar, a broadcast, a transpose, an output that is read, and two results.
mixed = generic(
    ["j, i", "j", "i, j", "i, j"],
    "pp",
    "ins(%a, %b : !m, !v) outs(%c, %c : !m, !m)",
    """^bb0(%x: f64, %y: f64, %z: f64, %unused: f64):
      %p = math.fma %x, %y, %z : f64
      %s = math.sin %p : f64
      %q = arith.mulf %s, %d : f64
      linalg.yield %q, %p : f64, f64""",
)
check(
    ["!m", "!v", "!m", "f64"],
    "!m, !m",
    f"%r:2 = {mixed} -> (!m, !m) return %r#0, %r#1 : !m, !m",
    (4, 3),
    (4,),
    (3, 4),
    (),
    results=2,
)

# An embedding, whose rows are taken twice or never.
lookup = generic(
    ["i", "i, j"],
    "pp",
    "ins(%b : tensor<?xi64>) outs(%c : !m)",
    """^bb0(%id: i64, %unused: f64):
      %row = arith.index_cast %id : i64 to index
      %column = linalg.index 1 : index
      %x = tensor.extract %a[%row, %column] : !m
      linalg.yield %x : f64""",
)
check(
    ["!m", "tensor<?xi64>", "!m"],
    "!m",
    f"%y = {lookup} -> !m return %y : !m",
    (5, 3),
    np.array([4, 0, 4, 1]),
    (4, 3),
)

# Only the diagonal is visited.
diagonal = generic(
    ["i", "i, i"],
    "p",
    "ins(%a : !v) outs(%b : !m)",
    "^bb0(%x: f64, %z: f64): %p = arith.mulf %x, %z : f64 linalg.yield %p : f64",
)
check(["!v", "!m"], "!m", f"%y = {diagonal} -> !m return %y : !m", (3,), (3, 3))

buffers = """func.func @f(%a: memref<?xf64>, %b: memref<?xf64>) {
  linalg.exp ins(%a : memref<?xf64>) outs(%b : memref<?xf64>)
  return
}"""
derivatives.check(buffers, [rng.standard_normal(5), rng.standard_normal(5)], 0, written=[1], targets=FEW)

shrinking = """%limit = arith.constant 0.5 : f64
  %r:2 = scf.while (%x = %a) : (!v) -> (!v, f64) {
    %norm = tile.dot %x, %x : !v, !v -> f64
    %large = arith.cmpf ogt, %norm, %limit : f64
    scf.condition(%large) %x, %norm : !v, f64
  } do {
  ^bb0(%x: !v, %norm: f64):
    %scaled = tile.mul %x, %b : !v, f64 -> !v
    %next = math.tanh %scaled : !v
    scf.yield %next : !v
  }
  return %r#0, %r#1 : !v, f64"""
for start in (np.array([3.0, -2, 1]), np.array([0.1, 0.2])):
    check(["!v", "f64"], "!v, f64", shrinking, start, np.float64(0.8), results=2)

names = "exp2 expm1 log2 log10 log1p cbrt erfc sin cos tan sinh cosh asin acos atan asinh atanh".split()
lines = [f"%{name} = math.{name} %a : !v" for name in names]
lines += [
    "%big = math.exp %a : !v",
    "%acosh = math.acosh %big : !v",
    "%atan2 = math.atan2 %a, %b : !v",
    "%powf = math.powf %a, %b : !v",
]
lines += ["%three = arith.constant dense<3> : tensor<4xi32>", "%fixed = tensor.cast %a : !v to tensor<4xf64>"]
lines += [
    "%cube = math.fpowi %fixed, %three : tensor<4xf64>, tensor<4xi32>",
    "%fpowi = tensor.cast %cube : tensor<4xf64> to !v",
]
lines += ["%clampf = math.clampf %b to [%a, %big] : !v"]
names += ["acosh", "atan2", "powf", "fpowi", "clampf"]
types = ", ".join(["!v"] * len(names))
body = "\n".join([*lines, f"return {', '.join('%' + name for name in names)} : {types}"])
check(["!v", "!v"], types, body, rng.uniform(0.1, 0.9, 4), np.array([-1, 0.95, 3, 1.05]), results=len(names))

ties = """func.func @f(%a: tensor<3xf64>, %b: tensor<f64>) -> tensor<f64> {
  %y = linalg.reduce {arith.maximumf} ins(%a : tensor<3xf64>) outs(%b : tensor<f64>) dimensions = [0]
  return %y : tensor<f64>
}"""
inputs = [np.array([2.0, 1, 2]), np.float64(2), np.float64(3)]
kernels.check(
    derivatives.derive(ties, "vjp=func=f"),
    inputs,
    [np.array([1.0, 0, 1]), np.float64(1)],
    "--entry=f_vjp",
    FEW,
)
