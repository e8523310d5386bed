# RUN: %pytest %s
"""Loads, stores, grids and loops in @tile.jit."""

import runpy

import ml_dtypes
import numpy as np
import pytest
import tile

TARGETS = ["host", "rvv", "nvvm"]


@pytest.fixture
def twins(examples):
    def load(name, function, target):
        traced = runpy.run_path(examples / "python" / f"{name.replace('-', '_')}.py")[function]
        return tile.jit(traced.__wrapped__, target=target), tile.compile(examples / f"{name}.mlir")

    return load


@pytest.mark.parametrize("target", TARGETS)
def test_axpy_print(target, twins, capfd):
    for kernel in twins("axpy-print", "seventeen", target):
        kernel()
        assert capfd.readouterr().out == "[17 17 17 17] = tile(shape=(4), storage=register)\n"


@pytest.mark.parametrize("target", TARGETS)
def test_linear_and_blocked_matmul(target, twins, random):
    inputs = random(37, 21), random(21, 70), random(70)
    results = [kernel(*inputs) for kernel in twins("linear", "linear", target)]
    for kernel in twins("blocked-matmul", "blocked_linear", target):
        results.append(np.zeros((37, 70), np.float32))
        kernel(*inputs, results[-1])
    assert results[0].any() and len({result.tobytes() for result in results}) == 1


@pytest.mark.parametrize("target", TARGETS)
def test_dynamic_add(target, twins, random):
    a, b = (random(300, 70).astype(ml_dtypes.bfloat16) for _ in "ab")
    for kernel in twins("dynamic-add", "dynamic_add", target):
        for count in (0, 2):
            out = np.zeros_like(a)
            kernel(a, b, np.array([[count]], np.int32), out)
            assert (out[: 128 * count] == (a + b)[: 128 * count]).all() and not out[128 * count :].any()
        with pytest.raises(tile.Error, match=r"dynamic.add.\w+:\d+:\d+: count must be between"):
            kernel(a, b, np.array([[3]], np.int32), out)


def test_a_loop_carries_what_it_updates(random):
    @tile.jit
    def fold(x, count):
        first = total = x[0]
        steps = 0.0
        for row in tile.range(1, count):
            for _ in tile.range(row):
                total = total + x[row] * first
            steps = steps + x[row, 0]
        return total, steps

    x = random(6, 3)
    for count in (0, 2, 6):
        total, steps = fold(x, count)
        np.testing.assert_allclose(total, x[0] + sum(row * x[row] * x[0] for row in range(count)), atol=1e-5)
        np.testing.assert_allclose(steps, x[1:count, 0].sum() if count else 0, atol=1e-5)


def test_while_and_cond(random):
    @tile.jit
    def halve(x):
        small, count = tile.while_loop(lambda x, n: abs(x).max() > 1, lambda x, n: (x / 2, n + 1), (x, 0))
        return tile.cond(count > 2, lambda: small, lambda: -small), count

    for largest, count, sign in [(7, 3, 1), (3, 2, -1)]:
        result = halve(np.array([0.5, largest], np.float32))
        assert result[1] == count and result[0][1] == sign * largest / 2**count


def test_assignments_and_atomics_write_the_callers_arrays(random):
    @tile.jit
    def fill(x, out, total):
        out[1:, ::2] = x[0, :3]
        out[0] = 7
        out[2, 1] += x[1, 1]
        for row in tile.grid(x.shape[0]):
            tile.atomic_add(tile.load(x, (row, 4), (1, 4), pad=1), total)

    x, out, total = random(5, 6).round(), np.ones((4, 6), np.float32), np.zeros((1, 4), np.float32)
    expected = out.copy()
    expected[1:, ::2], expected[0], expected[2, 1] = x[0, :3], 7, 1 + x[1, 1]
    fill(x, out, total)
    assert (out == expected).all() and total.tolist() == [[*x[:, 4:].sum(0), 5, 5]]


def swaps(x):
    a, b = x, -x
    for _ in tile.range(x.shape[0]):
        a, b = b, a
    return a


def counts_in_python(x):
    count = 0
    for _ in tile.range(x.shape[0]):
        count += 1
    return x * count


def grows(x):
    total = 0.0
    for _ in tile.range(x.shape[0]):
        total = total + x
    return total


def breaks(x):
    for _ in tile.range(x.shape[0]):
        break
    return x


def leaks(x):
    for i in tile.grid(x.shape[0]):
        last = x[i]
    return last


def assigns_a_value(x):
    (x + 1)[0] = 1


@pytest.mark.parametrize(
    "function, message",
    [
        (swaps, "a changes in another way"),
        (counts_in_python, "count changes in another way"),
        (grows, "tile.zeros"),
        (breaks, "break"),
        (leaks, "made inside a loop"),
        (assigns_a_value, "only an array that the function was passed"),
    ],
)
def test_what_a_trace_would_get_wrong_is_refused(function, message, random):
    with pytest.raises(tile.Error, match=f"{__file__}:.*{message}"):
        tile.jit(function)(random(3))
