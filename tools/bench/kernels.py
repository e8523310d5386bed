"""Writes the kernels that are measured."""

import math
import random
import struct
from dataclasses import dataclass, replace
from pathlib import Path

DOCS = Path(__file__).resolve().parents[2] / "docs"
WIDTHS = {"f32": 4, "i32": 4, "bf16": 2, "i8": 1}


@dataclass(frozen=True)
class Kernel:
    """One function with one output, its inputs as tile-run takes them, and the work it cannot avoid."""

    source: str
    inputs: tuple[str, ...]
    fmas: int
    loaded: int
    stored: int


@dataclass(frozen=True)
class Tensor:
    shape: tuple[int, ...]
    element: str = "f32"

    def type(self, static: bool = False) -> str:
        return "tensor<" + "".join(f"{n if static else '?'}x" for n in self.shape) + self.element + ">"

    def turned(self) -> "Tensor":
        return Tensor(self.shape[::-1], self.element)

    @property
    def input(self) -> str:
        return "random:" + "x".join(map(str, self.shape))

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    @property
    def bytes(self) -> int:
        return self.size * WIDTHS[self.element]


def function(name: str, arguments: dict[str, str], result: str, *ops: str) -> str:
    """The last op gives the result."""
    signature = ", ".join(f"%{argument}: {kind}" for argument, kind in arguments.items())
    body = "\n".join([*ops[:-1], f"%result = {ops[-1]}", f"return %result : {result}"])
    return f"func.func @{name}({signature}) -> {result} {{\n{body}\n}}\n"


def axpy(n: int, static: bool = False) -> Kernel:
    x = Tensor((n,))
    t = x.type(static)
    op = f"tile.axpy %alpha, %x, %y : f32, {t}, {t} -> {t}"
    source = function("axpy", {"alpha": "f32", "x": t, "y": t}, t, op)
    return Kernel(source, ("1.7", x.input, x.input), n, 2 * x.bytes, x.bytes)


def add(x: Tensor) -> Kernel:
    t = x.type()
    name = "addHalves" if x.element == "bf16" else "add"
    source = function(name, {"x": t, "y": t}, t, f"tile.add %x, %y : {t}, {t} -> {t}")
    return Kernel(source, (x.input, x.input), x.size, 2 * x.bytes, x.bytes)


def add_row(m: int, n: int) -> Kernel:
    x, row = Tensor((m, n)), Tensor((n,))
    t, r = f"tensor<?x{n}xf32>", row.type(static=True)
    source = function("addRow", {"x": t, "row": r}, t, f"tile.add %x, %row : {t}, {r} -> {t}")
    return Kernel(source, (x.input, row.input), x.size, x.bytes + row.bytes, x.bytes)


def dot(n: int, static: bool = False) -> Kernel:
    x = Tensor((n,))
    t = x.type(static)
    source = function("dot", {"x": t, "y": t}, "f32", f"tile.dot %x, %y : {t}, {t} -> f32")
    return Kernel(source, (x.input, x.input), n, 2 * x.bytes, 0)


def row_dots(m: int, n: int) -> Kernel:
    x, out = Tensor((m, n)), Tensor((m,))
    t, r = x.type(), out.type()
    source = function("rowDots", {"x": t, "y": t}, r, f"tile.dot %x, %y axis 1 : {t}, {t} -> {r}")
    return Kernel(source, (x.input, x.input), x.size, 2 * x.bytes, out.bytes)


def random_constant(tensor: Tensor) -> str:
    generator = random.Random(0)
    data = b"".join(struct.pack("<f", generator.uniform(-1, 1)) for _ in range(tensor.size))
    return f'arith.constant dense<"0x{data.hex()}"> : {tensor.type(static=True)}'


def layer(
    m: int,
    n: int,
    k: int,
    element: str = "f32",
    static: bool = False,
    turned: str = "",
    constant: bool = False,
) -> Kernel:
    """relu(x weights + bias). The operand named by `turned` is stored transposed."""
    operands = {"x": Tensor((m, k), element), "weights": Tensor((k, n), element)}
    wide = "i32" if element == "i8" else "f32"
    bias, out = Tensor((n,), wide), Tensor((m, n), wide)
    arguments, inputs, ops, values, types = {}, [], [], [], []
    for name, used in operands.items():
        stored = used.turned() if name == turned else used
        is_constant = constant and name == "weights"
        stored_type, used_type = stored.type(static or is_constant), used.type(static or is_constant)
        if is_constant:
            ops.append(f"%{name} = {random_constant(stored)}")
        else:
            arguments[name] = stored_type
            inputs.append(stored.input)
        if name == turned:
            ops.append(f"%turned = tile.transpose %{name} : {stored_type} -> {used_type}")
        values.append("%turned" if name == turned else f"%{name}")
        types.append(used_type)
    b = bias.type(static or constant)
    r = f"tensor<?x{n}x{wide}>" if constant and not static else out.type(static)
    ops += [
        f"%product = tile.matmul {', '.join(values)} : {', '.join(types)} -> {r}",
        f"%biased = tile.add %product, %bias : {r}, {b} -> {r}",
        f"tile.relu %biased : {r} -> {r}",
    ]
    source = function("layer", arguments | {"bias": b}, r, *ops)
    loaded = sum(tensor.bytes for tensor in (*operands.values(), bias))
    return Kernel(source, (*inputs, bias.input), m * n * k, loaded, out.bytes)


def axpy_in_place(n: int) -> Kernel:
    source = """
    !buffer = memref<?xf32>
    !tile = tensor<?xf32>
    func.func @axpy(%alpha: f32, %x: !buffer, %y: !buffer) {
      %src = tile.load %x : !buffer -> !tile
      %dest = tile.load %y : !buffer -> !tile
      %sum = tile.axpy %alpha, %src, %dest : f32, !tile, !tile -> !tile
      tile.store %sum, %y : !tile, !buffer
      return
    }"""
    return replace(axpy(n), source=source)


def example(name: str) -> str:
    return (DOCS / "examples" / f"{name}.mlir").read_text()


def dynamic_add(m: int, n: int) -> Kernel:
    x = Tensor((m, n), "bf16")
    return replace(add(x), source=example("dynamic-add"), inputs=(x.input, x.input, str(m // 128), x.input))


def blocked_layer(m: int, n: int, k: int) -> Kernel:
    whole = layer(m, n, k)
    return replace(whole, source=example("blocked-matmul"), inputs=(*whole.inputs, Tensor((m, n)).input))
