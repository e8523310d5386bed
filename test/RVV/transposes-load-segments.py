# RUN: %python %s
import kernels
import matmuls
import numpy as np

TRANSPOSE = """
func.func @f(%x: tensor<?x?x?xT>, %y: tensor<?x?x?xT>) -> tensor<?x?x?xT> {
  %t = tile.transpose %x : tensor<?x?x?xT> -> tensor<?x?x?xT>
  %r = tile.max %t, %y : tensor<?x?x?xT>, tensor<?x?x?xT> -> tensor<?x?x?xT>
  return %r : tensor<?x?x?xT>
}"""
TARGETS = ["--vlen=128", "--vlen=512 --mtune=sifive-x280"]
rng = np.random.default_rng(0)
for element in ("i8", "f32", "i64"):
    source = TRANSPOSE.replace("T", element)
    assert "vlsseg8e" in kernels.tool("tile-compile", "-", source=source), element
    x, y = kernels.random(rng, (2, 75, 19), element), kernels.random(rng, (2, 19, 75), element)
    kernels.check(source, [x, y], [np.maximum(x.swapaxes(1, 2), y)], targets=TARGETS)

for rows, depth, static in ((1, 43, True), (1, 3, True), (3, 43, False), (2, 2, False)):
    matmuls.check(rows, 70, depth, turned="b", static=static, targets=TARGETS[1:])
for columns, depth, static in ((1, 43, False), (11, 10, False), (12, 43, True)):
    matmuls.check(70, columns, depth, static=static, targets=TARGETS[1:])
