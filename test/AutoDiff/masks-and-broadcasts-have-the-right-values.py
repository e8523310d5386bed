# RUN: %python %s

import operator

import derivatives
import kernels
import numerics
import numpy as np

RELATIONS = ("eq", "ne", "lt", "le", "gt", "ge")
for element, values in (
    ("f32", [np.nan, -0.0, 0, -1, 2]),
    ("bf16", [np.nan, -0.0, 0, 2]),
    ("i8", [-128, 0, 5]),
):
    x = numerics.cast(np.float32(values), numerics.TYPES[element])
    column, row, square = (f"tensor<{shape}x{element}>" for shape in ("?x1", "?", "?x?"))
    results = ", ".join([square] * len(RELATIONS))
    body = "".join(
        f"""
        %m{name} = tile.compare "{name}" %a, %b : {column}, {row} -> tensor<?x?xi1>
        %{name} = tile.select %m{name}, %a, %other : tensor<?x?xi1>, {column}, {element} -> {square}"""
        for name in RELATIONS
    )
    source = f"""
    func.func @f(%a: {column}, %b: {row}, %other: {element}) -> ({results}) {{ {body}
      return {", ".join(f"%{name}" for name in RELATIONS)} : {results}
    }}"""
    wide, other = numerics.cast(x, np.float32), np.float32(7)
    chosen = (
        np.where(getattr(operator, name)(wide[:, None], wide), wide[:, None], other) for name in RELATIONS
    )
    expected = [numerics.cast(tile, x.dtype) for tile in chosen]
    kernels.check(
        source, [x[:, None], x, numerics.cast(other, x.dtype)], expected, targets=derivatives.TARGETS
    )

BROADCAST = """
func.func @f(%a: tensor<?x1xf32>, %m: index, %n: index) -> tensor<2x?x?xf32> {
  %r = tile.broadcast %a [%m, %n] : tensor<?x1xf32> -> tensor<2x?x?xf32>
  return %r : tensor<2x?x?xf32>
}"""
a = np.float32([[1], [2], [3]])
kernels.check(
    BROADCAST, [a, np.int64(3), np.int64(37)], [np.broadcast_to(a, (2, 3, 37))], targets=derivatives.TARGETS
)
kernels.refuses(BROADCAST, [a[:1], np.int64(3), np.int64(5)], "differ.*3.*1", targets=[derivatives.HOST])
kernels.refuses(BROADCAST, [a, np.int64(3), np.int64(-5)], "extent is negative", targets=[derivatives.HOST])
