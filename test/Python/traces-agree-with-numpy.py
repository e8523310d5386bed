# RUN: %pytest %s
"""@tile.jit on whole arrays, with static and with dynamic extents."""

import ml_dtypes
import numpy as np
import pytest
import tile

# Each takes NumPy or tile, two matrices of 4 by 6, and integers of that shape.
CASES = {
    "arithmetic": lambda m, x, y, n: (
        x + y[0],
        2 - x,
        x * y[:, :1],
        1 / x,
        -x,
        abs(x),
        x**2,
        abs(x) ** y,
        x % y,
        x // y,
    ),
    "integers": lambda m, x, y, n: (
        n // 3,
        n % -3,
        n / 2,
        n**3,
        -n,
        n << 2,
        n >> 1,
        ~n,
        n & 5 | 8 ^ n,
        n * x,
        n + 0.5,
    ),
    "math": lambda m, x, y, n: (
        m.exp(x),
        m.tanh(x),
        m.sqrt(abs(x)),
        m.sin(x),
        m.arctan2(x, y[0]),
        m.floor(x),
        m.sign(x),
    ),
    "masks": lambda m, x, y, n: (
        x < y,
        (x > 0) & ~(y[0] > 0),
        m.where(n > 0, x, 0),
        (x > 0).T,
        (x > 0).sum(),
        (x > 0).any(1),
        m.clip(x, -1, 1),
    ),
    "sums": lambda m, x, y, n: (
        x.sum(),
        x.sum(0),
        x.mean(-1, keepdims=True),
        x.var(1),
        x.cumsum(1),
        x[None].sum((0, 2)),
    ),
    "extremes": lambda m, x, y, n: (
        x.max(),
        x.min(0),
        x.argmax(1),
        n.argmin(),
        m.maximum(x, 0),
        x.max(keepdims=True),
    ),
    "products": lambda m, x, y, n: (
        x @ y.T,
        x @ y[0],
        x[:, 0] @ y,
        m.dot(x[0], y[0]),
        m.outer(x[0], y[1]),
        x[None] @ y.T,
    ),
    "slices": lambda m, x, y, n: (
        x[1],
        x[-1, 2],
        x[1:, :-2],
        x[::2, 1::3],
        x[::-1],
        x[..., None],
        x[None, 2],
        x[:, 9:],
        x[-9:2, 4:1:-2],
    ),
    "indices": lambda m, x, y, n: (
        x[n % 4],
        x[:, n[0] % 6 - 6],
        x[[0, 2]],
        x[n[0, 0] % 4],
        m.take(x, n % 24),
    ),
    "reshapes": lambda m, x, y, n: (
        x.reshape(-1),
        x.reshape(2, -1, 3),
        x.reshape(x.shape[1], x.shape[0]),
        x.reshape(24),
        x[:, None].squeeze(1),
    ),
    "layouts": lambda m, x, y, n: (
        x.reshape(2, 3, 4).transpose(2, 0, 1),
        m.concatenate([x, y[:2]]),
        m.stack([x, n], -1),
        m.broadcast_to(x[0], (3, 6)),
    ),
    "creation": lambda m, x, y, n: (
        m.zeros_like(n),
        m.arange(x.shape[1]),
        m.arange(x.shape[0], 0, -2),
        m.ones(x.shape, x.dtype),
        x * np.arange(6, dtype=np.float32),
    ),
    "casts": lambda m, x, y, n: (
        x.astype(np.float16),
        x.astype(int),
        n.astype(np.uint8),
        n.astype(np.uint8) / 2,
        n.astype(bool),
        x / x.shape[0],
    ),
    "numpy's own": lambda m, x, y, n: (
        np.exp(x),
        np.sum(x, axis=1),
        np.float32(2) * x,
        np.concatenate([x, y], axis=1),
        np.max(x),
    ),
}


@pytest.mark.parametrize("dynamic", [True, False])
@pytest.mark.parametrize("name", CASES)
def test_values_and_types_are_numpys(name, dynamic, random):
    x, y = random(4, 6), random(4, 6)
    n = (random(4, 6) * 9).astype(np.int32)
    traced = tile.jit(lambda x, y, n: CASES[name](tile, x, y, n), dynamic=dynamic, target="reference")
    expected = CASES[name](np, x, y, n)
    for position, (got, wanted) in enumerate(zip(traced(x, y, n), expected, strict=True)):
        np.testing.assert_allclose(
            got, wanted, rtol=1e-5, atol=1e-6, strict=True, err_msg=f"result {position}"
        )
    assert ("?x?" in traced.mlir) == dynamic


def test_one_trace_serves_all_sizes_until_python_uses_one(random):
    traces = []

    @tile.jit
    def rows(x, scale=2.0, *, count):
        total = sum(x[row] for row in range(x.shape[0])) * scale + count
        traces.append(x)
        return {"total": total, "width": [x.shape[1], None]}

    for shape, scale, count in [((3, 5), 2.0, 1), ((3, 9), 0.5, 7), ((2, 9), 2.0, 1)]:
        x = random(*shape)
        result = rows(x, scale, count=count)
        np.testing.assert_allclose(result["total"], x.sum(0) * scale + count, atol=1e-6)
        assert result["total"].dtype == np.float32 and result["width"] == [shape[1], None]
    assert len(traces) == 2


def test_numbers_and_constants_that_python_uses_get_a_trace_each(random):
    @tile.jit
    def reduce(x, axis, how):
        return getattr(x, how)(axis)

    x = random(3, 4)
    for axis, how in [(0, "max"), (1, "max"), (0, "min"), (0, "max")]:
        assert (reduce(x, axis, how) == getattr(x, how)(axis)).all()


def test_an_extent_of_one_broadcasts(random):
    add = tile.jit(lambda x, y: x + y)
    for shape in [(3, 4), (1, 4), (3, 1), (4,), ()]:
        x, y = random(3, 4), random(*shape)
        assert (add(x, y) == x + y).all()
    with pytest.raises(
        tile.Error, match=r"(?s)numpy.py:\d+.*differ: 3 and 2.*x \+ y.*argument 'y' has shape \(2, 4\)"
    ):
        add(random(3, 4), random(2, 4))


def test_a_slice_of_fixed_size_broadcasts_and_still_takes_short_arrays(random):
    ends = tile.jit(lambda x: (x - x[-1:], x[1:4]))
    for length in (6, 3, 0, 9):
        x = random(length)
        assert all(map(np.array_equal, ends(x), ends.__wrapped__(x)))


def test_bfloat16_rounds_each_op(random):
    x = random(50).astype(ml_dtypes.bfloat16)
    got = tile.jit(lambda x: x * x + 0.3)(x)
    assert got.dtype == x.dtype and (got == x * x + x.dtype.type(0.3)).all()


@pytest.mark.parametrize(
    "body, message",
    [
        (lambda x: x if x.sum() > 0 else -x, "Python cannot know the value.*tile.where"),
        (lambda x: x.reshape(3, 2) + x.reshape(2, 3), r"cannot broadcast the shapes \(3, 2\) and \(2, 3\)"),
        (lambda x: x.sum(2), "axis 2 is out of range"),
        (lambda x: x[x > 0], "for a mask, use tile.where"),
        (lambda x: np.linalg.inv(x), "Tile has no numpy.inv"),
        (lambda x: x.sort(), "AttributeError"),
        (lambda x: x[x.shape[0]], "outside"),
        (lambda x: x.reshape(4, -1), "expand_shape"),
    ],
)
def test_errors_point_at_the_python_line(body, message, random):
    with pytest.raises(
        tile.Error, match=f"(?s)^{__file__}:{body.__code__.co_firstlineno}:.*{message}.*lambda x"
    ):
        tile.jit(body)(random(2, 3))


def test_functions_need_a_trace(random):
    with pytest.raises(tile.Error, match="only inside a function that has @tile.jit"):
        tile.relu(random(3))


def test_derivatives_agree_with_each_other_and_with_numpy(random):
    @tile.jit
    def layer(x, w, b):
        return tile.relu(x @ w + b)

    x, w, b, cotangent = random(5, 4), random(4, 3), random(3), random(5, 3)
    kept = cotangent * (x @ w + b > 0)
    gradients = tile.vjp(layer)(x, w, b, cotangent)
    for got, wanted in zip(gradients, (kept @ w.T, x.T @ kept, kept.sum(0)), strict=True):
        np.testing.assert_allclose(got, wanted, atol=1e-5)
    assert (tile.vjp(layer, wrt=1)(x, w, b, cotangent) == gradients[1]).all()
    direction = random(4, 3)
    y, tangent = tile.jvp(layer, wrt=[1])(x, w, b, direction)
    assert (y == layer(x, w, b)).all()
    np.testing.assert_allclose((tangent * cotangent).sum(), (gradients[1] * direction).sum(), rtol=1e-4)
    with pytest.raises(tile.Error, match="takes 4 arguments, but got 3.*cotangent"):
        tile.vjp(layer)(x, w, b)


def test_derivatives_compose_and_never_miss_a_number(random):
    cube = tile.jit(lambda x, scale: (x * x * x).sum() * scale)
    x = random(5)
    _, curvature = tile.jvp(tile.vjp(cube, wrt=0), wrt=0)(x, 2.0, 1.0, np.ones_like(x))
    np.testing.assert_allclose(curvature, 12 * x, rtol=1e-5)
    np.testing.assert_allclose(tile.vjp(cube)(x, 2.0, 1.0)[1], (x**3).sum(), rtol=1e-5)
    with pytest.raises(tile.Error, match="by argument 1.*Python has used"):
        tile.vjp(tile.jit(lambda x, scale: x * float(scale)))(x, 2.0, x)
