"""Writes the operators of models that are measured, besides matmuls."""

from .kernels import Kernel, Tensor, example, function


def on_rows(name: str, x: Tensor, out: Tensor, *ops: str) -> Kernel:
    """In the ops, $x and $out stand for the two types."""
    given, result = x.type(static=True), out.type(static=True)
    typed = (op.replace("$x", given).replace("$out", result) for op in ops)
    return Kernel(function(name, {"x": given}, result, *typed), (x.input,), x.size, x.bytes, out.bytes)


def softmax(m: int, n: int) -> Kernel:
    x = Tensor((m, n))
    return Kernel(example("softmax"), (x.input,), x.size, x.bytes, x.bytes)


def attention(tokens: int, width: int) -> Kernel:
    x = Tensor((tokens, width))
    return Kernel(example("attention"), (*[x.input] * 3, "0.125"), 2 * tokens * x.size, 3 * x.bytes, x.bytes)


def rms_norm(m: int, n: int) -> Kernel:
    x, column = Tensor((m, n)), Tensor((m, 1)).type(static=True)
    return on_rows(
        "rmsNorm",
        x,
        x,
        f"%count = arith.constant {n}.0 : f32",
        f"%squares = tile.dot %x, %x axis 1 keep : $x, $x -> {column}",
        f"%mean = tile.div %squares, %count : {column}, f32 -> {column}",
        f"%factor = math.rsqrt %mean : {column}",
        f"tile.mul %x, %factor : $x, {column} -> $x",
    )


def erf(n: int) -> Kernel:
    return on_rows("errorFunction", Tensor((n,)), Tensor((n,)), "math.erf %x : $x")


def row_maxima(m: int, n: int) -> Kernel:
    return on_rows("rowMaxima", Tensor((m, n)), Tensor((m,)), "tile.amax %x axis 1 : $x -> $out")


def transpose(m: int, n: int) -> Kernel:
    return on_rows("turn", Tensor((m, n)), Tensor((n, m)), "tile.transpose %x : $x -> $out")


def windows(op: str, image: Tensor, weights: Tensor, out: Tensor, steps: int, stride: int = 1) -> Kernel:
    x, w, r = (each.type(static=True) for each in (image, weights, out))
    source = function(
        "slide",
        {"x": x, "w": w},
        r,
        f"%start = arith.constant dense<0.0> : {r}",
        f"linalg.{op} {{strides = dense<{stride}> : vector<2xi64>}} ins(%x, %w : {x}, {w}) "
        f"outs(%start : {r}) -> {r}",
    )
    loaded = image.bytes + weights.bytes
    return Kernel(source, (image.input, weights.input), steps * out.size, loaded, out.bytes)
