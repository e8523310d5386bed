"""Checks the derivatives of an f64 function named @f against each other and against differences."""

import re

import kernels
import numpy as np

HOST = "--target=host"
# One vector length is enough where the back end is not what is tested.
TARGETS = [target for target in kernels.TARGETS if target != "--vlen=1024"]
STEP = 1e-6


def derive(source, *passes):
    return kernels.tool("tile-opt", *(f"--tile-{name}" for name in passes), source=source)


def inner(xs, ys):
    return sum(float(np.sum(x * y)) for x, y in zip(xs, ys, strict=True))


def size(xs, ys):
    return 1e-3 + inner(map(np.abs, xs), map(np.abs, ys))


def check(source, inputs, results=1, written=(), added=(), options="", targets=TARGETS, seed=0):
    """@f writes the memrefs `written`, and only adds to those in `added`. Its results are all floats."""
    rng = np.random.default_rng(seed)
    inputs = [np.asarray(x) for x in inputs]
    source = derive(source, f"vjp=func=f {options}", "jvp=func=f")
    signature = re.search(r"@f\((.*?)\)(?: ->.*)? \{", source)[1].split("%")[1:]
    floats = [i for i, x in enumerate(inputs) if x.dtype == np.float64]
    buffers = [i for i in floats if "memref" in signature[i]]
    v = {i: rng.standard_normal(inputs[i].shape) for i in floats}

    def run(entry, arguments, count):
        return kernels.run(source, arguments, count, f"--entry={entry} {HOST}")[0]

    count = results + len(written)
    above, below = (
        run("f", [x + step * v[i] if i in v else x for i, x in enumerate(inputs)], count)
        for step in (STEP, -STEP)
    )
    slopes = [(a - b) / (2 * STEP) for a, b in zip(above, below)]

    outputs = run("f_jvp", inputs + list(v.values()), 2 * count)
    values = outputs[:results] + outputs[2 * results : results + count]
    tangents = outputs[results : 2 * results] + outputs[results + count :]
    for value, a, b in zip(values, above, below, strict=True):
        np.testing.assert_allclose(value, (a + b) / 2, rtol=1e-6, atol=1e-6)

    g = [rng.standard_normal(x.shape) for x in above]
    seeds = dict(zip(written, g[results:]))
    arguments = inputs + g[:results] + [seeds.get(i, np.zeros_like(inputs[i])) for i in buffers]
    gradients = run("f_vjp", arguments, len(floats) - len(added))
    order = [i for i in floats if i not in buffers] + [i for i in buffers if i not in added] + list(added)
    pairs = gradients + [seeds[i] for i in added], [v[i] for i in order]
    reverse, scale = inner(*pairs), size(*pairs) + size(g, tangents)
    assert abs(reverse - inner(g, tangents)) <= 1e-12 * scale, (reverse, inner(g, tangents))
    rounding = 1e-8 * size(g, above)
    assert abs(reverse - inner(g, slopes)) <= 1e-6 * scale + rounding, (reverse, inner(g, slopes))

    others = [target for target in targets if target != HOST]
    kernels.check(source, arguments, gradients, "--entry=f_vjp", others)
    kernels.check(source, inputs + list(v.values()), outputs, "--entry=f_jvp", others[:1])
