"""Lowers what torch-mlir has imported, from PyTorch or from ONNX, to text that Tile reads."""

import re
from collections.abc import Sequence
from typing import Any

from ._errors import Error, require, with_source_line

_LEFT_OVER = {
    "tm_tensor.scan": "a cumulative product or extreme",
    "tm_tensor.scatter": "scatter, index_put or an assignment through indices",
    "tm_tensor.sort": "sort or topk",
    "tm_tensor.topk": "topk",
    "tm_tensor.attention": "this form of attention",
    "ml_program.global_store": "a random op, such as dropout before .eval()",
    "torch.operator": "an unknown op",
}


def _place(location: object) -> str:
    found = re.search(r'"([^"]+)":(\d+):(\d+)', str(location))
    return f"{found[1]}:{found[2]}:{found[3]}: " if found else ""


def _explain(failure: Any) -> Error:
    diagnostic = failure.error_diagnostics[0]
    text = " ".join([diagnostic.message, *(note.message for note in diagnostic.notes)])
    # An op that torch-mlir does not know has its name in an attribute.
    op = re.search(r'name = "([\w.]+)"', text) or re.search(r"""['"](torch\.[\w.]+)['"]""", text)
    subject = op[1].removeprefix("torch.") if op else "the model"
    reason = diagnostic.message.partition(": %")[0][:200]
    return Error(with_source_line(f"{_place(diagnostic.location)}torch-mlir cannot lower {subject}: {reason}"))


def _replace_cumsum(ir: Any, scan: Any) -> bool:
    """Of torch-mlir's own ops, a running sum is the one that Tile has."""
    combine = scan.regions[0].blocks[0].operations[0]
    if combine.name not in ("arith.addf", "arith.addi") or list(scan.results[1].uses):
        return False
    type = ir.RankedTensorType(scan.results[0].type)
    wide = {"f16": "f32", "bf16": "f32", "i8": "i32", "i16": "i32"}.get(str(type.element_type))
    with ir.InsertionPoint(scan), scan.location:
        summed = ir.RankedTensorType.get(type.shape, ir.Type.parse(wide)) if wide else type
        sums = ir.Operation.create("tile.cumsum", [summed], [scan.operands[0]], {"axis": scan.attributes["dimension"]})
        sums = ir.Operation.create("tile.cast", [type], [sums.result]) if wide else sums
    scan.results[0].replace_all_uses_with(sums.result)
    scan.erase()
    return True


def lower_to_text(module: Any, front: str, names: Sequence[str]) -> bytes:
    """`front` is the pipeline that leads to torch-mlir's back ends. `names` are the arguments'."""
    ir, passes = require("torch_mlir.ir", "torch"), require("torch_mlir.passmanager", "torch")
    with module.context as context:
        pipeline = f"builtin.module({front}, torch-backend-to-linalg-on-tensors-backend-pipeline)"
        try:
            passes.PassManager.parse(pipeline).run(module.operation)
        except ir.MLIRError as failure:
            raise _explain(failure) from None
        context.allow_unregistered_dialects = True
        leftovers = []

        def visit(op: Any) -> Any:
            if op.name in _LEFT_OVER:
                leftovers.append(op)
            elif op.name == "func.func" and len(op.regions[0].blocks):
                for argument, name in zip(op.regions[0].blocks[0].arguments, names):
                    argument.set_location(ir.Location.name(name))
            return ir.WalkResult.ADVANCE

        module.operation.walk(visit)
        for op in leftovers:
            if op.name != "tm_tensor.scan" or not _replace_cumsum(ir, op):
                raise Error(with_source_line(f"{_place(op.location)}Tile cannot import {_LEFT_OVER[op.name]} ({op.name})"))
        # Text, since Tile's MLIR cannot read the bytecode of a newer one.
        return bytes(module.operation.get_asm(binary=True, enable_debug_info=True))
