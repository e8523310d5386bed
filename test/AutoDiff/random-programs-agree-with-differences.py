# RUN: %python %s 11 17
"""The VJP agrees with central differences and with the JVP, and has the same bits on every target."""

import sys

import derivatives
import kernels
from smooth_programs import Program

used = set()
for seed in range(int(sys.argv[1]), int(sys.argv[2])):
    program = Program(seed)
    used |= program.used
    others = kernels.TARGETS[1:]
    try:
        target = others[seed % len(others)]
        derivatives.check(program.source, program.inputs, program.results, targets=[target], seed=seed)
    except (AssertionError, kernels.Failure):
        print(f"seed {seed}:\n{program.source}")
        raise
assert used == set(Program.steps()), used
