"""Compares random programs on every target with the evaluator, and shrinks those that fail."""

import argparse
import os
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from itertools import groupby
from pathlib import Path

from fuzzer import reproducer
from fuzzer.builds import build_folder, builds_for
from fuzzer.generator import BATCH, KINDS, generate, has_tile_numerics, tensor_cores
from fuzzer.job import Case
from fuzzer.shrink import shrink


def try_seeds(seeds, args, cache):
    """The first failure of each program that has one, as (seed, build, failure)."""
    cases, found = {Case(generate(seed, args.only), f"f{seed}"): seed for seed in seeds}, []
    for build in builds_for(
        seeds[0] // BATCH, has_tile_numerics(seeds[0]), tensor_cores(seeds[0]), args.every_build
    ):
        if cases and build.target in (args.target or [build.target]):
            found += [(cases.pop(case), *rest) for case, rest in build.failures(list(cases), cache).items()]
    return sorted(found, key=lambda each: each[0])


def parse_arguments():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--first", type=int, default=0, help="the first seed")
    parser.add_argument("--count", type=int, default=500, help="the number of programs (500)")
    parser.add_argument("--jobs", type=int, default=os.cpu_count(), help="processes (one a core)")
    parser.add_argument(
        "--target",
        action="append",
        choices=["rvv", "nvvm", "host", "neon", "reference"],
        help="leave out the others",
    )
    parser.add_argument(
        "--every-build", action="store_true", help="run each target fused and unfused, and rvv at every VLEN"
    )
    parser.add_argument(
        "--only",
        nargs="+",
        choices=KINDS,
        metavar="KIND",
        help=f"use only these statements: {', '.join(KINDS)}",
    )
    parser.add_argument("--shrink", type=int, default=3, metavar="N", help="shrink the first N failures (3)")
    parser.add_argument("--reproducers", type=Path, metavar="FOLDER", help="where they go (build/fuzz)")
    args = parser.parse_args()
    if args.first < 0 or args.count < 1 or args.jobs < 1:
        parser.error("--count and --jobs must be positive, and --first must not be negative")
    return args


def main():
    args = parse_arguments()
    batches = [
        list(seeds) for _, seeds in groupby(range(args.first, args.first + args.count), lambda s: s // BATCH)
    ]
    done, failures = 0, []
    with tempfile.TemporaryDirectory() as cache, ProcessPoolExecutor(args.jobs) as pool:
        try:
            for seeds, found in zip(
                batches, pool.map(partial(try_seeds, args=args, cache=Path(cache)), batches)
            ):
                for seed, build, failure in found:
                    case = Case(generate(seed, args.only), "f")
                    failures.append(seed)
                    if len(failures) <= args.shrink:
                        case, failure = shrink(case, build, failure, Path(cache))
                    folder = (args.reproducers or build_folder() / "fuzz") / f"seed-{seed}"
                    report = reproducer.save(case, build, failure, folder).splitlines()
                    shown = report if len(failures) <= args.shrink else report[:2] + report[-1:]
                    print(f"seed {seed}:", "\n".join(shown), flush=True)
                done += len(seeds)
                print(
                    f"{done} of {args.count} programs, {len(failures)} failing", file=sys.stderr, flush=True
                )
        finally:
            pool.shutdown(cancel_futures=True)
    seconds = sum(os.times()[:4])
    if failures:
        print("failing seeds:", *failures)
    cost = f"{seconds / done:.2f} CPU seconds a program"
    print(f"{done - len(failures)} programs agree, {len(failures)} do not ({cost})")
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
