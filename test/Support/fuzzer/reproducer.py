"""Saves a failing case as files that tile-run takes."""

import shlex
import textwrap

import numerics
import numpy as np


def save(case, build, failure, folder):
    """Returns a report, which ends with the command to run."""
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "kernel.mlir").write_text(case.text)
    lines = [f"{failure.kind} with {build}", textwrap.indent(failure.detail.strip()[:1500], "  ")]
    lines += [line if len(line) < 400 else line[:400] + "..." for line in case.text.splitlines()]
    expected = [] if case.frame.failed else case.results + list(case.updated.values())
    for stem, arrays in (("input", [array for _, array in case.arguments]), ("expected", expected)):
        for i, array in enumerate(arrays):
            np.save(folder / f"{stem}{i}.npy", array)
            numbers = np.array2string(numerics.compute(array).ravel(), 1000, threshold=12)
            lines.append(f"{stem}{i}.npy: {array.shape} {numbers}")
    command = [f"{name}={shlex.quote(value)}" for name, value in build.environment().items()]
    command += [
        f"tile-run kernel.mlir {build}",
        *(f"--input=input{i}.npy" for i in range(len(case.arguments))),
    ]
    command += [f"--output=got{i}.npy" for i in range(len(expected))]
    return "\n".join([*lines, f"(cd {shlex.quote(str(folder))} && {' '.join(command)})"])
