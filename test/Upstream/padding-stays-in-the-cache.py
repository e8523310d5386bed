# RUN: %python %s
"""Ops over padded windows keep the bits of plain loops, with no padded copy of their whole image."""

import ctypes
import subprocess
import tempfile

import kernels
import numerics
import numpy as np

rng = np.random.default_rng(0)
TARGETS = [
    "--target=host",
    "--target=host --march=x86-64-v3 --threads=3 --thread-grain=64",
    "--target=neon",
    "--vlen=128",
    "--vlen=512 --mtune=sifive-x280",
]
DEPTHWISE, MAX = "depthwise_conv_2d_nchw_chw", "pooling_nchw_max"


def program(name, image, window, low, high, border, stride=1, dilation=1, element="f32", batch=""):
    def tensor(shape, first=""):
        return f"tensor<{'x'.join(map(str, [first or shape[0], *shape[1:]]))}x{element}>"

    padded = (*image[:2], *(np.add(image[2:], low) + high))
    plane = (np.array(padded[2:]) - (np.array(window[-2:]) - 1) * dilation - 1) // stride + 1
    x, p, w = tensor(image, batch), tensor(padded, batch), tensor(window)
    y = tensor((image[0], window[0] if len(window) == 4 else image[1], *plane), batch)
    source = f"""
    func.func @f(%x: {x}, %w: {w}) -> {y} {{
      %border = arith.constant {border} : {element}
      %p = tensor.pad %x low[0, 0, {low[0]}, {low[1]}] high[0, 0, {high[0]}, {high[1]}] {{
      ^bb0(%a: index, %b: index, %c: index, %d: index):
        tensor.yield %border : {element}
      }} : {x} to {p}
      %c0 = arith.constant 0 : index
      %n = tensor.dim %x, %c0 : {x}
      %start = tensor.splat %border{"[%n]" * bool(batch)} : {y}
      %c = linalg.{name} {{strides = dense<{stride}> : vector<2xi64>,
                          dilations = dense<{dilation}> : vector<2xi64>}}
          ins(%p, %w : {p}, {w}) outs(%start : {y}) -> {y}
      %r = tile.add %c, %c : {y}, {y} -> {y}
      return %r : {y}
    }}"""
    return source, p.replace("tensor", "memref")


def check(name, image, window, *how, element="f32", **more):
    source, whole_copy = program(name, image, window, *how, element=element, **more)
    x, w = kernels.random(rng, image, element), kernels.random(rng, window, element)
    if element == "f32":
        x[0, 0] = rng.choice(np.float32([0, -0.0, -1]), image[2:])
        x[-1, -1, 2, -1], x[0, 1, 0, 0] = np.nan, np.inf
    kernels.check(source, [x, w], kernels.run(source, [x, w], 1, "--target=reference")[0], targets=TARGETS)
    lowered = kernels.tool("tile-opt", "--tile-to-buffers", "--tile-gather-windows", source=source)
    assert whole_copy not in lowered, lowered


def check_in_place(name, image, window):
    source, _ = program(name, image, window, (1, 1), (1, 1), "0.0")
    source = source.replace("tile.add %c, %c", "tile.add %c, %x")
    assert "tile.in_place = array<i64: 0, 0>" in kernels.tool("tile-opt", "--tile-to-buffers", source=source)
    x, w = kernels.random(rng, image), kernels.random(rng, window)
    (expected,), _ = kernels.run(source, [x, w], 1, "--target=reference")
    with tempfile.TemporaryDirectory() as folder:
        kernels.tool("tile-compile", "-", "--target=host", "--emit=obj", "-o", f"{folder}/f.o", source=source)
        subprocess.run(["cc", "-shared", f"{folder}/f.o", "-lm", "-o", f"{folder}/f.so"], check=True)
        assert ctypes.CDLL(f"{folder}/f.so").f(*(ctypes.c_void_p(a.ctypes.data) for a in (x, w, x))) == 0
    assert not numerics.difference(x, expected), name


LOWEST = "0xFF800000"
check(DEPTHWISE, (2, 30, 13, 14), (30, 3, 3), (1, 1), (1, 1), "0.0", batch="?")
check(DEPTHWISE, (1, 6, 35, 41), (6, 5, 5), (1, 2), (2, 0), "0.5", stride=2)
check(MAX, (2, 40, 15, 17), (3, 3), (1, 1), (1, 1), LOWEST, stride=2, batch="?")
check(MAX, (1, 6, 37, 70), (2, 2), (0, 1), (1, 0), "-0.5", stride=2)
check(MAX, (1, 70, 9, 11), (3, 4), (6, 0), (2, 3), "-0.0", dilation=2)
check(MAX, (2, 9, 8, 21), (3, 3), (1, 1), (0, 2), "-7", stride=3, element="i8")
check("conv_2d_nchw_fchw", (1, 70, 37, 15), (9, 70, 3, 3), (1, 1), (1, 1), "0.0")
check("conv_2d_nchw_fchw", (2, 3, 21, 19), (9, 3, 5, 5), (3, 0), (2, 2), "1.5", stride=2, batch="?")
check_in_place(DEPTHWISE, (1, 30, 13, 14), (30, 3, 3))
check_in_place("conv_2d_nchw_fchw", (1, 70, 37, 15), (70, 70, 3, 3))
