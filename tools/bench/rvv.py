"""Counts, models and checks the cases on RVV."""

import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from . import baselines
from .cases import Case
from .cores import CORES, Core
from .outputs import Outcome, check, execute
from .programs import run

TILE, UNTUNED, UPSTREAM, PLAIN_C = "Tile", "Tile, untuned", "Upstream MLIR", "Plain C"


@dataclass(frozen=True)
class Job:
    case: Case
    core: Core
    code: str
    # What stands in for the kernel that tile-run compiles.
    object: Path | None = None


@dataclass(frozen=True)
class Measurement:
    case: str
    core: str
    code: str
    instructions: int
    bytes_loaded: int
    bytes_stored: int
    l1_misses: int
    l2_misses: int
    # None if the call is too long to replay.
    modelled_cycles: int | None
    same_bits: bool


def has_same_bits(job: Job, outcome: Outcome) -> bool:
    what = f"{job.case.name}: {job.code} on the {job.core.label}"
    if job.code in (TILE, UNTUNED):
        return check(job.case.kernel, outcome, what)
    flags = f"--object={job.object}", f"--vlen={job.core.vlen}"
    return check(job.case.kernel, outcome, what, may_reorder=True) and all(
        check(probe, execute(probe, *flags), what, may_reorder=True) for probe in job.case.probes
    )


def measure(job: Job) -> Measurement:
    flags = ["--stats", f"--mtune={job.core.name}", *([f"--object={job.object}"] if job.object else [])]
    outcome = execute(job.case.kernel, *flags)
    return Measurement(
        job.case.name,
        job.core.name,
        job.code,
        instructions=outcome.counts["instructions"],
        bytes_loaded=outcome.counts["bytes loaded"],
        bytes_stored=outcome.counts["bytes stored"],
        l1_misses=outcome.counts["L1 misses"],
        l2_misses=outcome.counts["L2 misses"],
        modelled_cycles=outcome.counts.get("modelled cycles"),
        same_bits=has_same_bits(job, outcome),
    )


def plan(cases: list[Case], folder: Path) -> list[Job]:
    """Builds the objects that the jobs need."""
    needed = {case.name: case for chosen in cases for case in (chosen.against, chosen) if case}
    jobs = [Job(case, core, TILE) for case in needed.values() for core in CORES]
    compared = [case for case in cases if case.quotes]
    if not compared:
        return jobs
    for i, case in enumerate(compared):
        untuned = folder / f"untuned-{i}.o"
        run("tile-compile", "-", "--emit=obj", "-o", untuned, stdin=case.kernel.source)
        jobs += [Job(case, core, UNTUNED, untuned) for core in CORES]
    for core in CORES:
        for code, build in ((UPSTREAM, baselines.upstream_mlir), (PLAIN_C, baselines.plain_c)):
            built = build(core, folder)
            jobs += [Job(case, core, code, built) for case in compared]
    return jobs


def measure_all(cases: list[Case], folder: Path, workers: int) -> list[Measurement]:
    jobs = plan(cases, folder)
    measurements: list[Measurement] = []
    pool = ThreadPoolExecutor(workers)
    try:
        for job, measurement in zip(jobs, pool.map(measure, jobs)):
            measurements.append(measurement)
            print(
                f"[{len(measurements)}/{len(jobs)}] {job.case.name}, {job.core.label}, {job.code}",
                file=sys.stderr,
            )
    finally:
        pool.shutdown(cancel_futures=True)
    return measurements
