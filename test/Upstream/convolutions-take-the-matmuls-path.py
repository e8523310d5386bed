# RUN: %python %s
"""Windows are gathered in several blocks, one of them short, with the bits of plain loops."""

import subprocess

import kernels
import numpy as np

rng = np.random.default_rng(0)
TARGETS = ["--target=host", "--target=host --march=x86-64-v3 --threads=2", "--target=neon", "--vlen=256"]


def check(name, image, weights, out, stride=1, dilation=1, is_constant=True, batch=""):
    def tensor(shape, first=""):
        return f"tensor<{'x'.join(map(str, [first or shape[0], *shape[1:]]))}xf32>"

    x, w, y = (kernels.random(rng, shape) for shape in (image, weights, out))
    types = tensor(image, batch), tensor(weights), tensor(out, batch)
    count = f"vector<{int(name.split('_')[1][0])}xi64>"
    constant = f'%w = arith.constant dense<"0x{w.tobytes().hex()}"> : {types[1]}' * is_constant
    source = f"""
    func.func @f(%x: {types[0]}, %y: {types[2]}{f", %w: {types[1]}" * (not is_constant)}) -> {types[2]} {{
      {constant}
      %c = linalg.{name} {{strides = dense<{stride}> : {count}, dilations = dense<{dilation}> : {count}}}
          ins(%x, %w : {types[0]}, {types[1]}) outs(%y : {types[2]}) -> {types[2]}
      %r = tile.sub %c, %y : {types[2]}, {types[2]} -> {types[2]}
      return %r : {types[2]}
    }}"""
    inputs = [x, y] + [w] * (not is_constant)
    expected, _ = kernels.run(source, inputs, 1, "--target=reference --numerics=tile")
    kernels.check(source, inputs, expected, "--numerics=tile", TARGETS)
    lowered = kernels.tool("tile-opt", "--tile-to-buffers", "--tile-gather-windows", source=source)
    assert lowered.count("memref.alloc") > 0, name
    return source


check("conv_2d_nchw_fchw", (1, 120, 25, 15), (70, 120, 3, 3), (1, 70, 23, 13))
# Vectors run along these filters, and two groups of pixels are transposed on their way out.
turned = check("conv_2d_nchw_fchw", (1, 40, 19, 19), (80, 40, 3, 3), (1, 80, 17, 17))
report = subprocess.run(
    ["tile-compile", "-", "--target=neon", "--print-schedule"], input=turned, capture_output=True, text=True
).stderr
assert "transposed in squares" in report, report
check("conv_2d_nchw_fchw", (2, 3, 21, 39), (9, 3, 5, 5), (2, 9, 9, 18), stride=2, batch="?")
check("conv_2d_nchw_fchw", (1, 10, 9, 9), (16, 10, 1, 1), (1, 16, 5, 5), stride=2, is_constant=False)
check("conv_2d_nchw_fchw", (1, 2, 8, 38), (16, 2, 7, 3), (1, 16, 1, 12), stride=3)
check("conv_2d_nhwc_fhwc", (3, 33, 18, 90), (17, 3, 3, 90), (3, 29, 14, 17), dilation=2)
check("conv_2d_ngchw_gfchw", (1, 2, 4, 8, 9), (2, 8, 4, 3, 2), (1, 2, 8, 6, 8), is_constant=False)
check("conv_1d_ncw_fcw", (1, 300, 403), (8, 300, 3), (1, 8, 401))
