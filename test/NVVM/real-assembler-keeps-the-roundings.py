# REQUIRES: cuda-assembler
# RUN: %python %s %t
import re
import sys
from pathlib import Path

import kernels

ptx, cubin = Path(sys.argv[1] + ".ptx"), sys.argv[1] + ".cubin"
MULTIPLY_THEN_ADD = """
!v = tensor<?xT>
func.func @f(%a: !v, %b: !v, %c: !v) -> !v {
  %p = tile.mul %a, %b : !v, !v -> !v
  %r = tile.add %p, %c : !v, !v -> !v
  return %r : !v
}"""


def assemble(source, chip, may_spill=False):
    """The kernels' SASS."""
    ptx.write_text(kernels.tool("tile-compile", "-", "--target=nvvm", f"--chip={chip}", source=source))
    strict = [] if may_spill else ["--warn-on-spills", "-Werror"]
    kernels.tool("ptxas", f"-arch={chip}", *strict, ptx, "-o", cubin, source="")
    return kernels.tool("nvdisasm", "--print-code", cubin, source="")


def innermost_loops(sass):
    opcodes, labels, ends = [], {}, []
    for label, opcode, target in re.findall(
        r"^(\.L_\w+):|^\s+/\*\w+\*/\s+(?:@\S+ )?(\w+)(?:.*(\.L_\w+))?", sass, re.M
    ):
        if label:
            labels[label] = len(opcodes)
            continue
        opcodes.append(opcode)
        if opcode == "BRA" and target in labels:
            if not ends or ends[-1] <= labels[target]:
                yield opcodes[labels[target] :]
            ends.append(len(opcodes))


for chip in ("sm_80", "sm_90", "sm_100"):
    for example in sorted(kernels.EXAMPLES.glob("*.mlir")):
        source = example.read_text()
        if example.stem == "train":
            source = kernels.tool("tile-opt", "--tile-vjp=func=loss wrt=2,3,4", source=source)
        # Two of the training step's matmuls spill a few words; see docs/performance.md.
        sass = assemble(source, chip, may_spill=example.stem == "train")
        if example.stem == "linear" and chip != "sm_100":
            loop = max(innermost_loops(sass), key=lambda opcodes: opcodes.count("FFMA"))
            assert loop.count("FFMA") == 512 and 512 / len(loop) >= 0.85, (chip, len(loop))
            assert max(map(int, re.findall(r"\bR(\d+)", sass))) < 128

    for element, unit in (("f32", "F"), ("f64", "D")):
        sass = assemble(MULTIPLY_THEN_ADD.replace("T", element), chip)
        assert f"{unit}MUL" in sass and f"{unit}ADD" in sass and f"{unit}FMA" not in sass, (chip, sass)
        assert "LDG.E.128" in sass and "STG.E.128" in sass, (chip, sass)
