"""From an ONNX file to MLIR, through torch-mlir."""

import importlib.metadata
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from . import _cache
from ._errors import Error, require
from ._progress import Progress
from ._source import Source
from ._torch_mlir import create_context, lower_to_text

# torch-mlir knows many ops only in their forms since this one.
_OLDEST_OPSET = 17


def _fix_shapes(graph: Any, inputs: list[Any], examples: Sequence[Any]) -> None:
    if len(examples) != len(inputs):
        raise Error(
            f"the model takes {', '.join(each.name for each in inputs)}, but got {len(examples)} examples"
        )
    for declared, example in zip(inputs, examples):
        dims, shape = declared.type.tensor_type.shape.dim, tuple(getattr(example, "shape", ()))
        if len(dims) != len(shape) or any(dim.dim_value not in (0, -1, n) for dim, n in zip(dims, shape)):
            raise Error(
                f"the example for '{declared.name}' has the shape {shape}, which the model does not take"
            )
        for dim, extent in zip(dims, shape):
            dim.dim_value = extent
    del graph.value_info[:]


def _to_text(onnx: Any, model: Any, names: list[str]) -> bytes:
    importer = require("torch_mlir.extras.onnx_importer", "onnx")
    for node in model.graph.node:
        if not node.domain and not onnx.defs.has(node.op_type):
            raise Error(
                f"cannot import '{model.graph.name}': ONNX {onnx.__version__} has no op {node.op_type}"
            )
    try:
        if any(
            each.domain in ("", "ai.onnx") and each.version < _OLDEST_OPSET for each in model.opset_import
        ):
            model = onnx.version_converter.convert_version(model, _OLDEST_OPSET)
        info = importer.ModelInfo(onnx.shape_inference.infer_shapes(model, data_prop=True))
        module = info.create_module(context=create_context())
        importer.NodeImporter.define_function(info.main_graph, module.operation).import_all()
    except Exception as error:
        raise Error(f"cannot import '{model.graph.name}' from ONNX: {str(error)[:400]}") from error
    return lower_to_text(module, "torch-onnx-to-torch-backend-pipeline", names)


def import_onnx(path: Path, examples: Sequence[Any]) -> Source:
    """Examples make the model's dynamic extents static."""
    onnx = require("onnx", "onnx")
    try:
        model = onnx.load(path)
    except Exception as error:
        raise Error(f"cannot read '{path}' as ONNX: {getattr(error, 'strerror', None) or error}") from error
    if not model.graph.output:
        raise Error(f"cannot read '{path}' as ONNX: it has no graph with outputs")
    name = re.sub(r"\W", "_", path.stem, flags=re.ASCII).strip("_")
    model.graph.name = name = name if name[:1].isalpha() else f"model{name}"
    weights = {each.name for each in model.graph.initializer}
    inputs = [each for each in model.graph.input if each.name not in weights]
    if examples:
        _fix_shapes(model.graph, inputs, examples)

    def build(write: _cache.Write) -> None:
        with Progress(path.name, "importing from ONNX"):
            Source(
                str(path), _to_text(onnx, model, [each.name for each in inputs]), ""
            ).parse().write_bytecode(write)

    require("torch_mlir", "onnx")
    key = _cache.digest(
        model.SerializeToString(deterministic=True),
        onnx.__version__,
        importlib.metadata.version("torch-mlir"),
    )
    return Source(str(path), _cache.fetch(key, build), key, name)
