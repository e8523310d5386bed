"""From a function of tensors to MLIR, through torch.export and torch-mlir."""

import itertools
import os
import re
import warnings
from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch.export import Dim, ExportedProgram
from torch.export.graph_signature import InputKind, OutputKind
from torch.fx.experimental.symbolic_shapes import SymExprPrinter

from .._errors import Error, require
from .._torch_mlir import create_context, lower_to_text

# The template of the results, and the extents and guards of a Variant.
Facts = tuple[bytes, list[list[str]], list[str]]


class _Flat(torch.nn.Module):
    def __init__(self, owner: torch.nn.Module, call: Callable[..., tuple[list[Any], bytes]]) -> None:
        super().__init__()
        self.owner, self.call = owner, call

    def forward(self, *inputs: torch.Tensor) -> tuple[Any, ...]:
        leaves, template = self.call(*inputs)
        # The export puts a module's attributes back, but not those of a function.
        self.call.__dict__["template"] = template
        return tuple(leaves)


def _describe(program: ExportedProgram, template: bytes) -> Facts:
    inputs = program.graph_signature.user_inputs
    examples = [
        node.meta["val"] for node in program.graph.nodes if node.op == "placeholder" and node.name in inputs
    ]
    printer = SymExprPrinter()
    extents = [
        [printer.doprint(n.node.expr) if isinstance(n, torch.SymInt) else str(n) for n in each.shape]
        for each in examples
    ]
    symbolic = [n for each in examples for n in each.shape if isinstance(n, torch.SymInt)]
    guards = []
    if symbolic and (shape_env := symbolic[0].node.shape_env):
        conditions = [guard.expr for guard in shape_env.guards]
        conditions += [each.expr for each in shape_env.deferred_runtime_asserts.get(None, ())]
        guards = [printer.doprint(shape_env.replace(condition)) for condition in conditions]
    return template, extents, sorted(set(guards))


def _check_is_pure(program: ExportedProgram) -> None:
    for output in program.graph_signature.output_specs:
        if output.kind is not OutputKind.USER_OUTPUT:
            raise Error(
                f"the model changes '{str(output.target).removeprefix('owner.')}' in place, which a compiled "
                "model cannot do; call .eval() on it first, or return the new value"
            )


def _point_at_callers(program: ExportedProgram) -> None:
    """An error should name the line that uses a layer of PyTorch's, not that layer's own source."""
    for node in program.graph.nodes:
        frames = re.split(r'(?=File ")', node.meta.get("stack_trace") or "")
        if outside := [
            frame for frame in frames[1:] if not frame.startswith(f'File "{torch.__path__[0]}{os.sep}')
        ]:
            node.meta["stack_trace"] = "".join(outside)


def export(
    owner: torch.nn.Module,
    call: Callable[..., tuple[list[Any], bytes]],
    inputs: Sequence[torch.Tensor],
    dynamic: Sequence[Sequence[int]],
    names: Sequence[str],
    name: str,
) -> tuple[bytes, Facts]:
    """`call` uses the weights of `owner`, and `dynamic` has the axes of each input that may vary."""
    importer = require("torch_mlir.extras.fx_importer", "torch")
    table = dict(require("torch_mlir.extras.fx_decomp_util", "torch").get_decomposition_table())
    if any(dynamic):
        # A decomposed linear views [?, ?, n] as [?, n], which torch-mlir lowers as if it were [?, 1, n].
        table.pop(torch.ops.aten.linear.default, None)
    shapes = (tuple({axis: Dim.AUTO for axis in axes} for axes in dynamic),)
    try:
        with torch.no_grad(), warnings.catch_warnings():
            warnings.simplefilter("ignore")
            program = torch.export.export(
                _Flat(owner, call),
                tuple(inputs),
                dynamic_shapes=shapes if any(dynamic) else None,
                strict=False,
            )
            described = _describe(program, call.__dict__["template"])
            program = program.run_decompositions(table)
        _check_is_pure(program)
        _point_at_callers(program)
        for spec in program.graph_signature.input_specs:
            # torch-mlir looks for a buffer only in the state dict.
            if spec.kind is InputKind.BUFFER and not spec.persistent:
                program.state_dict[spec.target] = program.constants[spec.target]
        converter = importer.FxImporter(context=create_context())
        converter.import_frozen_program(program, func_name=name)
    except Error:
        raise
    except Exception as error:
        summary = "\n".join(itertools.islice(str(error).strip().splitlines(), 6))
        raise Error(f"cannot import '{name}' from PyTorch: {type(error).__name__}: {summary}") from error
    front = "func.func(torch-match-quantized-custom-ops), torchdynamo-export-to-torch-backend-pipeline"
    return lower_to_text(converter.module, front, names), described
