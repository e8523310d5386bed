"""Measures Tile's kernels beside their baselines, and checks every result. See docs/performance.md."""

import argparse
import os
import re
import sys
import tempfile
from pathlib import Path

from . import chart, compile_time, docs, host, nvvm, rvv, tables
from .cases import CASES
from .kernels import DOCS
from .programs import Failure
from .report import Report, processor, version_of

NAMES = [*(case.name for case in CASES), "host", "nvvm", "compile"]


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="tile-bench", description=__doc__)
    parser.add_argument("--filter", default="", metavar="REGEX", help="run only the names that this finds")
    parser.add_argument("--list", action="store_true", help="print the names, and run nothing")
    parser.add_argument("--jobs", type=int, default=len(os.sched_getaffinity(0)), help="emulators at a time")
    parser.add_argument("--json", type=Path, metavar="FILE", help="write every figure to this file")
    parser.add_argument("--chart", type=Path, metavar="FILE", help="draw the peers/ cases in this SVG file")
    parser.add_argument(
        "--update-docs",
        type=Path,
        nargs="?",
        const=DOCS,
        metavar="FOLDER",
        help="rewrite the chart and the tables of performance.md that were measured in full",
    )
    return parser.parse_args()


def choose(options: argparse.Namespace) -> list[str]:
    """The names to run. Bad options are refused here, and not after minutes of work."""
    try:
        names = [name for name in NAMES if re.search(options.filter, name)]
    except re.error as error:
        raise Failure(f"--filter is not a regular expression: {error}") from None
    if not names:
        raise Failure(f"no name matches '{options.filter}'; --list shows them")
    if options.jobs < 1:
        raise Failure("--jobs must be at least 1")
    if options.chart and not any(name.startswith("peers/") for name in names):
        raise Failure("--chart needs one of the peers/ cases")
    for path in filter(None, (options.json, options.chart)):
        if not path.parent.is_dir() or (path.exists() and not path.is_file()):
            raise Failure(f"cannot write a file at '{path}'")
    if options.update_docs and not (options.update_docs / "performance.md").is_file():
        raise Failure(f"there is no performance.md in '{options.update_docs}'")
    return names


def measure(names: list[str], workers: int) -> Report:
    cases = [case for case in CASES if case.name in names]
    versions = {"LLVM": version_of("llvm-mca"), "processor": processor()}
    if cases:
        versions["QEMU"] = version_of(os.environ.get("TILE_QEMU") or "qemu-riscv64")
    if "host" in names:
        versions["OpenBLAS"] = host.openblas_version()
    if "nvvm" in names:
        versions["ptxas"] = version_of("ptxas")
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        return Report(
            cases=cases,
            host=host.measure(folder) if "host" in names else [],
            nvvm=nvvm.measure(folder) if "nvvm" in names else [],
            compile_time=compile_time.measure(folder) if "compile" in names else [],
            rvv=rvv.measure_all(cases, folder, workers),
            versions=versions,
        )


def main() -> None:
    options = parse_options()
    names = choose(options)
    if options.list:
        print(*names, sep="\n")
        return
    report = measure(names, options.jobs)
    shown = ({"counts": tables.counts(report)} if report.rvv else {}) | tables.summaries(report)
    for name, table in shown.items():
        print(f"\n## {name}\n\n{table}", end="")
    if options.json:
        docs.write_whole(options.json, report.to_json())
    if options.chart:
        docs.write_whole(options.chart, chart.draw(report))
    if options.update_docs:
        updated = ", ".join(docs.update(options.update_docs, report))
        print(f"\nTables rewritten in the docs: {updated or 'none, since none was measured in full'}")


if __name__ == "__main__":
    try:
        main()
    except (Failure, OSError) as failure:
        sys.exit(f"tile-bench: error: {failure}")
    except KeyboardInterrupt:
        sys.exit("tile-bench: interrupted")
