"""Runs kernels through tile-run, on NumPy arrays."""

import os
import re
import subprocess
import tempfile
from pathlib import Path

import numerics
import numpy as np

EXAMPLES = Path(__file__).resolve().parents[2] / "docs" / "examples"
TARGETS = (
    "--target=reference",
    "--target=host",
    "--target=neon",
    "--vlen=128",
    "--vlen=1024",
    "--target=nvvm",
)
# The host's own best is among them, whichever that is.
SIMD = ("--target=host", "--target=host --march=x86-64-v3", "--target=host --march=x86-64", "--target=neon")


class Failure(Exception):
    pass


def example(name):
    return (EXAMPLES / f"{name}.mlir").read_text()


def random(rng, shape, element="f32"):
    dtype = numerics.TYPES[element]
    if numerics.is_float(dtype):
        return numerics.cast(rng.standard_normal(shape), dtype)
    return np.asarray(rng.integers(-(2**63), 2**63, shape)).astype(dtype)


def tool(*command, source, environment=None):
    done = subprocess.run(
        command, input=source, capture_output=True, text=True, env=os.environ | (environment or {})
    )
    if done.returncode:
        raise Failure(f"exit {done.returncode}: {done.stderr}")
    return done.stdout


def run(source, inputs, count, flags="", environment=None):
    """Returns `count` outputs, and what was printed."""
    with tempfile.TemporaryDirectory() as folder:
        command = ["tile-run", "-", *flags.split()]
        for i, array in enumerate(inputs):
            np.save(f"{folder}/in{i}.npy", array)
            command.append(f"--input={folder}/in{i}.npy")
        paths = [f"{folder}/out{i}.npy" for i in range(count)]
        printed = tool(*command, *(f"--output={p}" for p in paths), source=source, environment=environment)
        return [np.load(path) for path in paths], printed


def check(source, inputs, expected, flags="", targets=TARGETS, environment=None):
    """Fails unless each target gives the expected bits."""
    for target in targets:
        outputs, _ = run(source, inputs, len(expected), f"{flags} {target}", environment)
        for i, (got, want) in enumerate(zip(outputs, expected)):
            if difference := numerics.difference(got, want):
                raise Failure(f"output {i} with {flags} {target}: {difference}")


def refuses(source, inputs, pattern, flags="", targets=TARGETS):
    for target in targets:
        try:
            run(source, inputs, 0, f"{flags} {target}")
        except Failure as failure:
            assert re.match(f"exit 1: .*{pattern}", str(failure), re.S), failure
        else:
            raise Failure(f"{flags} {target} ran, but should fail with /{pattern}/")


def stats(source, inputs, flags=""):
    return counts_in(run(source, inputs, 0, f"--stats {flags}")[1])


def counts_in(printed):
    return {name: int(count) for name, count in re.findall(r"^([\w ]+?)(?: \(.*\))?: (\d+)$", printed, re.M)}
