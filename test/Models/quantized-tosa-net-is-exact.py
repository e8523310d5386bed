# RUN: %python %s %root/docs/models.md
"""An i8 convolution, a layer repeated by a while_loop, and a cond_if, lowered by the manual's recipe."""

import re
import sys
from pathlib import Path

import kernels
import models
import numpy as np

BATCH, HEIGHT, WIDTH, COLOURS, CHANNELS = 3, 7, 10, 3, 11
INPUT_ZERO, HIDDEN_ZERO = -7, 5
RECIPE = re.search(r'--pass-pipeline="(.*?)"', Path(sys.argv[1]).read_text(), re.S)[1].replace("\\\n", "")

rng = np.random.default_rng(0)
filters = kernels.random(rng, (CHANNELS, 3, 3, COLOURS), "i8")
mixer = kernels.random(rng, (CHANNELS, 1, 1, CHANNELS), "i8")
bias = rng.integers(-5000, 5000, CHANNELS, "i4")
multipliers = rng.integers(2**30, 2**31, CHANNELS, "i4")
shifts = rng.integers(38, 41, CHANNELS, "i1")


def reference(images, repeats, rectify):
    def layer(x, weights, zero):
        windows = np.lib.stride_tricks.sliding_window_view(x.astype("i8") - zero, weights.shape[1:3], (1, 2))
        sums = np.einsum("nhwcij,fijc->nhwf", windows, weights) + bias
        scaled = (sums * multipliers + 2 ** (shifts.astype("i8") - 1)) >> shifts
        return np.clip(scaled + HIDDEN_ZERO, -128, 127).astype("i1")

    x = layer(images, filters, INPUT_ZERO)
    for _ in range(repeats):
        x = layer(x, mixer, HIDDEN_ZERO)
    return np.maximum(x, HIDDEN_ZERO) if rectify else x


def net(*inputs):
    m = models.Model(*inputs)
    images, repeats, rectify = m.arguments
    shape = (images.shape[0], HEIGHT - 2, WIDTH - 2, CHANNELS)

    def tosa(op, inputs, attributes, shape, element):
        names, types = models.operands(*inputs).split(" : ")
        return m.op(f"tosa.{op} {names} {{{attributes}}} : ({types}) -> $type", shape, element)

    def constant(values, shape, element):
        return m.op(f'"tosa.const"() {{values = {values} : $type}} : () -> $type', shape, element)

    def weight(array):
        return constant(m.resource(array), array.shape, models.ELEMENTS[array.dtype])

    def zero_point(value, element="i8"):
        return constant(f"dense<{value}>", [1], element)

    def layer(x, weights, zero):
        inputs = [x, weight(weights), weight(bias), zero_point(zero), zero_point(0)]
        steps = "stride = array<i64: 1, 1>, dilation = array<i64: 1, 1>, pad = array<i64: 0, 0, 0, 0>"
        sums = tosa("conv2d", inputs, f"{steps}, acc_type = i32", shape, "i32")
        scale = [weight(multipliers), weight(shifts)]
        mode = """scale32 = true, rounding_mode = SINGLE_ROUND, per_channel = true,
                  input_unsigned = false, output_unsigned = false"""
        return tosa(
            "rescale", [sums, *scale, zero_point(0, "i32"), zero_point(HIDDEN_ZERO)], mode, shape, "i8"
        )

    first, one = layer(images, filters, INPUT_ZERO), constant("dense<1>", (), "i32")
    state, left = first._replace(name="%state"), repeats._replace(name="%left")
    types = f"({state.type}, {left.type})"
    m.lines.append(f"%last, %none = tosa.while_loop (%state = {first.name}, %left = {repeats.name})")
    m.lines.append(f": {types} -> {types} {{")
    m.lines.append(f"tosa.yield {models.operands(tosa('greater_equal', [left, one], '', (), 'i1'))}")
    m.lines.append(f"}} do {{ ^bb0(%state: {state.type}, %left: {left.type}):")
    carried = layer(state, mixer, HIDDEN_ZERO), tosa("sub", [left, one], "", (), "i32")
    m.lines.append(f"tosa.yield {models.operands(*carried)} }}")

    last = first._replace(name="%last")
    result = m.op(f"tosa.cond_if {models.operands(rectify)} -> $type {{", shape, "i8")
    clamped = tosa("clamp", [last], f"min_val = {HIDDEN_ZERO} : i8, max_val = 127 : i8", shape, "i8")
    m.lines.append(f"tosa.yield {models.operands(clamped)} }} else {{ tosa.yield {models.operands(last)} }}")
    return kernels.tool("mlir-opt", f"--pass-pipeline={RECIPE}", source=m.text(result))


images = kernels.random(rng, (BATCH, HEIGHT, WIDTH, COLOURS), "i8")
for rows, repeats, rectify in ((BATCH, 3, False), (BATCH, 0, True), (1, 2, True)):
    inputs = [images[:rows], np.array(repeats, "i4"), np.array(rectify)]
    expected = reference(*inputs)
    assert len(np.unique(expected)) > 30, "the scales must neither saturate nor flatten the result"
    kernels.check(net(*inputs), inputs, [expected], "--numerics=tile", ["--target=all --vlen=128"])
