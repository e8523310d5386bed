"""Element types, which NumPy and PyTorch each name in their own way."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ._errors import Error, MissingDependency


@dataclass(frozen=True, eq=False, repr=False)
class DType:
    """Equal to NumPy's and PyTorch's type of the same name."""

    name: str
    mlir: str
    # As in NumPy: b, i, u or f.
    kind: str
    itemsize: int

    def __repr__(self) -> str:
        return self.name

    def __eq__(self, other: object) -> bool:
        return self.name == _name_of(other)

    def __hash__(self) -> int:
        return hash(self.name)

    def __reduce__(self) -> tuple[Any, ...]:
        return as_dtype, (self.name,)

    @property
    def dtype(self) -> np.dtype[Any]:
        """NumPy's form of it. NumPy looks for this attribute."""
        if self is not bfloat16:
            return np.dtype(self.name)
        try:
            import ml_dtypes
        except ImportError as error:
            raise MissingDependency("NumPy has no bfloat16: pip install ml_dtypes") from error
        narrow: np.dtype[Any] = np.dtype(ml_dtypes.bfloat16)
        return narrow


bool_ = DType("bool", "i1", "b", 1)
int8, int16, int32, int64 = (DType(f"int{bits}", f"i{bits}", "i", bits // 8) for bits in (8, 16, 32, 64))
uint8, uint16, uint32, uint64 = (
    DType(f"uint{bits}", f"ui{bits}", "u", bits // 8) for bits in (8, 16, 32, 64)
)
float16, float32, float64 = (DType(f"float{bits}", f"f{bits}", "f", bits // 8) for bits in (16, 32, 64))
bfloat16 = DType("bfloat16", "bf16", "f", 2)

# In the order of the C API's TileElement.
ELEMENTS = (
    bool_,
    int8,
    int16,
    int32,
    int64,
    uint8,
    uint16,
    uint32,
    uint64,
    float16,
    bfloat16,
    float32,
    float64,
)
_BY_NAME = {element.name: element for element in ELEMENTS}


def _name_of(dtype: Any) -> str:
    if isinstance(dtype, DType):
        return dtype.name
    if (text := str(dtype)).startswith("torch.") or text in _BY_NAME or dtype is None:
        return text.removeprefix("torch.")
    try:
        return str(np.dtype(dtype).name)
    except (TypeError, ValueError):
        return text


def as_dtype(dtype: object) -> DType:
    if (name := _name_of(dtype)) not in _BY_NAME:
        raise Error(f"Tile has no {name}; its types are {', '.join(_BY_NAME)}")
    return _BY_NAME[name]


def encode(values: Any, dtype: DType) -> np.ndarray[Any, Any]:
    """The values, rounded to `dtype`. bfloat16 comes as its bits, so that it needs no ml_dtypes."""
    with np.errstate(over="ignore"):
        if dtype is not bfloat16:
            return np.asarray(values).astype(dtype.dtype)
        wide = np.asarray(values).astype(np.float32)
        bits = wide.view(np.uint32)
        return np.where(np.isnan(wide), 0x7FC0, (bits + 0x7FFF + (bits >> 16 & 1)) >> 16).astype(np.uint16)


def check_fits(number: int, dtype: DType) -> None:
    if dtype.kind in "iu" and not np.iinfo(dtype.dtype).min <= number <= np.iinfo(dtype.dtype).max:
        raise Error(f"{number} does not fit in {dtype}")
