# RUN: %python %s %t
import re
import shutil
import sys
from pathlib import Path

import kernels
import numpy as np

CONVERSIONS = {"i8": "arith.extsi", "f32": "arith.fptosi", "i16": "arith.extsi", "f64": "arith.fptosi"}


def program(count):
    """One kernel that takes `count` scalars, and three words for its buffer."""
    types = [list(CONVERSIONS)[i % 4] for i in range(count)]
    arguments = "".join(f", %a{i}: {name}" for i, name in enumerate(types))
    steps = "".join(
        f"""
        %b{i} = {CONVERSIONS[name]} %a{i} : {name} to i64
        %c{i} = arith.muli %s{i}, %three : i64
        %s{i + 1} = arith.addi %c{i}, %b{i} : i64"""
        for i, name in enumerate(types)
    )
    return f"""
    func.func @f(%out: memref<i64>{arguments}) {{
      scf.forall (%i) in (1) {{
        %three = arith.constant 3 : i64
        %s0 = memref.load %out[] : memref<i64>{steps}
        memref.store %s{count}, %out[] : memref<i64>
      }}
      return
    }}"""


# The last list that fits, the first that does not, and both sides of a second store.
for words in (512, 513, 767, 768):
    source = program(words - 3)
    scalars = [np.array(i % 101 - 50, ("i1", "f4", "i2", "f8")[i % 4]) for i in range(words - 3)]
    expected = 1
    for scalar in scalars:
        expected = (3 * expected + int(scalar)) % 2**64
    outputs, printed = kernels.run(source, [np.array(1), *scalars], 1, "--target=nvvm --stats")
    assert outputs[0].view("u8") == expected, words
    assert f"launches: {1 + (words > 512) + (words > 767)}\n" in printed, printed

ptx = kernels.tool("tile-compile", "-", "--target=nvvm", source=source)
assert [len(re.findall(r"\.param", entry)) for entry in re.findall(r"\.entry[^)]*", ptx)] == [512, 257]
if shutil.which("ptxas"):
    Path(sys.argv[1] + ".ptx").write_text(ptx)
    kernels.tool("ptxas", "-arch=sm_80", sys.argv[1] + ".ptx", "-o", sys.argv[1] + ".cubin", source="")
