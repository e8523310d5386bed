"""Lays a report out as Markdown tables."""

from statistics import geometric_mean

from .cases import Case
from .cores import CORES, Core
from .figure import Figure
from .report import Report
from .rvv import PLAIN_C, TILE, UNTUNED, UPSTREAM

LINE_BYTES = 64
Row = list[str | int]


def markdown(header: list[str], rows: list[Row], labels: int) -> str:
    """The first `labels` columns are text, and the others are numbers."""
    cells = [header, *([f"{cell:,}" if isinstance(cell, int) else cell for cell in row] for row in rows)]
    widths = [max(3, *map(len, column)) for column in zip(*cells, strict=True)]
    cells.insert(1, ["-" * (width - 1) + ("-" if i < labels else ":") for i, width in enumerate(widths)])
    lines = (
        " | ".join(
            cell.ljust(widths[i]) if i < labels else cell.rjust(widths[i]) for i, cell in enumerate(row)
        )
        for row in cells
    )
    return "".join(f"| {line} |\n" for line in lines)


def counts(report: Report) -> str:
    header = ["Case", "Core", "Code", "Bits", "Instructions", "Bytes loaded", "Bytes stored"]
    header += ["L1 misses", "L2 misses", "Modelled cycles"]
    rows: list[Row] = [
        [
            m.case,
            m.core,
            m.code,
            "same" if m.same_bits else "differ",
            m.instructions,
            m.bytes_loaded,
            m.bytes_stored,
            m.l1_misses,
            m.l2_misses,
            m.modelled_cycles or "too long",
        ]
        for m in sorted(report.rvv, key=lambda m: (m.case, m.core))
    ]
    return markdown(header, rows, labels=4)


def peers(report: Report) -> str:
    def over_library(case: Case, core: Core, code: str) -> float:
        return report.cycles(case, core, code) / case.quotes[core.name].cycles

    def baseline(case: Case, core: Core, code: str) -> str:
        return (
            "" if report.find(case, core, code).same_bits else "† "
        ) + f"{report.cycles(case, core, code):,}"

    def summary(code: str) -> str:
        ratios = [over_library(case, core, code) for core, case in pairs]
        return f"{geometric_mean(ratios):.2f} on average and {max(ratios):.2f} at worst"

    pairs = [(core, case) for core in CORES for case in report.cases_of("peers")]
    header = ["Core", "Work", "Floor", "Tile", "Untuned", "Library, quoted", UPSTREAM, PLAIN_C]
    header += ["Tile / library", "Tile's instructions", "Tile's bytes"]
    rows: list[Row] = []
    for core, case in pairs:
        ours = report.find(case, core)
        rows.append(
            [
                core.label,
                case.title,
                case.floor(core),
                report.cycles(case, core),
                report.cycles(case, core, UNTUNED),
                case.quotes[core.name].cycles,
                baseline(case, core, UPSTREAM),
                baseline(case, core, PLAIN_C),
                f"{over_library(case, core, TILE):.2f}",
                ours.instructions,
                ours.bytes_loaded + ours.bytes_stored,
            ]
        )
    return markdown(header, rows, labels=2) + (
        f"\nTile's modelled cycles over the library's are {summary(TILE)} (the average is geometric).\n"
        f"Untuned, they are {summary(UNTUNED)}. † marks a baseline that does not give Tile's bits.\n"
        f"Measured with LLVM {report.versions['LLVM']} and QEMU {report.versions['QEMU']}.\n"
    )


def shapes(report: Report) -> str:
    header = ["Work", "Compared with"]
    for core in CORES:
        header += [f"{core.label}: modelled cycles", "ratio"]
    rows: list[Row] = []
    for case in report.cases_of("shapes"):
        row: Row = [case.title, case.against.title if case.against else "the floor"]
        for core in CORES:
            cycles = report.cycles(case, core)
            other = report.cycles(case.against, core) if case.against else case.floor(core)
            row += [cycles, f"{cycles / other:.2f}"]
        rows.append(row)
    return markdown(header, rows, labels=2)


def large(report: Report) -> str:
    header = ["Core", "Work", "L1 misses", "L2 misses", "over the arrays' lines", "Instructions"]
    header += ["per FMA, over 128³"]
    rows: list[Row] = []
    for core in CORES:
        for case in report.cases_of("large"):
            assert case.against
            ours = report.find(case, core)
            lines = (case.kernel.loaded + case.kernel.stored) / LINE_BYTES
            usual = report.find(case.against, core).instructions / case.against.kernel.fmas
            rows.append(
                [
                    core.label,
                    case.title,
                    ours.l1_misses,
                    ours.l2_misses,
                    f"{ours.l2_misses / lines:.2f}",
                    ours.instructions,
                    f"{ours.instructions / case.kernel.fmas / usual:.2f}",
                ]
            )
    return markdown(header, rows, labels=2)


def by_setting(figures: list[Figure]) -> str:
    rows: list[Row] = [[f.title, *map(f.style.format, f.values.values())] for f in figures]
    return markdown(["Figure", *figures[0].values], rows, labels=1)


def summaries(report: Report) -> dict[str, str]:
    """Each table that has rows, by its name."""
    makers = {"peers": peers, "shapes": shapes, "large": large}
    tables = {name: make(report) for name, make in makers.items() if report.cases_of(name)}
    if report.host:
        means = {name: geometric_mean(f.values[name] for f in report.host) for name in report.host[0].values}
        tables["host"] = by_setting([*report.host, Figure("Geometric mean", "{:.2f}", means)]) + (
            f"\nTimed on: {report.versions['processor']}, beside OpenBLAS {report.versions['OpenBLAS']}.\n"
        )
    if report.nvvm:
        tables["nvvm"] = by_setting(report.nvvm) + f"\nAssembled by ptxas {report.versions['ptxas']}.\n"
    if report.compile_time:
        tables["compile"] = by_setting(report.compile_time) + f"\nTimed on: {report.versions['processor']}.\n"
    return tables
