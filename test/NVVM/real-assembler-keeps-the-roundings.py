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
PRODUCT = """
func.func @f(%a: tensor<?x?xT>, %b: tensor<?x?xT>) -> tensor<?x?xSUM> {
  %r = tile.matmul %a, %b : tensor<?x?xT>, tensor<?x?xT> -> tensor<?x?xSUM>
  return %r : tensor<?x?xSUM>
}"""


def assemble(source, chip, *flags):
    """The kernels' SASS."""
    ptx.write_text(
        kernels.tool("tile-compile", "-", "--target=nvvm", f"--chip={chip}", *flags, source=source)
    )
    kernels.tool("ptxas", f"-arch={chip}", "--warn-on-spills", "-Werror", ptx, "-o", cubin, source="")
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
        sass = assemble(source, chip)
        if example.stem == "linear" and chip != "sm_100":
            # One kernel is for aligned operands, and the other for the rest.
            lengths = [len(loop) for loop in innermost_loops(sass) if loop.count("FFMA") == 512]
            assert len(lengths) == 2 and 512 / max(lengths) >= 0.85, (chip, lengths)
            assert max(map(int, re.findall(r"\bR(\d+)", sass))) < 128

    for element, total, instruction in (
        ("f16", "f32", "HMMA"),
        ("bf16", "f32", "HMMA"),
        ("i8", "i32", "IMMA"),
    ):
        family = "ampere" if chip == "sm_80" else "hopper"
        sass = assemble(PRODUCT.replace("T", element).replace("SUM", total), chip, f"--tensor-cores={family}")
        assert instruction in sass and "LDSM" in sass and "LDGSTS" in sass, (chip, element)

    for element, unit in (("f32", "F"), ("f64", "D")):
        sass = assemble(MULTIPLY_THEN_ADD.replace("T", element), chip)
        assert f"{unit}MUL" in sass and f"{unit}ADD" in sass and f"{unit}FMA" not in sass, (chip, sass)
        assert "LDG.E.128" in sass and "STG.E.128" in sass, (chip, sass)
