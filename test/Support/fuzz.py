"""Compares random programs with the evaluator, and cuts a failing one to its shortest failing prefix."""

import argparse
import os
import sys
from concurrent.futures import ProcessPoolExecutor
from functools import partial

import kernels
from programs import Program

VECTOR_RUNS = [
    "--vlen=128",
    "--vlen=256 --mtune=spacemit-x60",
    "--vlen=512 --mtune=sifive-x280",
    "--vlen=1024 --no-fuse",
    "--vlen=128 --mtune=sifive-x280 --march=rv64gcv_zvfh",
]


def failure(program, runs):
    try:
        kernels.check(program.text(), program.inputs.values(), program.expected(), targets=runs)
    except kernels.Failure as error:
        return str(error)
    return ""


def try_seed(seed, runs):
    runs = runs or [
        "--target=host" + " --no-fuse" * (seed % 2),
        VECTOR_RUNS[seed % len(VECTOR_RUNS)],
        "--target=nvvm" + " --no-fuse" * (seed % 3 == 0),
    ]
    statements = 1 + seed % 11
    if not failure(Program(seed, statements), runs):
        return ""
    for prefix in range(statements + 1):
        program = Program(seed, prefix)
        if why := failure(program, runs):
            shapes = ", ".join(f"{value.name} {value.shape}" for value in program.inputs if value.shape)
            return f"seed {seed}: {why[:1000]}\n// {shapes}\n{program.text()}"
    return f"seed {seed} failed once, and then passed"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--first", type=int, default=0, help="the first seed")
    parser.add_argument("--count", type=int, default=500)
    parser.add_argument("--run", action="append", help="tile-run's flags; by default they vary with the seed")
    args = parser.parse_args()
    failures = 0
    with ProcessPoolExecutor(os.cpu_count()) as pool:
        for report in pool.map(partial(try_seed, runs=args.run), range(args.first, args.first + args.count)):
            if report:
                print(report, flush=True)
                failures += 1
    print(f"{args.count - failures} programs agree, {failures} do not")
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
