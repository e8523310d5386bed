"""torch.compile(backend="tile"). The weights are arguments here, so they may change between calls."""

from collections.abc import Callable
from typing import Any

import torch

from .._errors import Error
from .._options import Options
from .model import Model


class _Graph(torch.nn.Module):
    """Dynamo passes each dynamic extent as a number too. This reads those from the tensors again."""

    def __init__(self, graph: torch.fx.GraphModule, extents: dict[int, tuple[int, int]]) -> None:
        super().__init__()
        self.graph_module, self.extents = graph, extents

    def forward(self, *arguments: Any) -> Any:
        given = list(arguments)
        for position, (owner, axis) in self.extents.items():
            given[position] = arguments[owner].shape[axis]
        return self.graph_module(*given)


def compile_graph(
    graph: torch.fx.GraphModule,
    examples: list[Any],
    *,
    options: dict[str, Any] | None = None,
    mode: str | None = None,
) -> Callable[..., Any]:
    """`options` are those of tile.compile. `mode` is for PyTorch's own compiler."""
    chosen = Options.of(options or {}, numerics="tile")
    traced = [node.meta["example_value"] for node in graph.graph.nodes if node.op == "placeholder"]
    tensors = {position: each for position, each in enumerate(traced) if isinstance(each, torch.Tensor)}
    symbolic = {
        (position, axis): str(extent)
        for position, tensor in tensors.items()
        for axis, extent in enumerate(tensor.shape)
        if isinstance(extent, torch.SymInt)
    }
    owners = {symbol: place for place, symbol in symbolic.items()}
    extents = {
        i: owners[str(each)]
        for i, each in enumerate(traced)
        if isinstance(each, torch.SymInt) and str(each) in owners
    }
    dynamic = [[axis for owner, axis in symbolic if owner == position] for position in tensors]
    module = _Graph(graph, extents).eval()
    # One for each value of the other numbers, and for shapes that an export's guards turn down.
    models: dict[tuple[Any, ...], list[Model]] = {}

    def call(*arguments: Any) -> Any:
        given = tuple(None if position in extents else each for position, each in enumerate(arguments))
        if not tensors:
            raise Error("the graph has no tensor among its inputs")
        known = models.setdefault(
            tuple(each for position, each in enumerate(given) if position not in tensors), []
        )
        model = next((each for each in known if each.takes(*given)), None)
        if model is None:
            known.append(model := Model(module, given, {}, dynamic, chosen))
        return model(*given)

    return call
