"""Random f64 functions of the differentiable ops, with calls, branches and loops."""

from dataclasses import dataclass

import numpy as np

EXTENTS = (2, 3, 5)


@dataclass
class Value:
    name: str
    shape: tuple
    type: str


class Program:
    def __init__(self, seed):
        self.rng = np.random.default_rng(seed)
        self.dynamic = [n for n in EXTENTS if self.rng.random() < 0.5]
        self.arguments, self.inputs, self.lines, self.helpers = [], [], [], []
        self.scope, self.count, self.depth = [], 0, 0
        self.used = set()
        results = [self.chain(self.argument(self.shape()), 4) for _ in range(2)]
        self.results = len(results)
        self.source = "\n".join(
            [
                *self.helpers,
                f"func.func @f({', '.join(self.arguments)}) -> ({self.types(results)}) {{",
                *(f"%c{n} = arith.constant {n} : index" for n in range(6)),
                "%one = arith.constant 1.0 : f64",
                *self.lines,
                f"return {self.names(results)} : {self.types(results)}\n}}",
            ]
        )

    def pick(self, options):
        return options[self.rng.integers(len(options))]

    def shape(self, least=0, most=3):
        return tuple(self.pick((*EXTENTS, 1)) for _ in range(self.rng.integers(least, most + 1)))

    def stretchable(self, shape, least=0):
        kept = shape[len(shape) - self.rng.integers(least, len(shape) + 1) :]
        return tuple(1 if self.rng.random() < 0.25 else n for n in kept)

    def type(self, shape, element="f64"):
        extents = "".join("?x" if n in self.dynamic else f"{n}x" for n in shape)
        return f"tensor<{extents}{element}>" if shape else element

    def extents(self, shape):
        return ", ".join(f"%c{n}" if n in self.dynamic else str(n) for n in shape)

    @staticmethod
    def names(values):
        return ", ".join(value.name for value in values)

    @staticmethod
    def types(values):
        return ", ".join(value.type for value in values)

    def fresh(self, shape, element="f64"):
        self.count += 1
        return Value(f"%v{self.count}", shape, self.type(shape, element))

    def argument(self, shape, data=None, element="f64"):
        value = self.fresh(shape, element)
        self.arguments.append(f"{value.name}: {value.type}")
        self.inputs.append(self.rng.standard_normal(shape) if data is None else data)
        if data is None:
            self.scope.append(value)
        return value

    def operand(self, shape):
        known = [value for value in self.scope if value.shape == shape]
        return self.pick(known) if known and self.rng.random() < 0.7 else self.argument(shape)

    def emit(self, shape, text, element="f64"):
        """In `text`, RESULT stands for the result's type."""
        value = self.fresh(shape, element)
        self.lines.append(f"{value.name} = {text.replace('RESULT', value.type)}")
        if element == "f64":
            self.scope.append(value)
        return value

    def tile(self, name, shape, *operands, suffix="", element="f64"):
        text = f"tile.{name} {self.names(operands)} {suffix} : {self.types(operands)} -> RESULT"
        return self.emit(shape, text, element)

    def partner(self, x):
        """`x` and a value that broadcasts with it, in either order, and their shape."""
        leading = self.shape(0, min(1, 3 - len(x.shape)))
        wide = leading + tuple(self.pick(EXTENTS) if n == 1 else n for n in x.shape)
        pair = [x, self.operand(self.stretchable(wide, min(1, len(x.shape))))]
        shape = np.broadcast_shapes(*(value.shape for value in pair))
        return *pair[:: self.pick((1, -1))], shape

    @classmethod
    def steps(cls):
        """Each computes a value from `x`, or nothing if it does not apply to its shape."""
        return [name for name in dir(cls) if name.startswith("step_")]

    def chain(self, x, length):
        while length:
            name = self.pick(self.steps())
            if result := getattr(self, name)(x):
                self.used.add(name)
                x, length = result, length - 1
        return x

    def reshaped(self, x, shape):
        """A value of the given shape that depends on `x`."""
        if x.shape == shape:
            return x
        return self.tile("mul", shape, self.operand(shape), self.tile("sum", (), x) if x.shape else x)

    def above_one(self, x):
        return self.tile("add", x.shape, self.tile("mul", x.shape, x, x), Value("%one", (), "f64"))

    def step_binary(self, x):
        a, b, shape = self.partner(x)
        return self.tile(self.pick(("add", "sub", "mul")), shape, a, b)

    def step_extremum(self, x):
        a, b, shape = self.partner(x)
        return self.tile(self.pick(("max", "min")), shape, a, b)

    def step_div(self, x):
        a, b, shape = self.partner(x)
        return self.tile("div", shape, a, self.above_one(b))

    def step_unary(self, x):
        return x.shape and self.tile(self.pick(("relu", "shared", "cast")), x.shape, x)

    def step_select(self, x):
        a, b, shape = self.partner(x)
        mask = self.tile('compare "lt"', x.shape, x, self.argument(()), element="i1")
        return self.tile("select", shape, mask, a, b)

    def step_broadcast(self, x):
        shape = self.shape(1, 1) + tuple(self.pick(EXTENTS) if n == 1 else n for n in x.shape)
        sizes = self.extents([n for n in shape if n in self.dynamic])
        return len(shape) < 4 and self.tile("broadcast", shape, x, suffix=sizes and f"[{sizes}]")

    def step_axpy(self, x):
        if not x.shape:
            dest = self.operand(self.shape(1))
            return self.tile("axpy", dest.shape, x, self.operand(dest.shape), dest)
        src, dest, _ = self.partner(x)
        return self.tile("axpy", dest.shape, self.operand(()), src, dest)

    def reduce(self, name, shape, *operands):
        axis = self.pick((None, *range(len(shape))))
        if axis is None:
            return self.tile(name, (), *operands)
        return self.tile(name, shape[:axis] + shape[axis + 1 :], *operands, suffix=f"axis {axis}")

    def step_sum(self, x):
        return x.shape and self.reduce("sum", x.shape, x)

    def step_dot(self, x):
        if x.shape:
            a, b, shape = self.partner(x)
            return self.reduce("dot", shape, a, b)

    def step_matmul(self, x):
        if len(x.shape) < 2:
            return None
        batch = self.stretchable(x.shape[:-2] or self.shape(1, 1))
        if self.pick((True, False)):
            a, b = x, self.operand((*batch, x.shape[-1], *self.shape(1, 1)))
        else:
            a, b = self.operand((*batch, *self.shape(1, 1), x.shape[-2])), x
        shape = (*np.broadcast_shapes(a.shape[:-2], b.shape[:-2]), a.shape[-2], b.shape[-1])
        start = self.pick(([], [self.stretchable(shape, 1)]))
        return self.tile("matmul", shape, a, b, *map(self.operand, start))

    def step_transpose(self, x):
        return len(x.shape) > 1 and self.tile("transpose", (*x.shape[:-2], *x.shape[:-3:-1]), x)

    def step_reshape(self, x):
        if len(x.shape) != 2 or 1 in x.shape:
            return None
        flat = "tensor<?xf64>" if "?" in x.type else f"tensor<{np.prod(x.shape)}xf64>"
        name, shape = self.fresh(()).name, x.shape[::-1]
        self.lines.append(f"{name} = tensor.collapse_shape {x.name} [[0, 1]] : {x.type} into {flat}")
        expansion = f"[[0, 1]] output_shape [{self.extents(shape)}] : {flat} into RESULT"
        return self.emit(shape, f"tensor.expand_shape {name} {expansion}")

    def step_slice(self, x):
        if not x.shape or max(x.shape) < 3:
            return None
        shape = tuple({5: 2, 3: 2}.get(n, n) for n in x.shape)
        offsets = ", ".join(str(int(n > 2)) for n in x.shape)
        strides = ", ".join(str(1 + (n == 5)) for n in x.shape)
        window = f"[{offsets}] [{self.extents(shape)}] [{strides}]"
        if self.pick((True, False)):
            return self.emit(shape, f"tensor.extract_slice {x.name}{window} : {x.type} to RESULT")
        part = self.operand(shape)
        return self.emit(
            x.shape, f"tensor.insert_slice {part.name} into {x.name}{window} : {part.type} into RESULT"
        )

    def step_element(self, x):
        if x.shape:
            place = f"{x.name}[{', '.join(f'%c{self.rng.integers(n)}' for n in x.shape)}] : {x.type}"
            if self.pick((True, False)):
                return self.emit((), f"tensor.extract {place}")
            return self.emit(x.shape, f"tensor.insert {self.operand(()).name} into {place}")

    def step_arith(self, x):
        y = self.operand(x.shape)
        binary = (f"arith.{name}f {x.name}, {y.name}" for name in ("add", "sub", "mul", "maxnum", "minimum"))
        forms = [
            *binary,
            f"arith.negf {x.name}",
            f"math.absf {x.name}",
            f"math.fma {x.name}, {y.name}, {x.name}",
        ]
        if self.rng.random() < 0.3:
            positive = self.above_one(x).name
            forms = [f"math.sqrt {positive}", f"arith.divf {y.name}, {positive}"]
        return self.emit(x.shape, f"{self.pick(forms)} : RESULT")

    def step_call(self, x):
        name = f"@square{len(self.helpers)}"
        self.helpers.append(
            f"func.func private {name}(%x: {x.type}) -> {x.type} {{\n"
            f"%y = tile.mul %x, %x : {x.type}, {x.type} -> {x.type}\nreturn %y : {x.type}\n}}"
        )
        return self.emit(x.shape, f"func.call {name}({x.name}) : ({x.type}) -> RESULT")

    def region(self, visible, starts):
        """Yields a value computed from each of `starts`, in its shape."""
        outer = self.scope
        self.scope, self.depth = outer + visible, self.depth + 1
        ends = [self.reshaped(self.chain(x, self.pick((0, 1, 2))), x.shape) for x in starts]
        # Dividing keeps a loop from overflowing.
        ends = [self.tile("div", x.shape, x, self.above_one(x)) if visible else x for x in ends]
        self.lines.append(f"scf.yield {self.names(ends)} : {self.types(ends)}\n}}")
        self.scope, self.depth = outer, self.depth - 1

    def step_if(self, x):
        if self.depth < 2:
            flag = self.argument((), np.int64(self.pick((0, 1))), "index")
            condition = self.emit((), f"arith.cmpi eq, {flag.name}, %c0 : index", "i1")
            result = self.fresh(x.shape)
            self.lines.append(f"{result.name} = scf.if {condition.name} -> {x.type} {{")
            self.region([], [x])
            self.lines.append("else {")
            self.region([], [self.operand(x.shape)])
            return result

    def step_for(self, x):
        if self.depth < 2:
            end = self.argument((), np.int64(self.pick((0, 2, 4, 6))), "index")
            inits = [x, self.operand(self.pick((x.shape, ())))]
            carried, results = ([self.fresh(init.shape) for init in inits] for _ in range(2))
            pairs = ", ".join(f"{a.name} = {init.name}" for a, init in zip(carried, inits))
            self.lines.append(
                f"{self.names(results)} = scf.for {self.fresh(()).name} = %c1 to {end.name} step %c2"
                f" iter_args({pairs}) -> ({self.types(inits)}) {{"
            )
            self.region(carried, carried[::-1] if x.shape == inits[1].shape else carried)
            self.scope += results
            return results[0]
