# RUN: %python %s %S/Inputs %build/include/tile/Dialect/Tile/TileOps.h.inc
"""Each Inputs/NAME.mlir and NAME.mlirbc is a file that a release wrote. Never edit them.

For new ops, write a new NAME.mlir that uses them, and freeze it with
    tile-opt NAME.mlir --strip-debuginfo --emit-bytecode -o NAME.mlirbc
"""

import re
import sys
from pathlib import Path

import kernels

frozen = set()
for text in sorted(Path(sys.argv[1]).glob("*.mlir")):
    from_text, from_bytecode = (
        kernels.tool("tile-opt", path, "--mlir-print-op-generic", source="")
        for path in (text, text.with_suffix(".mlirbc"))
    )
    assert from_text == from_bytecode, text
    frozen.update(re.findall(r'"(tile\.\w+)"', from_text))

ops = set(re.findall(r'StringLiteral\("(tile\.\w+)"\)', Path(sys.argv[2]).read_text()))
assert ops and ops == frozen, f"no frozen file has {sorted(ops - frozen)}\n{__doc__}"
