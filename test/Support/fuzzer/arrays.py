"""Random contents for inputs."""

import kernels
import numerics
import numpy as np

SPECIAL = [0.0, -0.0, np.inf, -np.inf, np.nan, 1.0, -1.0, 0.5, 2.5, 127.5, -129.0, 2.0**31, -(2.0**63)]
# The least subnormal, the least normal and the greatest number of each type.
SPECIAL += [6e-8, 6.1e-5, 65504.0, 1e-45, -1e-40, 1.1754944e-38, 3.4e38, 5e-324, 2.3e-308, 1.79e308]
LEAST_NORMAL = {"f16": 2.0**-14, "bf16": 2.0**-126, "f32": 2.0**-126, "f64": 2.0**-1022}


def small_integers(rng, shape, element):
    return np.asarray(numerics.cast(rng.integers(-4, 5, shape), numerics.TYPES[element]))


def random(rng, shape, element):
    """Mostly ordinary numbers, since a NaN or an infinity hides the rounding of all that it meets."""
    dtype, style = numerics.TYPES[element], rng.random()
    array = kernels.random(rng, shape, element)
    if style < 0.6:
        return np.asarray(array)
    if style < 0.68:
        return small_integers(rng, shape, element)
    if not numerics.is_float(dtype):
        special = rng.choice([0, 1, -1, np.iinfo(dtype).min, np.iinfo(dtype).max], shape).astype(dtype)
        return np.where(rng.random(shape) < 0.3, special, array)
    if style < 0.72:
        return np.frombuffer(rng.bytes(array.size * dtype.itemsize), dtype).reshape(shape)
    if style < 0.84:
        scale = LEAST_NORMAL[element] if style < 0.75 else 2.0 ** rng.integers(-12, 13, shape)
        return np.asarray(numerics.cast(rng.standard_normal(shape) * scale, dtype))
    share = 0.5 if style < 0.88 else min(2 / max(array.size, 1), 0.3)
    return np.where(rng.random(shape) < share, numerics.cast(rng.choice(SPECIAL, shape), dtype), array)
