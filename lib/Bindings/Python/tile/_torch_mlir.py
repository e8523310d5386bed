"""Lowers what torch-mlir has imported, from PyTorch or from ONNX, to text that Tile reads."""

import io
import re
import subprocess
import sys
from collections.abc import Container, Sequence
from typing import Any

from ._errors import Error, require, with_source_line

_LEFT_OVER = {
    "tm_tensor.scan": "a cumulative product or extreme",
    "tm_tensor.scatter": "scatter, index_put or an assignment through indices",
    "tm_tensor.sort": "sort or topk",
    "tm_tensor.topk": "topk",
    "tm_tensor.attention": "this form of attention",
    "ml_program.global_store": "a random op, such as dropout before .eval()",
}


def _place(location: object) -> str:
    found = re.search(r'"([^"]+)":(\d+):(\d+)', str(location))
    return f"{found[1]}:{found[2]}:{found[3]}: " if found else ""


def _explain(report: str) -> Error:
    if not (found := re.search(r"^(.*?:\d+:\d+: )?.*?error: (.*)", report, re.M)):
        return Error("torch-mlir fails on this model, without saying where")
    # An op that torch-mlir does not know has its name in an attribute.
    op = re.search(r'name = "([\w.]+)"', found[2]) or re.search(r"""['"](torch\.[\w.]+)['"]""", report)
    subject = op[1].removeprefix("torch.") if op else "the model"
    place = "" if not found[1] or found[1].startswith("<") else found[1]
    return Error(
        with_source_line(f"{place}torch-mlir cannot lower {subject}: {found[2].partition(': %')[0][:200]}")
    )


def _optimize(module: bytes, *flags: str) -> bytes:
    """In another process, since torch-mlir crashes on some of what it cannot lower."""
    done = subprocess.run(
        [sys.executable, "-m", "torch_mlir.tools.opt", *flags], input=module, capture_output=True
    )
    if done.returncode:
        raise _explain(done.stderr.decode(errors="replace"))
    return done.stdout


def _run(ir: Any, module: Any, pipeline: str) -> Any:
    stored = io.BytesIO()
    module.operation.write_bytecode(stored)
    lowered = _optimize(stored.getvalue(), f"--pass-pipeline=builtin.module({pipeline})", "--emit-bytecode")
    # torch-mlir's Python does not know this dialect, and so can read its ops only as text.
    if b"tm_tensor" in lowered:
        lowered = _optimize(lowered, "--mlir-print-op-generic", "--mlir-print-debuginfo")
    return ir.Module.parse(lowered)


def _find(ir: Any, module: Any, names: Container[str]) -> list[Any]:
    found = []

    def visit(op: Any) -> Any:
        if op.name in names:
            found.append(op)
        return ir.WalkResult.ADVANCE

    module.operation.walk(visit)
    return found


def create_context() -> Any:
    context = require("torch_mlir.ir", "torch").Context()
    require("torch_mlir.dialects.torch", "torch").register_dialect(context)
    context.allow_unregistered_dialects = True
    return context


def _replace_cumsum(ir: Any, scan: Any) -> bool:
    """Of torch-mlir's own ops, a running sum is the one that Tile has."""
    combine = scan.regions[0].blocks[0].operations[0]
    form = re.search(r"dimension = (\d+ : i64), inclusive = true", scan.get_asm(use_local_scope=True))
    if not form or combine.name not in ("arith.addf", "arith.addi") or list(scan.results[1].uses):
        return False
    type = ir.RankedTensorType(scan.results[0].type)
    wide = {"f16": "f32", "bf16": "f32", "i8": "i32", "i16": "i32"}.get(str(type.element_type))
    with ir.InsertionPoint(scan), scan.location:
        summed = ir.RankedTensorType.get(type.shape, ir.Type.parse(wide)) if wide else type
        sums = ir.Operation.create(
            "tile.cumsum", [summed], [scan.operands[0]], {"axis": ir.Attribute.parse(form[1])}
        )
        sums = ir.Operation.create("tile.cast", [type], [sums.result]) if wide else sums
    scan.results[0].replace_all_uses_with(sums.result)
    scan.erase()
    return True


def lower_to_text(module: Any, front: str, names: Sequence[str]) -> bytes:
    """`front` is the pipeline that leads to torch-mlir's back ends. `names` are the arguments'."""
    ir = require("torch_mlir.ir", "torch")
    with module.context:
        module = _run(ir, module, front)
        if unknown := _find(ir, module, ["torch.operator"]):
            ops = ", ".join(sorted({op.attributes["name"].value.removeprefix("torch.") for op in unknown}))
            raise Error(with_source_line(f"{_place(unknown[0].location)}torch-mlir cannot lower {ops}"))
        module = _run(ir, module, "torch-backend-to-linalg-on-tensors-backend-pipeline")
        for op in _find(ir, module, _LEFT_OVER):
            if op.name != "tm_tensor.scan" or not _replace_cumsum(ir, op):
                raise Error(
                    with_source_line(
                        f"{_place(op.location)}Tile cannot import {_LEFT_OVER[op.name]} ({op.name})"
                    )
                )
        for argument, name in zip(_find(ir, module, ["func.func"])[0].regions[0].blocks[0].arguments, names):
            argument.set_location(ir.Location.name(name))
        # Text, since Tile's MLIR cannot read the bytecode of a newer one.
        return bytes(module.operation.get_asm(binary=True, enable_debug_info=True))
