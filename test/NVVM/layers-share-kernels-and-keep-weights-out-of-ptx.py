# RUN: %python %s
import kernels
import numpy as np

rng = np.random.default_rng(0)
WEIGHTS = rng.integers(-3, 4, (4, 5, 5)).astype("i4")
TABLE = rng.integers(-9, 9, 7).astype("i2")
# The layers differ only in their weights, but for the last one's operand order.
ORDERS = ["%m, %x", "%m, %x", "%m, %x", "%x, %m"]


def program(count):
    layers = "".join(
        f"""
        %w{i} = arith.constant dense<{WEIGHTS[i].tolist()}> : tensor<5x5xi32>
        %m{i} = tile.matmul %x{i}, %w{i} : !x, tensor<5x5xi32> -> !x
        %x{i + 1} = arith.subi {ORDERS[i].replace(",", f"{i},")}{i} : !x"""
        for i in range(count)
    )
    return f"""
    !x = tensor<700x5xi32>
    #all = affine_map<(i, j) -> (i, j)>
    memref.global "private" constant @table : memref<7xi16> = dense_resource<table>
    memref.global "private" constant @unread : memref<2xi32> = dense<[1, 2]>
    func.func @f(%x0: !x) -> (!x, !x) {{ {layers}
      %empty = tensor.empty() : !x
      %looked_up = linalg.generic {{indexing_maps = [#all], iterator_types = ["parallel", "parallel"]}}
          outs(%empty : !x) {{
        ^bb0(%unused: i32):
          %j = linalg.index 1 : index
          %table = memref.get_global @table : memref<7xi16>
          %narrow = memref.load %table[%j] : memref<7xi16>
          %wide = arith.extsi %narrow : i16 to i32
          linalg.yield %wide : i32
      }} -> !x
      return %x{count}, %looked_up : !x, !x
    }}
    {{-# dialect_resources: {{builtin: {{table: "0x02000000{TABLE.tobytes().hex()}"}}}} #-}}"""


ptx = {
    count: kernels.tool("tile-compile", "-", "--target=nvvm", source=program(count)) for count in (1, 3, 4)
}
assert ptx[1].count(".entry") == ptx[3].count(".entry") < ptx[4].count(".entry")
assert ".global .align" not in ptx[4] and ".const" not in ptx[4]

x = first = rng.integers(-9, 9, (700, 5)).astype("i4")
for w, order in zip(WEIGHTS, ORDERS):
    x = x @ w - x if order == "%m, %x" else x - x @ w
kernels.check(program(4), [first], [x, np.tile(TABLE[:5].astype("i4"), (700, 1))], targets=["--target=nvvm"])
