"""Programs as trees of ops. An op knows its result types, its text and its value, so that a program can be
edited, and then checked, printed and evaluated again."""

import math
from dataclasses import dataclass, field, replace

import numpy as np


class Invalid(Exception):
    """The program breaks a rule of the language, or its result is outside the promise."""


class CallFailed(Exception):
    """The program stops at an assert, or at a division by zero."""


def require(condition):
    if not condition:
        raise Invalid


def join(items):
    return ", ".join(map(str, items))


def types(values):
    return join(value.type for value in values)


@dataclass(frozen=True)
class Strided:
    """A layout as its type shows it, with None for a dynamic number."""

    strides: tuple
    offset: int | None

    def __str__(self):
        *strides, offset = ("?" if n is None else n for n in (*self.strides, self.offset))
        return f"strided<[{join(strides)}]{f', offset: {offset}' * (offset != 0)}>"


@dataclass(frozen=True)
class Type:
    element: str
    # A dynamic extent has the number that it will have in the call.
    shape: tuple = ()
    dynamic: tuple = ()
    kind: str = "tensor"  # or "memref", or "scalar"
    # An argument's may be "padded", "columns", "any" or "backwards". A view's is `Strided`.
    layout: "str | Strided" = ""

    @property
    def dims(self):
        return list(zip(self.shape, self.dynamic))

    @property
    def rank(self):
        return len(self.shape)

    @property
    def size(self):
        return math.prod(self.shape)

    @property
    def is_float(self):
        return "f" in self.element

    def but(self, **changes):
        return replace(self, **changes)

    def with_dims(self, dims):
        return self.but(shape=tuple(n for n, _ in dims), dynamic=tuple(dynamic for _, dynamic in dims))

    def strides(self):
        """For each dimension, its stride in elements and whether that is dynamic."""
        strides, is_free = [], self.layout in ("any", "backwards")
        stride, dynamic = 1 + (self.layout == "any"), is_free
        for n, is_dynamic in self.dims if self.layout == "columns" else self.dims[::-1]:
            strides.append((-stride if self.layout == "backwards" else stride, dynamic))
            stride, dynamic = stride * max(n, 1) + 3 * bool(self.layout), dynamic or is_dynamic
        return strides if self.layout == "columns" else strides[::-1]

    def strided(self):
        if isinstance(self.layout, Strided):
            return self.layout
        strides = tuple(None if dynamic else n for n, dynamic in self.strides())
        return Strided(strides, None if self.layout == "any" else 0)

    def __str__(self):
        if self.kind == "scalar":
            return self.element
        text = "".join("?x" if dynamic else f"{n}x" for n, dynamic in self.dims) + self.element
        return f"{self.kind}<{text}, {self.strided()}>" if self.layout else f"{self.kind}<{text}>"


def scalar(element):
    return Type(element, kind="scalar")


def static(element, shape):
    return Type(element, tuple(shape), (False,) * len(shape))


INDEX, FLAG = scalar("index"), scalar("i1")


def broadcast_dims(*operands):
    dims = [(1, False)] * max(map(len, operands))
    for operand in operands:
        for i, dim in enumerate(operand, len(dims) - len(operand)):
            if dims[i] == (1, False):
                dims[i] = dim
            elif dim != (1, False):
                require(dim[0] == dims[i][0])
                dims[i] = min(dim, dims[i])
    return dims


def broadcast(*operands):
    """The type of an elementwise result, with the last operand's element."""
    kind = "scalar" if all(operand.kind == "scalar" for operand in operands) else "tensor"
    return Type(operands[-1].element, kind=kind).with_dims(broadcast_dims(*(t.dims for t in operands)))


@dataclass(eq=False)
class Value:
    type: Type
    op: "Op" = None
    name: str = ""

    def __str__(self):
        return self.name


@dataclass(eq=False)
class Block:
    arguments: list = field(default_factory=list)
    ops: list = field(default_factory=list)
    results: list = field(default_factory=list)

    def blocks(self):
        yield self
        for op in self.ops:
            for region in op.regions:
                yield from region.blocks()

    def walk(self):
        for op in self.ops:
            yield op
            for region in op.regions:
                yield from region.walk()

    def retype(self, argument_types=()):
        """Infers every type again, and returns those of the results."""
        for argument, new in zip(self.arguments, argument_types):
            argument.type = new
        for op in self.ops:
            for result, new in zip(op.results, op.result_types()):
                result.type = new
        return [result.type for result in self.results]

    def run(self, frame, *arguments):
        frame.values.update(zip(self.arguments, map(np.asarray, arguments)))
        for op in self.ops:
            results = op.run(frame, *(frame.values[operand] for operand in op.operands))
            frame.values.update(zip(op.results, map(np.asarray, results)))
        return [frame.values[result] for result in self.results]


class Op:
    """A subclass has `infer` on types, `text` on values, and `compute` on arrays or else `run`."""

    regions = ()
    # What it does to its first operand's buffer: "read", "write" or "add".
    access = ""
    is_observable = False
    # How far a result may be from the value that is computed for it, which is then a long double.
    ulps = 0
    # Whether the result is a view that may show one element at several indices.
    may_repeat = False

    def __init__(self, *operands, **attributes):
        self.operands = list(operands)
        vars(self).update(attributes)
        self.results = [Value(result, self) for result in self.result_types()]

    def result_types(self):
        inferred = self.infer(*(operand.type for operand in self.operands))
        return [inferred] if isinstance(inferred, Type) else inferred or []

    @property
    def type(self):
        return self.results[0].type

    def run(self, frame, *operands):
        return [self.compute(*operands)]

    def accesses(self):
        """Each buffer that it touches, and how."""
        return [(self.operands[0], self.access)] if self.access else []

    def has_effects(self):
        inner = (op for region in self.regions for op in region.ops)
        writes = any(access != "read" for _, access in self.accesses())
        return self.is_observable or writes or any(op.has_effects() for op in inner)

    def resize(self, new_extent):
        """Applies a function to each extent that the op holds itself."""


def makers(buffer):
    """The ops of the views that lead to a memref, and last the op that made its memory."""
    is_view = buffer.op.operands and buffer.op.operands[0].type.kind == "memref"
    return [buffer.op, *(makers(buffer.op.operands[0]) if is_view else [])]


def root(buffer):
    return makers(buffer)[-1]


@dataclass
class Frame:
    """The state of an evaluation."""

    values: dict = field(default_factory=dict)
    buffers: dict = field(default_factory=dict)
    printed: str = ""
    failed: bool = False
    has_tile_numerics: bool = False
    tensor_cores: str = ""


class Printer:
    """Makes a function's text, and collects its arguments as (value, array)."""

    def __init__(self, symbol):
        self.symbol, self.count, self.depth = symbol, 0, 1
        self.arguments, self.lines, self.globals = [], [], []

    def name(self, *values):
        for value in values:
            value.name = f"%v{self.count}"
            self.count += 1
        return values[0] if values else None

    def line(self, text):
        self.lines.append("  " * self.depth + text)

    def temporary(self, text=None):
        value = self.name(Value(INDEX))
        if text:
            self.line(f"{value} = {text}")
        return value

    def index(self, number, hidden=False):
        """A constant, or an argument if the compiler is not to see the number."""
        if not hidden:
            return self.temporary(f"arith.constant {number} : index")
        self.arguments.append((self.temporary(), np.array(number, "i8")))
        return self.arguments[-1][0]

    def listed(self, numbers, hidden):
        return f"[{join(self.index(n, True) if hidden else n for n in numbers)}]"

    def constant(self, number, given):
        """One number, as a scalar or in every element of a tile."""
        element = self.temporary(f"arith.constant {number} : {given.type.element}")
        if given.type.kind == "scalar":
            return element
        extents = self.dynamic_extents(given)
        return self.temporary(f"tensor.splat {element}{f'[{extents}]' * bool(extents)} : {given.type}")

    def empty(self, wanted):
        """The dynamic extents are arguments."""
        extents = join(self.index(n, True) for n, dynamic in wanted.dims if dynamic)
        return self.temporary(f"tensor.empty({extents}) : {wanted}")

    def extent(self, value, dim):
        n, dynamic = value.type.dims[dim]
        if not dynamic:
            return n
        return self.temporary(f"{value.type.kind}.dim {value}, {self.index(dim)} : {value.type}")

    def extents(self, value):
        return [self.extent(value, dim) for dim in range(value.type.rank)]

    def dynamic_extents(self, value):
        return join(self.extent(value, dim) for dim, dynamic in enumerate(value.type.dynamic) if dynamic)

    def op(self, op):
        self.name(*op.results)
        if text := op.text(self, *op.operands):
            self.line(f"{join(op.results)} = {text}" if op.results else text)

    def block(self, block):
        for op in block.ops:
            self.op(op)


class Program(Block):
    # Whether it is evaluated, and must be compiled, with --numerics=tile.
    has_tile_numerics = False
    # The same for the family of --tensor-cores.
    tensor_cores = ""

    def check(self):
        require(all(min(t.shape, default=0) >= 0 and t.kind != "memref" for t in self.retype()))
        require(all(value.type.element != "index" for value in self.results))
        taken = [value for op in self.walk() for value in op.operands]
        taken += [value for block in self.blocks() if block is not self for value in block.results]
        require(not any(value.op and value.op.ulps for value in taken))

    def written(self):
        return {root(buffer) for op in self.walk() for buffer, access in op.accesses() if access != "read"}

    def print(self, symbol):
        """The text, and the arguments as (value, array)."""
        out = Printer(symbol)
        out.block(self)
        out.line(f"return {join(self.results)} : {types(self.results)}" if self.results else "return")
        arguments = join(f"{value}: {value.type}" for value, _ in out.arguments)
        head = f"func.func @{symbol}({arguments}) -> ({types(self.results)}) {{"
        return "\n".join([*out.globals, head, *out.lines, "}\n"]), out.arguments

    def evaluate(self):
        frame = Frame(has_tile_numerics=self.has_tile_numerics, tensor_cores=self.tensor_cores)
        try:
            self.run(frame)
        except CallFailed:
            frame.failed = True
        return frame
