"""Takes the tensors out of a model's arguments or results, whatever holds them, and puts them back.

What is left is a template: a pickle with a gap for each. So a model may take and give any class that
pickles, such as a cache of keys and values.
"""

import io
import pickle
from collections.abc import Sequence
from typing import Any

import numpy as np
import torch

from .._errors import Error


class _Extractor(pickle.Pickler):
    def __init__(self, stream: io.BytesIO) -> None:
        super().__init__(stream, pickle.HIGHEST_PROTOCOL)
        # Without the memo, equal structures have equal templates.
        self.fast = True
        self.leaves: list[Any] = []

    def persistent_id(self, value: Any) -> str | None:
        if isinstance(value, torch.SymInt):
            self.leaves.append(torch.scalar_tensor(value, dtype=torch.int64))
            return "extent"
        if not isinstance(value, torch.Tensor | np.ndarray):
            return None
        self.leaves.append(value)
        return "array"


def flatten(structure: Any) -> tuple[list[Any], bytes]:
    stream = io.BytesIO()
    extractor = _Extractor(stream)
    try:
        extractor.dump(structure)
    except (pickle.PicklingError, TypeError, AttributeError, ValueError, RecursionError) as error:
        raise Error(f"a model takes and gives tensors, and things that can be pickled: {error}") from error
    return extractor.leaves, stream.getvalue()


class _Filler(pickle.Unpickler):
    def __init__(self, template: bytes, leaves: Sequence[Any]) -> None:
        super().__init__(io.BytesIO(template))
        self.leaves = iter(leaves)

    def persistent_load(self, kind: str) -> Any:
        return int(next(self.leaves)) if kind == "extent" else next(self.leaves)


def unflatten(template: bytes, leaves: Sequence[Any]) -> Any:
    return _Filler(template, leaves).load()
