# RUN: %python %s
"""Depthwise convolutions and poolings keep the bits of plain loops, also beside NaNs and infinities."""

import kernels
import numpy as np

rng = np.random.default_rng(0)
TARGETS = ["--target=host", "--target=neon --threads=2", "--vlen=128", "--vlen=512 --mtune=sifive-x280"]


def check(name, image, window, out, is_widened, stride=1, dilation=1):
    x, w = kernels.random(rng, image), kernels.random(rng, window)
    x[0, 0, 2, -1], x[0, 1, 3, 0] = np.nan, np.inf
    types = [f"tensor<{'x'.join(map(str, shape))}xf32>" for shape in (image, window, out)]
    source = f"""
    func.func @f(%x: {types[0]}, %w: {types[1]}, %y: {types[2]}) -> {types[2]} {{
      %start = arith.constant dense<-0.5> : {types[2]}
      %c = linalg.{name} {{strides = dense<{stride}> : vector<2xi64>,
                          dilations = dense<{dilation}> : vector<2xi64>}}
          ins(%x, %w : {types[0]}, {types[1]}) outs(%start : {types[2]}) -> {types[2]}
      %r = tile.sub %c, %y : {types[2]}, {types[2]} -> {types[2]}
      return %r : {types[2]}
    }}"""
    inputs = [x, w, kernels.random(rng, out)]
    kernels.check(source, inputs, kernels.run(source, inputs, 1, "--target=reference")[0], targets=TARGETS)
    lowered = kernels.tool("tile-opt", "--tile-to-buffers", "--tile-gather-windows", source=source)
    assert ("memref.collapse_shape" in lowered) == is_widened, lowered


check("depthwise_conv_2d_nchw_chw", (2, 5, 9, 11), (5, 3, 3), (2, 5, 7, 9), True)
check("depthwise_conv_2d_nchw_chw", (1, 3, 12, 20), (3, 3, 3), (1, 3, 8, 16), True, dilation=2)
check("pooling_nchw_sum", (1, 4, 8, 12), (3, 3), (1, 4, 6, 10), True)
check("pooling_nchw_max", (1, 4, 8, 12), (3, 3), (1, 4, 6, 10), False)
check("pooling_nchw_max", (1, 20, 9, 9), (3, 3), (1, 20, 4, 4), False, stride=2)
