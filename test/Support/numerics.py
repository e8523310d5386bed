"""docs/numerics.md in NumPy. It shares no code with the compiler."""

from fractions import Fraction

import numpy as np

np.seterr(all="ignore")

BF16 = np.dtype("V2")
TYPES = {
    "f16": np.dtype("f2"),
    "bf16": BF16,
    "f32": np.dtype("f4"),
    "f64": np.dtype("f8"),
    "i8": np.dtype("i1"),
    "i16": np.dtype("i2"),
    "i32": np.dtype("i4"),
    "i64": np.dtype("i8"),
}
# With the types that only upstream ops take.
ALL_TYPES = TYPES | {"i1": np.dtype("?"), "index": np.dtype("i8")}
ALL_TYPES |= {f"ui{8 * size}": np.dtype(f"u{size}") for size in (1, 2, 4, 8)}
NAMES = {dtype: name for name, dtype in TYPES.items()}
# The significant bits of each float type, and the exponents of its normal numbers as frexp gives them.
FORMATS = {"f16": (11, -13, 16), "bf16": (8, -125, 128), "f32": (24, -125, 128), "f64": (53, -1021, 1024)}


def is_float(dtype):
    return np.dtype(dtype).kind in "fV"


def compute(x):
    """The values in the type that arithmetic on them is done in."""
    x = np.asarray(x)
    if x.dtype == BF16:
        return np.asarray(x.view("u2").astype("u4") * np.uint32(65536)).view("f4")
    return x.astype("f4") if x.dtype == "f2" else x


def _to_bf16(x):
    bits = np.asarray(x, "f4").view("u4").astype("i8")
    kept, dropped = np.divmod(bits, 65536)
    up = (dropped > 32768) | ((dropped == 32768) & (kept % 2 == 1))
    return np.asarray(np.where(np.isnan(x), 0x7FC0, kept + up)).astype("u2").view(BF16)


def cast(x, dtype):
    x, dtype = compute(x), np.dtype(dtype)
    if dtype == BF16:
        return _to_bf16(x.astype("f4"))
    if dtype == "f2":
        return x.astype("f4").astype("f2")
    if is_float(dtype) or not is_float(x.dtype):
        return x.astype(dtype)
    limits, wide = np.iinfo(dtype), np.nan_to_num(x.astype("f8"))
    above, below = wide >= float(limits.max + 1), wide <= limits.min
    inside = np.where(above | below, 0, wide).astype(dtype)
    return np.select([above, below], np.array([limits.max, limits.min], dtype), inside).astype(dtype)


def accumulator(dtype):
    if is_float(dtype):
        return compute(np.zeros((), dtype)).dtype
    return np.promote_types(dtype, "i4")


def exact_fma(a, b, c):
    """On Python's floats, slowly."""
    if not (np.isfinite(a) and np.isfinite(b)):
        return a * b + c
    if not np.isfinite(c):
        return c
    exact = Fraction(a) * Fraction(b) + Fraction(c)
    if exact == 0:
        return a * b + c
    try:
        return float(exact)
    except OverflowError:
        return np.inf if exact > 0 else -np.inf


def _two_sum(a, b):
    """The rounded sum, and what it lacks."""
    total = a + b
    part = total - a
    return total, (a - (total - part)) + (b - part)


def _sum_to_odd(a, b):
    """An inexact sum takes its odd neighbour, so that a later, coarser rounding is right."""
    total, error = map(np.asarray, _two_sum(a, b))
    inexact, bits = np.abs(error) > 0, total.view("i8")
    return np.asarray((bits - (inexact & ((error.view("i8") ^ bits) < 0))) | inexact).view("f8")


def _halves(x):
    scaled = x * (2.0**27 + 1)
    high = scaled - (scaled - x)
    return high, x - high


def _fma64(a, b, c):
    """Boldo and Melquiond's emulation, with fractions wherever it could overflow or underflow."""
    product, (a_high, a_low), (b_high, b_low) = a * b, _halves(a), _halves(b)
    rest = a_low * b_low - (((product - a_high * b_high) - a_low * b_high) - a_high * b_low)
    total, error = _two_sum(c, product)
    is_plain = (a == 0) | (b == 0) | ~np.isfinite(a) | ~np.isfinite(b)
    result = np.where(is_plain, total, np.where(np.isfinite(c), total + _sum_to_odd(rest, error), c))
    is_extreme = (np.abs(product) < 1e-270) | (np.maximum(np.abs(product), np.abs(c)) > 1e290)
    redo = ~is_plain & np.isfinite(c) & (is_extreme | (np.abs(a) > 1e290) | (np.abs(b) > 1e290))
    if redo.any():
        result[redo] = list(map(exact_fma, *(x[redo].tolist() for x in np.broadcast_arrays(a, b, c))))
    return result


def fma(a, b, c):
    """a * b + c in c's type, rounded once."""
    a, b = cast(a, c.dtype), cast(b, c.dtype)
    if not is_float(c.dtype):
        return np.asarray(a * b + c)
    if c.dtype == "f8":
        return _fma64(a, b, c)
    return _sum_to_odd(a.astype("f8") * b.astype("f8"), c.astype("f8")).astype("f4")


def _extremum(a, b, sign):
    if not is_float(a.dtype):
        return np.maximum(a, b) if sign > 0 else np.minimum(a, b)
    zero_wins = (a == b) & (np.copysign(1, a) == sign)
    return np.where(np.isnan(b) | (sign * a > sign * b) | zero_wins, a, b)


_BINARY = {
    "add": np.add,
    "sub": np.subtract,
    "mul": np.multiply,
    "div": np.divide,
    "max": lambda a, b: _extremum(a, b, 1),
    "min": lambda a, b: _extremum(a, b, -1),
}


def binary(name, a, b):
    return cast(_BINARY[name](compute(a), compute(b)), np.asarray(a).dtype)


def relu(a):
    return binary("max", a, np.zeros((), a.dtype))


def axpy(alpha, src, dest):
    shape = np.broadcast_shapes(src.shape, dest.shape)
    target = (1,) * (len(shape) - dest.ndim) + dest.shape
    terms, result = np.broadcast_to(compute(src), shape), compute(dest).reshape(target)
    for at in np.ndindex(*(1 if a == b else a for a, b in zip(shape, target))):
        part = tuple(slice(None) if a == b else slice(i, i + 1) for i, a, b in zip(at, shape, target))
        result = fma(alpha, terms[part], result)
    return cast(result.reshape(dest.shape), dest.dtype)


def matmul(a, b, acc=None):
    shape = np.broadcast_shapes(a.shape[:-2], b.shape[:-2]) + (a.shape[-2], b.shape[-1])
    result = np.zeros(shape, accumulator(a.dtype))
    if acc is not None:
        result[...] = acc
    a, b = compute(a), compute(b)
    for k in range(a.shape[-1]):
        result = fma(a[..., k : k + 1], b[..., k : k + 1, :], result)
    return result


def _scale(x, least):
    """The power of two that a term is aligned by."""
    return np.where(x == 0, 0, np.ldexp(0.5, np.maximum(np.frexp(x)[1], least)))


def tensor_core_matmul(family, a, b, acc=None):
    group, fraction_bits, floor = {"ampere": (8, 24, -132), "hopper": (16, 25, -133)}[family]
    least, result = FORMATS[NAMES[a.dtype]][1], matmul(a[..., :0], b[..., :0, :], acc)
    a, b = compute(a).astype("f8"), compute(b).astype("f8")
    for first in range(0, a.shape[-1], group):
        terms = [result.astype("f8")]
        top = np.maximum(_scale(terms[0], -125), 2.0**floor)
        for k in range(first, min(first + group, a.shape[-1])):
            x, y = a[..., k : k + 1], b[..., k : k + 1, :]
            terms.append(x * y)
            top = np.maximum(top, _scale(x, least) * _scale(y, least))
        unit, plain = top * 2.0**-fraction_bits, sum(terms)
        total = sum(np.trunc(term / unit) for term in terms) * unit
        unit = np.maximum(_scale(total, -125) * 2.0**-23, 2.0**-149)
        result = np.where(np.isfinite(plain), np.trunc(total / unit) * unit, plain).astype("f4")
    return result


def _in_lanes(a, b, dtype):
    """Contracts the last axis in the lane order."""
    sums = []
    for first in range(0, max(a.shape[-1], 1), 4096):
        lanes = np.zeros(a.shape[:-1] + (64,), dtype)
        for i in range(first, min(first + 4096, a.shape[-1]), 64):
            x, y = a[..., i : i + 64], b[..., i : i + 64]
            lanes[..., : x.shape[-1]] = fma(x, y, lanes[..., : x.shape[-1]])
        for half in (32, 16, 8, 4, 2, 1):
            lanes[..., :half] += lanes[..., half : 2 * half]
        sums.append(lanes[..., 0])
    if len(sums) == 1:
        return np.asarray(sums[0])
    sums = np.stack(sums, -1)
    return _in_lanes(sums, np.ones_like(sums), dtype)


def dot(a, b, axis=None):
    dtype = accumulator(a.dtype)
    a, b = np.broadcast_arrays(compute(a), compute(b))
    if axis is None:
        return _in_lanes(a.ravel(), b.ravel(), dtype)
    if axis == a.ndim - 1:
        return _in_lanes(a, b, dtype)
    a, b = np.moveaxis(a, axis, 0), np.moveaxis(b, axis, 0)
    result = np.zeros(a.shape[1:], dtype)
    for x, y in zip(a, b):
        result = fma(x, y, result)
    return result


def total(a, axis=None):
    return dot(a, cast(np.ones(()), a.dtype), axis)


def _along(x, axis):
    return compute(x).reshape(-1) if axis is None else np.moveaxis(compute(x), axis, 0)


def extreme(name, x, axis=None):
    """tile.amax for "max", and tile.amin for "min"."""
    rows = _along(x, axis)
    if len(rows) == 0:
        limits = (-np.inf, np.inf) if is_float(x.dtype) else (np.iinfo(x.dtype).min, np.iinfo(x.dtype).max)
        return cast(np.full(rows.shape[1:], limits[name == "min"], rows.dtype), x.dtype)
    while len(rows) > 1:
        half = (len(rows) + 1) // 2
        rows = _BINARY[name](rows[:half], rows[-half:])
    return cast(rows[0], x.dtype)


def place_of(name, x, axis=None):
    rows, best = _along(x, axis), compute(extreme(name, x, axis))
    return np.asarray(((rows == best) & (np.signbit(rows) == np.signbit(best))).argmax(axis=0), "i8")


def _scan(x):
    length = x.shape[-1]
    place, x = np.arange(length), x.copy()
    for distance in 2 ** np.arange(6):
        moves = place[place % 64 >= distance]
        x[..., moves] = x[..., moves] + x[..., moves - distance]
    if length > 64:
        carries = _scan(x[..., np.minimum(place[::64] + 63, length - 1)])
        x[..., 64:] += carries[..., place[64:] // 64 - 1]
    return x


def cumsum(x, axis):
    x = cast(x, accumulator(x.dtype))
    return _scan(x) if axis == x.ndim - 1 else np.add.accumulate(x, axis, x.dtype)


def _overlap(buffer, offsets, shape):
    """The slices of the buffer and of the tile that a window has in common."""
    ranges = [
        (min(max(-o, 0), n), min(max(size - o, 0), n)) for o, n, size in zip(offsets, shape, buffer.shape)
    ]
    in_buffer = tuple(slice(a + o, b + o) if a < b else slice(0) for (a, b), o in zip(ranges, offsets))
    return in_buffer, tuple(slice(a, b) for a, b in ranges)


def load(buffer, offsets, shape, padding=None):
    tile = np.zeros(shape, buffer.dtype) if padding is None else np.full(shape, padding, buffer.dtype)
    in_buffer, in_tile = _overlap(buffer, offsets, shape)
    tile[in_tile] = buffer[in_buffer]
    return tile


def repeats_elements(view):
    """False only if each index has an element of its own."""
    reach = 0
    for stride, n in sorted((abs(stride), n) for stride, n in zip(view.strides, view.shape) if n > 1):
        if stride <= reach:
            return view.size > 0
        reach += stride * (n - 1)
    return False


def store(tile, buffer, offsets, adds=False):
    """In row-major order, which shows where the buffer repeats an element."""
    in_buffer, in_tile = _overlap(buffer, offsets, tile.shape)
    window, tile = buffer[(*in_buffer, ...)], tile[(*in_tile, ...)].copy()
    for at in np.ndindex(window.shape) if repeats_elements(window) else [...]:
        window[at] = window[at] + tile[at] if adds else tile[at]


def difference(got, want):
    """Where two arrays differ, in words, or an empty string. All NaNs are equal."""
    got, want = np.asarray(got), np.asarray(want)
    if (got.shape, got.dtype) != (want.shape, want.dtype):
        return f"got {got.dtype}{got.shape}, want {want.dtype}{want.shape}"
    x, y = compute(got), compute(want)
    wrong = np.argwhere(~(((x == y) & (np.signbit(x) == np.signbit(y))) | (np.isnan(x) & np.isnan(y))))
    if len(wrong) == 0:
        return ""
    at = tuple(wrong[0])
    return f"{len(wrong)} of {x.size} differ; at {at} got {x[at]!r}, want {y[at]!r}"


def excess_error(got, exact, ulps):
    """Where floats are more than `ulps` from values of a higher precision, in words, or an empty string."""
    digits, lowest, highest = FORMATS[NAMES[got.dtype]]
    x, limit = compute(got).astype(np.longdouble), np.ldexp(np.longdouble(1), highest)
    # An infinity counts as the next number after the greatest.
    near_x, near_exact = np.clip(x, -limit, limit), np.clip(exact, -limit, limit)
    exponent = np.where(exact == 0, lowest, np.clip(np.frexp(near_exact)[1], lowest, highest))
    error = np.ldexp(np.abs(near_x - near_exact), digits - exponent)
    is_near = (error <= ulps) & ((x != exact) | (np.signbit(x) == np.signbit(exact)))
    wrong = np.argwhere(~(is_near | np.isnan(x) & np.isnan(exact)))
    if len(wrong) == 0:
        return ""
    at = tuple(wrong[0])
    return (
        f"{len(wrong)} of {x.size} are off; at {at} got {x[at]!r}, want {exact[at]!r} ({error[at]:.1f} ulp)"
    )
