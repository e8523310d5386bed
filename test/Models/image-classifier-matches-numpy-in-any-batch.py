# RUN: %python %s
"""A convolutional net: uint8 pixels go in, and a score for each class comes out."""

import kernels
import models
import numpy as np

BATCH, HEIGHT, WIDTH, COLOURS, CHANNELS, CLASSES = 3, 19, 27, 3, 5, 11

rng = np.random.default_rng(0)
filters, depthwise = kernels.random(rng, (CHANNELS, COLOURS, 3, 3)), kernels.random(rng, (CHANNELS, 3, 3))
mean, variance, gain, shift = rng.uniform(0.5, 1.5, (4, CHANNELS, 1, 1)).astype("f4")
classes, bias = kernels.random(rng, (CLASSES, CHANNELS)), kernels.random(rng, (CLASSES,))


def reference(pixels):
    def windows(x, size, stride):
        return np.lib.stride_tricks.sliding_window_view(x, (size, size), (2, 3))[:, :, ::stride, ::stride]

    x = np.pad(pixels.transpose(0, 3, 1, 2) / 255, [(0, 0), (0, 0), (1, 1), (1, 1)])
    x = np.einsum("nchwij,fcij->nfhw", windows(x, 3, 2), filters)
    x = np.maximum((x - mean) / np.sqrt(variance + 1e-5) * gain + shift, 0)
    x = windows(x, 2, 2).max((4, 5))
    x = np.einsum("nchwij,cij->nchw", windows(x, 3, 1), depthwise)
    return x.mean((2, 3)) @ classes.T + bias


def classifier(*inputs):
    m = models.Model(*inputs)

    def slide(op, x, window, stride, start="0.0"):
        extents = [(n - k) // stride + 1 for n, k in zip(x.shape[2:], window.shape[-2:])]
        steps = f"{{dilations = dense<1> : vector<2xi64>, strides = dense<{stride}> : vector<2xi64>}}"
        return m.named(f"{op} {steps}", [x, window], m.fill(start, (x.shape[0], CHANNELS, *extents)))

    widen = """%byte = builtin.unrealized_conversion_cast %a : ui8 to i8
               %y = arith.uitofp %byte : i8 to f32"""
    x = m.map("arith.divf", m.transpose(m.generic("ijkl->ijkl", m.arguments, widen), 0, 3, 1, 2), "255.0")
    pad = f"""tensor.pad {x.name} low[0, 0, 1, 1] high[0, 0, 1, 1] {{
              ^bb0(%i: index, %j: index, %k: index, %l: index):
                tensor.yield {m.scalar("0.0")} : f32
              }} : {x.type} to $type"""
    x = slide("conv_2d_nchw_fchw", m.op(pad, (*x.shape[:2], HEIGHT + 2, WIDTH + 2)), m.weight(filters), 2)

    scale = m.map("math.rsqrt", m.map("arith.addf", m.weight(variance), "1.0e-5"))
    x = m.map("arith.mulf", m.map("arith.subf", x, m.weight(mean)), scale)
    x = m.map("arith.addf", m.map("arith.mulf", x, m.weight(gain)), m.weight(shift))
    x = m.map("arith.maximumf", x, "0.0")

    x = slide("pooling_nchw_max", x, m.empty((2, 2)), 2, start="0xFF800000")
    x = slide("depthwise_conv_2d_nchw_chw", x, m.weight(depthwise), 1)
    rows, columns = x.shape[2:]
    x = slide("pooling_nchw_sum", x, m.empty((rows, columns)), 1)
    x = m.merge(m.merge(m.map("arith.divf", x, f"{rows * columns}.0"), 2), 1)
    return m.text(m.map("arith.addf", m.matmul(x, m.transpose(m.weight(classes), 1, 0)), m.weight(bias)))


pixels = rng.integers(256, size=(BATCH, HEIGHT, WIDTH, COLOURS), dtype="u1")
models.check(classifier, [pixels], reference(pixels))
