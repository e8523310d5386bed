# RUN: %python %s

import re

import kernels
import numerics
import numpy as np

ELEMENTS = ("f16", "bf16", "f32", "f64", "i8", "i16", "i32", "i64")
FLAGS = "--threads=4 --thread-grain=1"

# Ones and minus ones take turns, so every partial sum is exact in every type. The tiles hang over an edge.
arguments = ", ".join(f"%{e}: memref<?x{e}>" for e in ELEMENTS)
body = ""
for e in ELEMENTS:
    for sign, name in ((1, "up"), (-1, "down"), (1, "again")):
        one = float(sign) if "f" in e else sign
        add = f"tile.atomic_add %{name}_{e}, %{e}[%edge] : tensor<4x{e}>, memref<?x{e}>"
        body += f"%{name}_{e} = arith.constant dense<{one}> : tensor<4x{e}>\n"
        body += f"scf.if %last {{ {add} }}\n" if name == "again" else f"{add}\n"
source = f"""
func.func @count({arguments}, %n: index) {{
  %edge = arith.constant -1 : index
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  scf.forall (%i) in (16) {{
    scf.for %j = %c0 to %n step %c1 {{
      %last = arith.cmpi eq, %j, %c0 : index
      {body}
    }}
  }}
  return
}}"""


def arrays(values):
    return [numerics.cast(np.array(values, np.int32), numerics.TYPES[e]) for e in ELEMENTS]


for flags, repeats, target in (
    (FLAGS, 30000, "--target=host"),
    (FLAGS, 1000, "--target=rvv"),
    ("--threads=1 --thread-grain=1", 3, "--target=rvv"),
):
    inputs = [*arrays([1, 2, 3, 4]), np.int64(repeats)]
    kernels.check(source, inputs, arrays([17, 18, 19, 4]), flags, [target])

# Threads need not collide on a busy machine, so the instructions are checked too.
code = kernels.tool("tile-compile", "-", "--emit=llvm", *FLAGS.split(), source=source)
task = re.search(r"define internal [^\n]*@count.task.*?\n}", code, re.S)[0]
assert set(re.findall(r"atomicrmw f?add ptr \S+ (\w+)", task)) == {
    "float",
    "double",
    "i8",
    "i16",
    "i32",
    "i64",
}
assert len(re.findall(r"cmpxchg ptr \S+ i16", task)) == 6
