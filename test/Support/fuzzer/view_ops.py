"""Views whose types show their strides, which may be zero or negative."""

import numpy as np

from .ir import Op, Strided, require


def product(a, b):
    """Of numbers in a layout. Zero times a dynamic number is static."""
    return 0 if 0 in (a, b) else None if None in (a, b) else a * b


class View(Op):
    """`hides` names those of "starts", "shape" and "steps" that are arguments."""

    def shown(self, name):
        return tuple(None if name in self.hides else n for n in getattr(self, name))

    def lists(self, out):
        return [out.listed(getattr(self, name), name in self.hides) for name in ("starts", "shape", "steps")]

    def typed(self, buffer, layout):
        return buffer.with_dims([(n, "shape" in self.hides) for n in self.shape]).but(layout=layout)

    def resize(self, new_extent):
        self.shape = tuple(map(new_extent, self.shape))


class Stride(View):
    """A `memref.subview`."""

    @property
    def may_repeat(self):
        return 0 in self.steps

    def infer(self, buffer):
        require(buffer.kind == "memref" and buffer.rank == len(self.shape))
        for extent, start, n, step in zip(buffer.shape, self.starts, self.shape, self.steps):
            require(n > 0 and 0 <= start < extent and 0 <= start + (n - 1) * step < extent)
        whole = buffer.strided()
        terms = [whole.offset, *map(product, whole.strides, self.shown("starts"))]
        strides = tuple(map(product, whole.strides, self.shown("steps")))
        return self.typed(buffer, Strided(strides, None if None in terms else sum(terms)))

    def text(self, out, buffer):
        return f"memref.subview {buffer}{' '.join(self.lists(out))} : {buffer.type} to {self.type}"

    def compute(self, buffer):
        corner = buffer[tuple(slice(start, None) for start in self.starts)]
        strides = [stride * step for stride, step in zip(buffer.strides, self.steps)]
        return np.lib.stride_tricks.as_strided(corner, self.shape, strides)


class Reinterpret(View):
    """A `memref.reinterpret_cast` of a plain vector, with one start. Its rows may overlap."""

    may_repeat = True

    def infer(self, buffer):
        require(buffer.kind == "memref" and buffer.rank == 1 and not buffer.layout and min(self.shape) > 0)
        spans = [(n - 1) * step for n, step in zip(self.shape, self.steps)]
        require(self.starts[0] + sum(min(span, 0) for span in spans) >= 0)
        require(self.starts[0] + sum(max(span, 0) for span in spans) < buffer.size)
        return self.typed(buffer, Strided(self.shown("steps"), *self.shown("starts")))

    def text(self, out, buffer):
        layout = "offset: {}, sizes: {}, strides: {}".format(*self.lists(out))
        return f"memref.reinterpret_cast {buffer} to {layout} : {buffer.type} to {self.type}"

    def compute(self, buffer):
        strides = [step * buffer.itemsize for step in self.steps]
        return np.lib.stride_tricks.as_strided(buffer[self.starts[0] :], self.shape, strides)
