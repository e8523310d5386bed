"""A compiled torch.nn.Module."""

import inspect
import pickle
from collections.abc import Hashable, Sequence
from contextlib import suppress
from typing import Any

import numpy as np
import torch

from .._errors import Error
from .._kernel import Kernel
from .._options import Options
from .structure import flatten, unflatten
from .variant import Variant, identify, import_variant

# None adapts to the calls, and False keeps the example's shapes. Otherwise these axes are dynamic: in each
# array that has them, or with one sequence for each array.
Axes = None | bool | Sequence[int] | Sequence[Sequence[int]]


def _as_tensor(array: Any) -> torch.Tensor:
    return torch.from_numpy(np.array(array)) if isinstance(array, np.ndarray) else array.detach().contiguous()


def _axes_of_each(dynamic: Axes, inputs: Sequence[torch.Tensor]) -> list[list[int]]:
    given: Any = range(max((x.ndim for x in inputs), default=0)) if dynamic is True else dynamic or []
    with suppress(TypeError, IndexError):
        if all(isinstance(axis, int) for axis in given):
            return [sorted({axis % x.ndim for axis in given if -x.ndim <= axis < x.ndim}) for x in inputs]
        if len(given) == len(inputs):
            return [sorted({range(x.ndim)[axis] for axis in axes}) for axes, x in zip(given, inputs)]
    raise Error(
        f"dynamic must list axes, or the axes of each of the {len(inputs)} input arrays, but is {dynamic!r}"
    )


def _with_two_at_least(tensor: torch.Tensor, axes: Sequence[int]) -> torch.Tensor:
    """torch.export takes an extent of one for static."""
    return (
        tensor.repeat([2 if axis in axes and n == 1 else 1 for axis, n in enumerate(tensor.shape)])
        if axes
        else tensor
    )


def _key(leaves: list[Any], template: bytes) -> Hashable:
    return template, *[(leaf.dtype, leaf.shape) for leaf in leaves]


class Model:
    """Is called as its module is, and has the weights that the module had when it was compiled."""

    def __init__(
        self,
        module: torch.nn.Module,
        examples: tuple[Any, ...],
        named: dict[str, Any],
        dynamic: Axes,
        options: Options,
    ) -> None:
        self._options, self._adapts = options, dynamic is None
        self._parameters = [
            each.name
            for each in inspect.signature(module.forward).parameters.values()
            if each.kind < each.VAR_POSITIONAL
        ]
        self._variants: list[Variant] = []
        self._seen: dict[Hashable, Variant] = {}
        leaves, template, names = self._flatten(examples, named)
        if not leaves:
            raise Error("a module needs example inputs: tile.compile(module, example, ...)")
        axes = _axes_of_each(dynamic, leaves)
        inputs = [_with_two_at_least(_as_tensor(leaf), each) for leaf, each in zip(leaves, axes)]
        identity = identify(module, template, inputs)
        self._variants.append(import_variant(module, template, inputs, identity, axes, names, options))
        self._latest = self._variants[0]
        # Other shapes need the module again, and it must not have changed. A pickle holds it as bytes.
        self._module: torch.nn.Module | bytes | None = module if self._adapts else None
        self._example = template, [each.clone() for each in inputs] * self._adapts, identity

    def __getstate__(self) -> dict[str, Any]:
        module = self._module
        if isinstance(module, torch.nn.Module):
            try:
                module = pickle.dumps(module)
            except (pickle.PicklingError, TypeError, AttributeError, RuntimeError):
                module = None
        return self.__dict__ | {"_module": module, "_seen": {}}

    def __call__(self, *arguments: Any, **named: Any) -> Any:
        leaves, template, names = self._flatten(arguments, named)
        key = _key(leaves, template)
        if key not in self._seen:
            if len(self._seen) > 1000:
                self._seen.clear()
            self._seen[key] = self._choose(leaves, template, names)
        variant = self._latest = self._seen[key]
        return unflatten(variant.gives, variant.kernel.call(tuple(leaves)))

    def takes(self, *arguments: Any, **named: Any) -> bool:
        """Whether a call with these arguments needs no new export."""
        leaves, template, _ = self._flatten(arguments, named)
        return _key(leaves, template) in self._seen or isinstance(self._find(leaves, template), Variant)

    @property
    def kernel(self) -> Kernel:
        """That of the latest call. It takes and gives the arrays alone."""
        return self._latest.kernel

    @property
    def mlir(self) -> str:
        return self.kernel.mlir

    def save(self, path: Any) -> Any:
        return self.kernel.save(path)

    def _flatten(
        self, arguments: tuple[Any, ...], named: dict[str, Any]
    ) -> tuple[list[Any], bytes, list[str]]:
        """Gives the same for an argument by position and by name."""
        named = dict(named)
        for name in self._parameters[len(arguments) :]:
            if name not in named:
                break
            arguments += (named.pop(name),)
        named = dict(sorted(named.items()))
        leaves, template = flatten((arguments, named))
        labels = [
            *self._parameters[: len(arguments)],
            *(f"arg{i}" for i in range(len(self._parameters), len(arguments))),
            *named,
        ]
        is_flat = len(leaves) == sum(hasattr(each, "shape") for each in (*arguments, *named.values()))
        names: list[str] = []
        for label, value in zip(labels, (*arguments, *named.values())):
            if hasattr(value, "shape"):
                names.append(label)
            elif not is_flat:
                names += [f"{label}_{i}" for i in range(len(flatten(value)[0]))]
        return leaves, template, names

    def _find(self, leaves: list[Any], template: bytes) -> Variant | str:
        """Or why the last one does not fit."""
        reason = "the arguments that are no arrays differ from the example's"
        shapes = [tuple(leaf.shape) for leaf in leaves]
        for variant in self._variants:
            if variant.takes == template and not (
                reason := variant.refusal(shapes, ones_pass=self._module is None)
            ):
                return variant
        return reason

    def _choose(self, leaves: list[Any], template: bytes, names: list[str]) -> Variant:
        if isinstance(found := self._find(leaves, template), Variant):
            return found
        if self._module is None:
            raise Error(f"{found}; compile it with another example, or name more axes in dynamic=")
        shapes = [tuple(leaf.shape) for leaf in leaves]
        alike = [variant for variant in self._variants if variant.takes == template]
        module, inputs = self._unchanged_module(), [_as_tensor(leaf) for leaf in leaves]
        identity = identify(module, template, inputs)
        # What has varied once may vary again.
        axes = [
            [
                axis
                for axis, n in enumerate(shape)
                if n > 1 and any(each.extents[i][axis : axis + 1] != [str(n)] for each in alike)
            ]
            for i, shape in enumerate(shapes)
        ]
        try:
            variant = import_variant(module, template, inputs, identity, axes, names, self._options)
        except Error:
            if not any(axes):
                raise
            # torch-mlir lowers some ops only with static shapes.
            variant = import_variant(
                module, template, inputs, identity, [[] for _ in axes], names, self._options
            )
        self._variants.append(variant)
        return variant

    def _unchanged_module(self) -> torch.nn.Module:
        template, inputs, identity = self._example
        if isinstance(self._module, bytes):
            try:
                self._module = pickle.loads(self._module)
            except (ImportError, AttributeError) as error:
                raise Error(
                    f"other shapes need the module's class: {error}; or compile it with dynamic="
                ) from error
        assert isinstance(self._module, torch.nn.Module)
        if identify(self._module, template, inputs) != identity:
            raise Error(
                "other shapes need the module, which has changed since it was compiled; compile it again"
            )
        return self._module
